package faults

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

type args = map[string]any

// pastedKey is a private key in the forms that it takes on its way into a playbook.
type pastedKey struct {
	pem, bare string
}

func newPastedKey(t *testing.T) pastedKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	armoured := pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
	return pastedKey{string(armoured), base64.StdEncoding.EncodeToString(der)}
}

func (k pastedKey) forms() []string {
	return []string{k.pem, strings.ReplaceAll(k.pem, "\n", " "), strings.ReplaceAll(k.pem, "\n", `\n`), k.bare}
}

// assertAbsent looks for any ten characters of the key, and for the marker, in any letter case.
func (k pastedKey) assertAbsent(t *testing.T, text string) {
	t.Helper()
	text = strings.ToLower(text)
	assert.NotContains(t, text, strings.ToLower(marker))
	for i := 10; i < 50; i += 10 {
		assert.NotContains(t, text, strings.ToLower(k.bare[i:i+10]))
	}
}

func TestAKeyInAPathsPlace(t *testing.T) {
	t.Parallel()
	r, key := rig.New(t, lab.Options{Mode: lab.Free}), newPastedKey(t)
	for _, text := range key.forms() {
		for _, task := range []struct {
			module, says string
			args         args
		}{
			{guest, "ssh_private_key_file: wants the path",
				args{"name": "golden", "notes": "a", "ssh_private_key_file": text}},
			{guest, "ssh_host_key is a private key", args{"name": "golden", "notes": "a", "ssh_host_key": text}},
			{guest, "ovf: wants the path", args{"name": "web", "ovf": text}},
			{"esxi_fleet", "ova: wants the path", args{"guests": args{"name": "web", "ova": text}}},
			{"vsphere_file", "src: wants the path", args{"path": "[datastore1] a", "src": text}},
			{"guests", "ca_file: wants the path", args{"ca_file": text}},
		} {
			key.assertAbsent(t, r.Refused(task.module, task.args, task.says).Text)
		}
	}
	r.Env["VMWARE_SSH_KEY_FILE"] = key.pem
	key.assertAbsent(t, r.Refused(guest, `{name: golden}`, "(from VMWARE_SSH_KEY_FILE): wants the path").Text)
}

func TestASecretInANamesPlace(t *testing.T) {
	t.Parallel()
	r, key := rig.New(t, lab.Options{}), newPastedKey(t)
	for _, text := range append(key.forms(),
		"ftp://me:"+marker+"@127.0.0.1/a", "https://me:a b/#"+marker+"@127.0.0.1/a", "s3://127.0.0.1/a?x="+marker,
		"me:"+marker+"@127.0.0.1/a", "user=me password=a "+marker,
	) {
		for module, tasks := range map[string][]args{
			guest: {
				{"name": "web", "template": text}, {"name": "web", "template": "golden", "datastore": text},
				{"name": "web", "state": text}, {"name": "web", text: 1}, {"name": "web", "guest_id": text},
			},
			"esxi_guest_info": {{"name": text}},
			"esxi_snapshot":   {{"name": text, "snapshot_name": "a"}},
			"vsphere_file":    {{"path": text}, {"path": "[datastore1] a", "src": text}},
			"guests":          {{"folder": text}, {"datacenter": text}},
		} {
			for _, task := range tasks {
				result := r.Run(module, task)
				assert.True(t, result.Failed, result.Text)
				key.assertAbsent(t, result.Text)
			}
		}
	}
}

func TestAPasswordInANamesPlace(t *testing.T) {
	t.Parallel()
	r, key := rig.New(t, lab.Options{}), newPastedKey(t)
	const password = marker + "!x"
	for _, task := range []args{
		{"username": password, "password": "ops"},
		{"username": "ops:" + password},
		{"hostname": password, "port": 0},
		{"port": password},
		{"validate_certs": password},
		{password: "x"},
		{password: "x", "password": password},
		{marker: "x"},
		{"pasword": marker, "state": marker},
	} {
		task["name"] = "web"
		key.assertAbsent(t, r.Refused(guest, task).Text)
	}
	r.Refused(guest, args{"name": "web", "hostname": password, "port": 0}, "hostname: must be a host name")
	assertResultClean(t, r.Refused(guest, args{"name": "web", "template": lab.Password}))
}

func TestSecretsInsideValues(t *testing.T) {
	key := newPastedKey(t)
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		task := func(password string) args {
			task := args{"name": "web", "template": "golden", "annotation": "Web server\npassword=" + password,
				"advanced_settings": args{
					"guestinfo.agent": "pool=a;identity=" + key.bare, "guestinfo.tls": key.pem, "guestinfo.role": "web",
					"guestinfo.db":       "user=a;pwd=" + password,
					"guestinfo.repo":     "https://a:" + password + "@example.test",
					"guestinfo.password": password,
				}}
			if r.Mode == lab.VCenter {
				task["customvalues"] = args{"login": "token=" + password}
				task["vapp_properties"] = args{"id": "a", "value": password}
			}
			return task
		}
		if r.Mode == lab.VCenter {
			_, err := object.NewCustomFieldsManager(r.Admin).Add(t.Context(), "login", "VirtualMachine", nil, nil)
			require.NoError(t, err)
		}
		clean := func(result rig.Result) rig.Result {
			t.Helper()
			require.False(t, result.Failed, result.Msg)
			key.assertAbsent(t, result.Text)
			return result
		}

		var dry []rig.Result
		passwords := []string{marker + "1", marker + "1", marker + "2"}
		for _, password := range passwords {
			dry = append(dry, clean(r.Rehearse(guest, task(password))))
		}
		predicted := clean(r.Rehearse("esxi_guest_info", `{name: web}`))
		key.assertAbsent(t, r.Predicted())

		var result rig.Result
		for i, password := range passwords {
			result = clean(r.Run(guest, task(password)))
			assert.Equal(t, i != 1, result.Changed)
			assert.Equal(t, result.Changes, dry[i].Changes)
		}
		assert.Contains(t, result.Text, `annotation: \"Web server\\npassword=(hidden secret)\" # changed`)
		assert.Equal(t, "Web server\npassword="+marker+"2", r.VM("web").Config.Annotation)
		assert.Equal(t, key.pem, r.VM("web").Setting("guestinfo.tls"))

		info := clean(r.Run("esxi_guest_info", `{name: web}`))
		for _, info := range []rig.Result{predicted, info} {
			assert.Equal(t, "Web server\npassword=(hidden secret)", info.Get("guests.0.instance.annotation"))
			assert.Equal(t, "(hidden)", info.Get("guests.0.instance.advanced_settings").(args)["guestinfo.agent"])
			spec := fmt.Sprint(info.Get("guests.0.spec"))
			assert.Contains(t, spec, "guestinfo.role")
			assert.NotContains(t, spec, "hidden")
		}
		r.Unchanged(guest, info.Get("guests.0.spec"))
		r.Refused(guest, args{"name": "web", "annotation": info.Get("guests.0.instance.annotation")}, "would overwrite")

		clean(r.Run("guests", `{}`))
		clean(r.Run("esxi_snapshot", args{"name": "web", "snapshot_name": "a", "description": "pwd=" + marker}))
		clean(r.Change(guest, `{name: web, annotation: "", advanced_settings: {guestinfo.db: ""}}`))
	}, lab.VCenter, lab.Free)
}
