package ovf

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"
	"go.yaml.in/yaml/v3"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const guest = "esxi_guest"

// read decodes a setting as a guest would.
func read(r *rig.Rig, name, key string) string {
	r.T.Helper()
	vm := r.VM(name)
	content, err := base64.StdEncoding.DecodeString(vm.Setting("guestinfo." + key))
	require.NoError(r.T, err)
	if encoding := vm.Setting("guestinfo." + key + ".encoding"); encoding != "gzip+base64" {
		require.Equal(r.T, "base64", encoding)
		return string(content)
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(content))
	require.NoError(r.T, err)
	content, err = io.ReadAll(unpacker)
	require.NoError(r.T, err)
	return string(content)
}

func metadataOf(r *rig.Rig, name string) (metadata map[string]any) {
	r.T.Helper()
	require.NoError(r.T, yaml.Unmarshal([]byte(read(r, name, "metadata")), &metadata))
	return metadata
}

func set(r *rig.Rig, name string, pairs ...string) {
	var spec types.VirtualMachineConfigSpec
	for i := 0; i < len(pairs); i += 2 {
		spec.ExtraConfig = append(spec.ExtraConfig, &types.OptionValue{Key: pairs[i], Value: pairs[i+1]})
	}
	r.Reconfigure(name, spec)
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestCloudInitIsEncodedAndNeverShown(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := `{name: web (a), guest_id: ubuntu64Guest, datastore: datastore1, state: poweredon, cloud_init: {
			userdata: {password: hunter2-secret, ssh_pwauth: true, retries: 3,
			  write_files: [{permissions: "0644", content: "yes"}]},
			vendordata: "#!/bin/sh\r\necho vendor\r\n", network_config: {network: {version: 2}}}}`
		rehearsal, result := r.Rehearse(guest, task), r.Converge(guest, task)
		require.Equal(t, "#cloud-config\npassword: hunter2-secret\nretries: 3\nssh_pwauth: true\nwrite_files:\n  - "+
			"content: \"yes\"\n    permissions: \"0644\"\n", read(r, "web (a)", "userdata"))
		require.Equal(t, "#!/bin/sh\necho vendor\n", read(r, "web (a)", "vendordata"))
		metadata := metadataOf(r, "web (a)")
		require.Equal(t, "web-a", metadata["local-hostname"])
		require.Equal(t, b64("version: 2\n"), metadata["network"])
		require.Equal(t, "base64", metadata["network.encoding"])
		require.Contains(t, result.Paths(), "cloud_init.userdata")
		for _, text := range []string{rehearsal.Text, result.Text, strings.Join(result.Writes(), "\n")} {
			require.NotContains(t, text, "hunter2")
			require.NotContains(t, text, r.VM("web (a)").Setting("guestinfo.userdata"))
		}
		r.Unchanged(guest, `{name: web (a), cloud_init: {vendordata: "#!/bin/sh\necho vendor\n"}}`)
	})
}

func TestInstanceIDIsStableAndNotInherited(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Converge(guest, `{name: a, template: golden, cloud_init: {userdata: {x: 1}, network_config: {version: 2}}}`)
		id := metadataOf(r, "a")["instance-id"]
		require.NotEmpty(t, id)
		r.Must(guest, `{name: a, state: poweredon}`)
		r.Converge(guest, `{name: a, state: poweredoff, cloud_init: {userdata: {x: 2}, metadata: {role: web}}}`)
		require.Equal(t, map[string]any{"instance-id": id, "local-hostname": "a", "role": "web",
			"network": b64("version: 2\n"), "network.encoding": "base64"}, metadataOf(r, "a"))

		r.Converge(guest, `{name: b, template: a, cloud_init: {userdata: {x: 2}}}`)
		require.NotContains(t, []any{id, nil}, metadataOf(r, "b")["instance-id"])
		require.Equal(t, "b", metadataOf(r, "b")["local-hostname"])
		r.Converge(guest, `{name: c, template: a}`)
		require.NotContains(t, metadataOf(r, "c"), "instance-id")
		require.Equal(t, "c", metadataOf(r, "c")["local-hostname"])
		require.Empty(t, r.VM("c").Marks())
	})
}

func TestChangeIsAnEditAndBlankingIsNoDrift(t *testing.T) {
	rig.Slow(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := func(more string) string { return `{name: web, template: golden, ` + more + `}` }
		r.Must(guest, task(`cloud_init: {userdata: {x: 1}}`))
		r.Lab.SetGuest("web", lab.Guest{BlanksUserData: true})
		r.Converge(guest, task(`state: poweredon, wait_for_ip_address: true, cloud_init: {userdata: {x: 1}}`))
		require.Equal(t, "---", r.VM("web").Setting("guestinfo.userdata"))

		if r.Mode == lab.Free {
			result := r.Refused(guest, task(`cloud_init: {userdata: {x: 2}}`), "cloud_init.userdata",
				"allow_power_cycling")
			require.NotContains(t, result.Msg, "plumb.")
			return
		}
		result := r.Converge(guest, task(`cloud_init: {userdata: {x: 2}}`))
		require.Equal(t, []string{"cloud_init.userdata"}, result.Paths())
		require.Equal(t, []string{"ReconfigVM_Task"}, result.Writes())
		require.Equal(t, "#cloud-config\nx: 2\n", read(r, "web", "userdata"))

		set(r, "web", "guestinfo.metadata", "---", "guestinfo.metadata.encoding", " ")
		r.Unchanged(guest, task(`cloud_init: {userdata: {x: 2}}`))
		r.Converge(guest, task(`cloud_init: {metadata: "instance-id: second"}`))
		require.Equal(t, "second", metadataOf(r, "web")["instance-id"])

		set(r, "web", "guestinfo.userdata", b64("#cloud-config\nx: 3\n"))
		r.Converge(guest, task(`cloud_init: {userdata: {x: 2}}`))
		r.Converge(guest, task(`cloud_init: {userdata: ""}`))
		require.Empty(t, r.VM("web").Setting("guestinfo.userdata"))
	})
}

func TestDataSetByOtherToolsIsComparedDecoded(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, r *rig.Rig) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write([]byte("#cloud-config\nx: 1\n"))
		require.NoError(r.T, packer.Close())
		r.Must(guest, `{name: web, template: golden}`)
		set(r, "web", "guestinfo.userdata", b64(packed.String()), "guestinfo.userdata.encoding", "gz+b64",
			"guestinfo.metadata", `{"instance-id": "old", "local-hostname": "www"}`)
		r.Unchanged(guest, `{name: web, cloud_init: {userdata: {x: 1}}}`)
	}, lab.ESXi)
}

func TestIgnition(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := `{name: web, template: golden, ignition: {ignition: {version: 3.4.0}, passwd: {users: [{name: core}]}}}`
		r.Converge(guest, task)
		require.JSONEq(t, `{"ignition": {"version": "3.4.0"}, "passwd": {"users": [{"name": "core"}]}}`,
			read(r, "web", "ignition.config.data"))
		require.Empty(t, r.VM("web").Setting("guestinfo.metadata"))
		set(r, "web", "guestinfo.ignition.config.data", b64("{}\n"))
		r.Unchanged(guest, task)
		r.Refused(guest, `{name: web, ignition: {variant: fcos, version: 1.5.0}}`, "ignition", "butane")
	})
}

func TestSeedLimitsAndConflicts(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := func(userdata string) map[string]any {
			return map[string]any{"name": "web", "template": "golden",
				"cloud_init": map[string]any{"userdata": userdata}}
		}
		noise := make([]byte, 70_000)
		_, _ = rand.Read(noise)
		r.Refused(guest, task("#!/bin/sh\n"+b64(string(noise))), "cloud_init.userdata", "65536")
		r.Refused(guest, `{name: web, template: golden, cloud_init: {metadata: "a: [b"}}`, "cloud_init.metadata",
			"not valid YAML")
		r.Refused(guest, `{name: web, template: golden, cloud_init: {metadata: {network: {}}, `+
			`network_config: {version: 2}}}`, "keep one")
		r.Refused(guest, `{name: web, template: golden, cloud_init: {userdata: {}}, `+
			`advanced_settings: {guestinfo.UserData: x}}`, "keep one")

		large := "#!/bin/sh\n" + strings.Repeat("echo again\n", 20_000)
		r.Converge(guest, task(large))
		require.Equal(t, large, read(r, "web", "userdata"))
		require.Contains(t, r.Must(guest, task("packages: [git]")).Warnings[0], "ignore")
	}, lab.Free)
}
