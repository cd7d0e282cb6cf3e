package host

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/secret"
	"plumb.vmware/internal/site"
	"plumb.vmware/internal/step"
)

// AdvancedSettings are the option advanced_settings.
type AdvancedSettings map[string]any

func (a AdvancedSettings) plan(h *host) map[string]any {
	if len(a) == 0 {
		return nil
	}
	all := h.options()
	if len(all) == 0 {
		h.unreadable("advanced_settings")
		return nil
	}
	call, request := step.Call{Text: "change advanced settings"}, types.UpdateOptions{This: *h.managers.AdvancedOption}
	var edit core.Edit
	state := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		held, err := all.find(name)
		if h.plan.Refused("advanced_settings", err) {
			continue
		}
		path := "advanced_settings[" + held.key + "]"
		if _, twice := state[held.key]; twice {
			h.plan.Refuse("%s: is listed twice, in two spellings. Keep one", path)
		}
		entry := site.Entry{Object: request.This, Property: "setting", Field: "key", Value: held.key}
		entry.RelyOn(h.facts)
		state[held.key] = held.shown(held.value)
		value, differs, err := held.change(a[name])
		if h.plan.Refused(path, err) || !differs {
			continue
		}
		state[held.key] = held.shown(value)
		edit.Note(path, held.shown(held.value), held.shown(value))
		request.ChangedValue = append(request.ChangedValue, &types.OptionValue{Key: held.key, Value: value})
		// That vim-cmd takes a choice as a string is unattested.
		typeName := vimCmdTypes[fmt.Sprintf("%T", value)]
		call.Shell = append(call.Shell, step.VimCmd("hostsvc/advopt/update", held.key, typeName, fmt.Sprint(value)))
		if shown := held.shown(value); shown != value {
			call.NoShell = path + ": is a secret, and the host logs each command. Set it in the Host Client"
			value = secret.StandIn(fmt.Sprint(shown), fmt.Sprint(value))
		}
		predicted := &types.OptionValue{Key: held.key, Value: value}
		site.PredictEntry[types.BaseOptionValue](h.plan, entry, predicted, h.of("the setting "+held.key))
	}
	if len(edit.Changes) > 0 {
		call.Request = request
		h.plan.Do(call, edit.Changes...)
	}
	return state
}

var vimCmdTypes = map[string]string{"int32": "int", "int64": "long", "bool": "bool", "string": "string"}

// shown hides a secret. Only text can be one, and the rule for passwords is none.
func (o option) shown(value any) any {
	text, isText := value.(string)
	switch {
	case !isText || text == "" || o.key == "Security.PasswordQualityControl":
		return value
	case secret.IsName(o.key):
		return core.Hidden
	}
	return secret.Hide(text)
}
