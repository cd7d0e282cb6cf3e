package vmxspec

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/vmx"
)

const (
	// A host takes a .vmx of this size, unless the file's own sizeLimitKey says more.
	usualSizeLimit = 1 << 20
	sizeLimitKey   = "tools.setinfo.sizelimit"
	// roomForHardware is for the lines that are neither the notes nor advanced settings.
	roomForHardware = 16 << 10
)

// checkSize refuses a spec that makes the file larger than the host will read.
func (e *Edit) checkSize(spec types.VirtualMachineConfigSpec) {
	lines := map[string]string{"annotation": e.config.Annotation}
	take := func(options []types.BaseOptionValue) (size int) {
		for _, option := range options {
			lines[strings.ToLower(option.GetOptionValue().Key)] = settingText(option.GetOptionValue())
		}
		for key, value := range lines {
			size += vmx.LineSize(key, value)
		}
		return size
	}
	before := take(e.config.ExtraConfig)
	lines["annotation"] = cmp.Or(spec.Annotation, e.config.Annotation)
	after := take(spec.ExtraConfig)
	raised, _ := strconv.Atoi(lines[sizeLimitKey])
	limit := min(max(raised, usualSizeLimit), vmx.MaxSize) - roomForHardware
	if after > before && after > limit {
		e.refuse("annotation and advanced_settings would take %d bytes of the .vmx file, "+
			"and the host leaves them %d: shorten them", after, limit)
	}
}
