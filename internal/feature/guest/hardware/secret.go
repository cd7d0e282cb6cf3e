package hardware

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

var secretKey = regexp.MustCompile(`(?i)user-?data|vendor-?data|metadata|ovfenv|ignition\.config|config\.data|passw|secret|token|credential|private|[._-]key$|^encryption\.`)

// IsSecret reports whether a setting's value is kept out of results and diffs.
func IsSecret(key string) bool {
	return secretKey.MatchString(key) && !strings.HasSuffix(strings.ToLower(key), ".encoding")
}

func shown(key, value string) any {
	switch {
	case value == "":
		return nil
	case IsSecret(key):
		return core.Hidden
	}
	return value
}

// WithoutSecrets returns a copy of vm that may be stored or shown.
func WithoutSecrets(vm *site.VM) *site.VM {
	vm = Fork(vm)
	for i, option := range vm.Config.ExtraConfig {
		if key := option.GetOptionValue().Key; IsSecret(key) && vm.Setting(key) != "" {
			vm.Config.ExtraConfig[i] = &types.OptionValue{Key: key, Value: core.Hidden}
		}
	}
	if vm.Config.VAppConfig != nil {
		info := core.Copy(vm.Config.VAppConfig.GetVmConfigInfo())
		info.Property, info.OvfSection, info.Eula = slices.Clone(info.Property), nil, nil
		for i := range info.Property {
			info.Property[i].Value, info.Property[i].DefaultValue = core.Hidden, ""
		}
		vm.Config.VAppConfig = info
	}
	return vm
}
