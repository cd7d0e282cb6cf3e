package host

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

const module, host = "esxi_host", "${HOST}"

func on(args string) string { return `{esxi_hostname: "${HOST}", ` + args + "}" }

func setting(args string) string { return on("advanced_settings: {" + args + "}") }

func requireAsks(r *rig.Rig, host string, servers ...string) {
	r.T.Helper()
	asked, err := r.Lab.NTPServersInUse(r.Expand(host))
	require.NoError(r.T, err)
	require.Equal(r.T, servers, asked)
}

func TestNTP(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Refused(module, on("ntp: {enabled: true}"), "no server")
		r.Refused(module, on(`ntp: {servers: ["a # first"]}`), "ntp.servers", "no host name")
		r.Refused(module, on(`ntp: {servers: [a, a]}`), "twice")

		result := r.Change(module, on(`ntp: {servers: "c, a, b"}`))
		require.Contains(t, result.Warnings[0], "stopped")
		require.False(t, r.HostService(host, "ntpd").Running)

		require.Equal(t, []string{"ntp.enabled"}, r.Change(module, on("ntp: {enabled: true}")).Paths())
		requireAsks(r, host, "c", "a", "b")

		result = r.Converge(module, on("ntp: {servers: [b iburst, c]}"))
		require.Equal(t, []string{"ntp.servers"}, result.Paths())
		require.Len(t, result.Writes(), 3)
		require.Equal(t, true, result.Get("hosts.0.ntp.enabled"))
		require.Equal(t, "on", r.HostService(host, "ntpd").Policy)
		requireAsks(r, host, "b iburst", "c")

		r.Converge(module, on("ntp: {servers: [], enabled: false}"))
		require.Empty(t, r.HostConfig(host).DateTimeInfo.NtpConfig.Server)
		ntpd := r.HostService(host, "ntpd")
		require.Equal(t, []any{false, "off"}, []any{ntpd.Running, ntpd.Policy})
	})
}

func TestNTPRunsAgainAfterAFailedChange(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Mode: lab.ESXi})
	r.Must(module, "ntp: {servers: [a], enabled: true}")
	for _, fault := range []lab.Fault{
		{Method: "UpdateDateTimeConfig", Nth: 1, Fail: &types.HostConfigFault{}},
		{Method: "StopService", Nth: 1, Drop: true},
	} {
		r.Lab.Inject(fault)
		result := r.Run(module, "ntp: {servers: [b]}")
		require.True(t, result.Failed, fault.Method)
		require.Empty(t, result.Changes)
		requireAsks(r, host, "a")
	}
}

func TestAdvancedSettings(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		want := r.HostSettings(host)
		result := r.Converge(module, setting(`/UserVars/SuppressShellWarning: true, nfs.maxvolumes: "64",
			Config.HostAgent.plugins.solo.enableMob: "yes", Security.AccountLockFailures: "5",
			Annotations.WelcomeMessage: "-n 'a' $(b); <c>\n", Security.PasswordQualityControl: retry=5,
			Vpx.Vpxa.config.working_dir: /tmp`))
		want["UserVars.SuppressShellWarning"], want["NFS.MaxVolumes"] = int64(1), int64(64)
		want["Config.HostAgent.plugins.solo.enableMob"], want["Vpx.Vpxa.config.working_dir"] = true, "/tmp"
		want["Annotations.WelcomeMessage"], want["Security.PasswordQualityControl"] = "-n 'a' $(b); <c>\n", "retry=5"
		require.Equal(t, want, r.HostSettings(host))
		require.Len(t, result.Writes(), 1)
		require.Len(t, result.Changes, 6)
		volumes := core.Change{Path: "advanced_settings[NFS.MaxVolumes]", Before: 32., After: 64.}
		require.Contains(t, result.Changes, volumes)
		state := result.Get("hosts.0.advanced_settings").(map[string]any)
		require.Equal(t, "retry=5", state["Security.PasswordQualityControl"])

		r.Refused(module, on(`ntp: {servers: [a]}, advanced_settings: {NFS.MaxVolume: 9, NFS.MaxVolumes: 7,
			ScratchConfig.CurrentScratchLocation: /x, UserVars.ESXiShellTimeOut: 1, uservars.esxishelltimeout: 2}`),
			`similar ones are "NFS.MaxVolumes"`, "from 8 to 256", "read-only", "twice")
	})
}

func TestSecretSettingIsHidden(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const token = "made-up-4f1c9a77"
		task := setting("UserVars.NSX_Token: " + token)
		if r.Mode == lab.Free {
			require.NotContains(t, r.Refused(module, task, "is a secret").Text, token)
			return
		}
		first, second := r.Rehearse(module, task), r.Rehearse(module, task)
		require.True(t, first.Changed && !second.Changed)
		said := first.Text + second.Text + r.Predicted() + r.Converge(module, task).Text
		said += r.Change(module, setting("UserVars.NSX_Token: other")).Text
		require.NotContains(t, said, token)
		require.Equal(t, "other", r.HostSettings(host)["UserVars.NSX_Token"])
	}, lab.ESXi, lab.Free)
}

func TestDryRunBuildsOnEarlierTasks(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		tasks := []string{
			on("ntp: {servers: [a]}"), on("ntp: {enabled: true}"), on("ntp: {servers: [a], enabled: true}"),
			on("ntp: {servers: [b]}"), on("ntp: {servers: []}"), setting("NFS.MaxVolumes: 64"),
			setting("Security.AccountLockFailures: 3"),
			setting(`NFS.MaxVolumes: "64", Security.AccountLockFailures: 3`),
			setting("NFS.MaxVolumes: 32"),
		}
		var dry []rig.Result
		for _, task := range tasks {
			dry = append(dry, r.Rehearse(module, task))
		}
		for i, task := range tasks {
			result := r.Run(module, task)
			require.Equal(t, []bool{i == 4, i != 2 && i != 4 && i != 7}, []bool{result.Failed, result.Changed}, task)
			require.Equal(t, result.Msg, dry[i].Msg, task)
			require.Equal(t, result.Changes, dry[i].Changes, task)
			require.Equal(t, result.Get("hosts"), dry[i].Get("hosts"), task)
		}
		require.Equal(t, []any{r.Expand(`the NTP servers of host "${HOST}"`)}, dry[1].Get("relies_on"))
	})
}

func TestCluster(t *testing.T) {
	t.Parallel()
	const hosts = 12
	r := rig.New(t, lab.Options{Hosts: hosts})
	const settings = "ntp: {servers: [a], enabled: true}, advanced_settings: {NFS.MaxVolumes: 64}}"
	r.Refused(module, "{"+settings, "esxi_hostname: is needed")
	r.Refused(module, "{esxi_hostname: [DC0_C0_H0, typo], "+settings, `no host "typo"`)

	one := r.DryRun(module, "{esxi_hostname: DC0_C0_H1, "+settings)
	all := r.DryRun(module, "{cluster: DC0_C0, "+settings)
	require.Len(t, all.Requests, len(one.Requests), "hosts share their reads")
	require.Contains(t, all.Paths(), "hosts[DC0_C0_H1].ntp.servers")

	r.Must(module, "{esxi_hostname: DC0_C0_H0, ntp: {servers: [a]}}")
	r.Refused(module, "{esxi_hostname: 'DC0_C0_H0, DC0_C0_H1', ntp: {enabled: true}}", `on "DC0_C0_H1": ntp`)

	require.NoError(t, r.Lab.DisconnectHost("DC0_C0_H1"))
	result := r.Run(module, "{cluster: DC0_C0, "+settings)
	require.True(t, result.Failed && result.Changed)
	require.Contains(t, result.Msg, `host "DC0_C0_H1": the host is not connected`)
	for i := range hosts {
		outcome := result.Get(fmt.Sprint("hosts.", i)).(map[string]any)
		name := outcome["name"].(string)
		require.Equal(t, name == "DC0_C0_H1", outcome["failed"], name)
		if name != "DC0_C0_H1" {
			requireAsks(r, name, "a")
		}
	}
}

func TestForksTakeTurnsAtTheService(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Mode: lab.ESXi})
	r.Must(module, "ntp: {servers: [a], enabled: true}")
	r.Locks = t.TempDir()
	r.Lab.ForgetRequests()
	args, results := r.Args("ntp: {servers: [b], enabled: true}"), make([]rig.Result, 4)
	var forks sync.WaitGroup
	for i := range results {
		forks.Go(func() { results[i] = r.Invoke(t.Context(), module, args) })
	}
	forks.Wait()
	changed := 0
	for _, result := range results {
		require.False(t, result.Failed, result.Msg)
		if result.Changed {
			changed++
		}
	}
	require.Equal(t, 1, changed)
	require.Len(t, rig.Result{Requests: r.Lab.Requests()}.Writes(), 3)
	requireAsks(r, host, "b")
}

// The other tests prove the types only if the lab refuses a wrong one.
func TestLabTakesNoIntForALong(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Mode: lab.ESXi})
	manager := object.NewOptionManager(r.Admin, *rig.Named[mo.HostSystem](r, host).ConfigManager.AdvancedOption)
	for value, taken := range map[any]bool{int64(64): true, int32(64): false, "64": false, int64(7): false} {
		changed := &types.OptionValue{Key: "NFS.MaxVolumes", Value: value}
		err := manager.Update(t.Context(), []types.BaseOptionValue{changed})
		require.Equal(t, taken, err == nil, "%T %[1]v: %v", value, err)
	}
}
