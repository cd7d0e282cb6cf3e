package shell

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/tests/rig"
)

func TestSettingsThatOverfillTheVMXAreRefused(t *testing.T) {
	rig.Slow(t)
	r := freeHost(t)
	// In the file, each of these characters takes three bytes.
	value, settings := strings.Repeat("|", 60_000), task{}
	for i := range 5 {
		settings[fmt.Sprint("guestinfo.k", i)] = value
	}
	r.Converge(guestModule, task{"name": "vm", "template": "golden", "advanced_settings": settings})
	require.Equal(t, value, r.VM("vm").Setting("guestinfo.k4"))

	settings["guestinfo.more"] = value
	for _, name := range []string{"vm", "new"} {
		r.Refused(guestModule, task{"name": name, "template": "golden", "advanced_settings": settings}, "shorten them")
	}
	r.Refused(guestModule, task{"name": "vm", "annotation": value}, "shorten them")
}
