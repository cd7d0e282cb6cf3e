package appliance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

func TestOnlyTextThatShowsCanDiffer(t *testing.T) {
	o := Options{OVFProperties: map[string]string{
		"same": "a", "default": "a", "net.other": "a", "secret": "a", "flag": "yes", "predicted": "a",
	}}
	assert.Equal(t, []string{"net.other"}, o.DifferingProperties([]types.VAppPropertyInfo{
		{Id: "same", Type: "string", Value: "a"},
		{Id: "default", Type: "string", DefaultValue: "a"},
		{Id: "other", ClassId: "net", Type: "string(1..9)", Value: "b"},
		{Id: "secret", Type: "password"},
		{Id: "flag", Type: "boolean", Value: "True"},
		{Id: "predicted", Type: "string", Value: core.Hidden},
		{Id: "omitted", Type: "string", Value: "b"},
	}))
}
