package appliance

import (
	"cmp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// DifferingProperties lists the keys of ovf_properties for which a VM shows another text. Other types
// are stored in a spelling of their own, which only the package could tell, and passwords never show.
func (o *Options) DifferingProperties(held []types.VAppPropertyInfo) (keys []string) {
	for _, property := range held {
		want, given := o.OVFProperties[KeyOf(property)]
		have := cmp.Or(property.Value, property.DefaultValue)
		shown := strings.HasPrefix(property.Type, "string") && have != core.Hidden
		if given && want != "" && shown && !sameText(have, want) {
			keys = append(keys, KeyOf(property))
		}
	}
	return keys
}
