package vimcmd

import (
	"strconv"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
)

func installOption(l *kernel.Lab) { addVerb(l, "hostsvc/advopt/update", "sss", updateOption) }

// updateOption takes a key, the name of a type and a value.
func updateOption(t *hostd.Tool, args verbArgs) int {
	var value any
	var err error
	switch text := args.text(2); args.text(1) {
	case "string":
		value = text
	case "bool":
		value, err = strconv.ParseBool(text)
	case "long":
		value, err = strconv.ParseInt(text, 10, 64)
	case "int":
		var number int64
		number, err = strconv.ParseInt(text, 10, 32)
		value = int32(number)
	}
	if value == nil || err != nil {
		return t.Fail("Invalid argument '%s'.", args.text(2))
	}
	return t.Apply(&types.UpdateOptions{
		This:         *t.Hosts[0].ConfigManager.AdvancedOption,
		ChangedValue: []types.BaseOptionValue{&types.OptionValue{Key: args.text(0), Value: value}},
	})
}
