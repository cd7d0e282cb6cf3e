package appliance

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
)

// usual matches a vmw:Config entry, as key=value, that says no more than a VM has anyway.
var usual = regexp.MustCompile(`(?i)^(.*=(false|automatic|preset|default|manual|normal|persistent|-1|0|)|` +
	`(.*\.)?(instance)?uuid=.*|` +
	`tools\.(after|before|syncTimeWithHostAllowed).*=true|powerOpInfo\..*|` +
	`.*shares\.shares=.*|simultaneousThreads=1|numDisplays=1|` +
	`videoRamSizeInKB=4096|graphicsMemorySizeInKB=262144|slotInfo\.(ehci)?pciSlotNumber=.*|` +
	`connectable\.allowGuestControl=true|ehciEnabled=true)$`)

// leave names the settings of an item, or of the VM, that are not carried over.
func (b *builder) leave(owner any, settings []ovf.Config) {
	for _, setting := range settings {
		if !usual.MatchString(setting.Key + "=" + setting.Value) {
			b.Foreign = append(b.Foreign, fmt.Sprintf("the setting %s of %s", setting.Key, owner))
		}
	}
}

func (b *builder) configure(settings []ovf.Config) {
	config := b.Config
	config.BootOptions = new(types.VirtualMachineBootOptions)
	switches := map[string]**bool{
		"cpuHotAddEnabled": &config.CpuHotAddEnabled, "cpuHotRemoveEnabled": &config.CpuHotRemoveEnabled,
		"memoryHotAddEnabled": &config.MemoryHotAddEnabled,
		"nestedHVEnabled":     &config.NestedHVEnabled, "vPMCEnabled": &config.VPMCEnabled,
		"memoryReservationLockedToMax":     &config.MemoryReservationLockedToMax,
		"bootOptions.efiSecureBootEnabled": &config.BootOptions.EfiSecureBootEnabled,
		"flags.vbsEnabled":                 &config.Flags.VbsEnabled, "flags.vvtdEnabled": &config.Flags.VvtdEnabled,
	}
	for _, setting := range settings {
		switch field := switches[setting.Key]; {
		case field != nil:
			*field = core.Given(strings.EqualFold(setting.Value, "true"))
		case setting.Key == "firmware":
			config.Firmware = strings.ToLower(setting.Value)
		default:
			b.leave("the VM", []ovf.Config{setting})
		}
	}
}

// A package may not point a VM at the host's files or devices, nor give it another VM's identity.
var hostKey = regexp.MustCompile(`(?i)^((serial|parallel|floppy|pciPassthru)\d|` +
	`(config\.version|\.encoding|vc\.uuid|nvram|sched\.swap\..*|.*(fileName|file|dir|directory|path))$)`)

func (b *builder) advanced(settings []ovf.Config) (err error) {
	for _, setting := range settings {
		forGuest := strings.HasPrefix(strings.ToLower(setting.Key), "guestinfo.")
		onHost := !forGuest && (hostKey.MatchString(setting.Key) || strings.Contains(setting.Value, "/"))
		switch {
		case setting.Key == "nvram" && strings.HasPrefix(setting.Value, "ovf:/file/"):
			b.NVRAM, err = b.need(setting.Value, 0)
			if err != nil {
				return err
			}
		case setting.Key == "nvram" || setting.Value == "" || hardware.IsOwn(setting.Key):
		case !hardware.Settable(setting.Key) || onHost:
			b.Foreign = append(b.Foreign, "the advanced setting "+setting.Key)
		default:
			b.Config.ExtraConfig = append(b.Config.ExtraConfig,
				&types.OptionValue{Key: setting.Key, Value: setting.Value})
		}
	}
	return nil
}
