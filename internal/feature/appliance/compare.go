package appliance

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// DifferingProperties lists the keys of ovf_properties that have another value among held. The server never
// shows a password, nor does a prediction show any value.
func (o *Options) DifferingProperties(held []types.VAppPropertyInfo) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(o.OVFProperties)) {
		want := o.OVFProperties[key]
		found := slices.DeleteFunc(slices.Clone(held), func(p types.VAppPropertyInfo) bool {
			return KeyOf(p) != key && p.Id != key
		})
		mayHold := func(p types.VAppPropertyInfo) bool {
			have := cmp.Or(p.Value, p.DefaultValue)
			unknown := have == core.Hidden || strings.HasPrefix(p.Type, "password")
			chosen := p.Type == "boolean" || strings.HasPrefix(p.Type, "string[")
			return unknown || sameText(have, want) || chosen && strings.EqualFold(Truth(have), Truth(want))
		}
		if want != "" && len(found) > 0 && !slices.ContainsFunc(found, mayHold) {
			keys = append(keys, key)
		}
	}
	return keys
}
