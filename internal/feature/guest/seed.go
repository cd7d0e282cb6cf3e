package guest

import (
	"fmt"

	"plumb.vmware/internal/feature/guest/hardware"
)

// guestInfo returns the settings through which the guest is told what to do at boot.
func (g *planner) guestInfo() []hardware.Setting {
	if g.State == Absent || g.vm == nil || g.vm.Config == nil {
		return nil
	}
	return append(g.GuestInfo(g.plan, g.vm, g.fresh), g.environment()...)
}

func (o *Options) checkGuestInfo(bad func(option, problem string)) {
	for i, pair := range o.Settings {
		if o.Owns(pair.Key) {
			bad(fmt.Sprintf("advanced_settings[%d]", i), fmt.Sprintf("has the key %q, which cloud_init or ignition "+
				"writes too: keep one of the two", pair.Key))
		}
	}
}
