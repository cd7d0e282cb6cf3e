package vapp_test

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func declare(r *rig.Rig, properties ...types.VAppPropertyInfo) {
	var spec types.VAppConfigSpec
	for i, p := range properties {
		p.Key, p.UserConfigurable = int32(10+i), new(true)
		spec.Property = append(spec.Property,
			types.VAppPropertySpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: "add"}, Info: &p})
	}
	require.NoError(r.T, goldenApp(r).UpdateConfig(r.T.Context(), spec))
}

func values(r *rig.Rig, name string) map[string]string {
	all := map[string]string{}
	for _, p := range held(r, name).VAppConfig.Property {
		all[p.ClassId+p.Id] = p.Value
	}
	return all
}

// everything is a result's text, with its predictions for later tasks unpacked.
func everything(t *testing.T, result rig.Result) string {
	var output struct {
		Predictions []core.StoredPrediction `json:"_plumb_planned"`
	}
	require.NoError(t, json.Unmarshal([]byte(result.Text), &output))
	text := result.Text
	for _, prediction := range output.Predictions {
		unpacked, err := io.ReadAll(flate.NewReader(bytes.NewReader(prediction.Answer)))
		require.NoError(t, err)
		text += string(unpacked)
	}
	return text
}

func TestProperties(t *testing.T) {
	r := vCenter(t)
	declare(r, types.VAppPropertyInfo{Id: "debug", Type: "boolean"},
		types.VAppPropertyInfo{Id: "sum", Type: "expression"},
		types.VAppPropertyInfo{Id: "ip", ClassId: "a", Type: "string"},
		types.VAppPropertyInfo{Id: "ip", ClassId: "b", Type: "string"})
	r.Unchanged(module, `{name: golden-app, properties: {tier: test}}`)
	r.Converge(module, `{name: golden-app, properties: {tier: "<a&b>", debug: true, b.ip: 10.0.0.1, port: 80}}`)
	require.Equal(t, map[string]string{"tier": "<a&b>", "debug": "True", "sum": "", "aip": "", "bip": "10.0.0.1",
		"port": "80"}, values(r, "golden-app"))
	r.Converge(module, `{name: golden-app, properties: {port: ""}}`)
	require.Empty(t, values(r, "golden-app")["port"])
	r.Refused(module, `{name: golden-app, properties: {ip: x}}`, `"a.ip", "b.ip"`)
	r.Refused(module, `{name: golden-app, properties: {sum: x}}`, "computed by the server")
}

func TestPasswordsAreSetAtCreationOrAlways(t *testing.T) {
	r := vCenter(t)
	declare(r, types.VAppPropertyInfo{Id: "root", Type: "password"})
	const task = `{name: a, template: golden-app, properties: {root: hunter22}`
	for _, args := range []string{task + `}`, task + `, update_password: always}`} {
		sent := rig.Sent[types.UpdateVAppConfig](r.Change(module, args))
		require.Len(t, sent, 1)
		require.Equal(t, "hunter22", sent[0].Spec.Property[0].Info.Value)
	}
	require.Contains(t, r.Unchanged(module, task+`}`).Warnings[0], "update_password")
	require.Empty(t, r.Unchanged(module, task+`, update_password: on_create}`).Warnings)
}

func TestValuesAppearNowhere(t *testing.T) {
	r := vCenter(t)
	r.Must(module, `{name: golden-app, properties: {tier: SECRET-old, other: SECRET-other}}`)
	r.Reconfigure("golden-db", types.VirtualMachineConfigSpec{ExtraConfig: []types.BaseOptionValue{
		&types.OptionValue{Key: "guestinfo.userdata", Value: "SECRET-data"},
	}})
	for _, task := range []string{
		`{name: copy, template: golden-app, properties: {tier: SECRET-new}}`,
		`{name: golden-app, state: poweredon, properties: {tier: SECRET-new, added: SECRET}}`,
	} {
		for _, result := range []rig.Result{r.Rehearse(module, task), r.Must(module, task)} {
			require.False(t, result.Failed, result.Msg)
			require.NotContains(t, everything(t, result), "SECRET")
		}
	}
	require.False(t, r.Rehearse(module, `{name: golden-app, properties: {other: SECRET-other}}`).Changed)

	r.Lab.Inject(lab.Fault{Method: "UpdateVAppConfig", Fail: &types.InvalidArgument{InvalidProperty: "SECRET-refused"}})
	result := r.Run(module, `{name: copy, properties: {tier: SECRET-refused}}`)
	require.True(t, result.Failed)
	require.NotContains(t, result.Text, "SECRET")
}
