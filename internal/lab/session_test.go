package lab_test

import (
	"fmt"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func logIn(tb testing.TB, l *lab.Lab, user, password string) (*govmomi.Client, error) {
	env := l.Env()
	address := &url.URL{
		Scheme: "https", Host: net.JoinHostPort(env["VMWARE_HOST"], env["VMWARE_PORT"]), Path: "/sdk",
		User: url.UserPassword(user, password),
	}
	return govmomi.NewClient(tb.Context(), address, true)
}

// seenBy returns the VM as a client that is recorded and faulted sees it.
func (m machine) seenBy(user, password string) machine {
	client, err := logIn(m.s.t, m.s.Lab, user, password)
	require.NoError(m.s.t, err)
	return machine{object.NewVirtualMachine(client.Client, m.Reference()), m.s}
}

func TestLoginsAreCountedAndExpire(t *testing.T) {
	s := newSite(t, lab.ESXi)
	_, err := logIn(t, s.Lab, "root", "wrong")
	s.refused(&types.InvalidLogin{}, err)
	auditor := s.goldenMachine().seenBy(lab.ReadOnlyUser, lab.ReadOnlyPassword)
	assert.Equal(t, 1, s.Sessions())
	_, err = auditor.PowerState(s.ctx)
	require.NoError(t, err)
	s.refused(&types.NoPermission{}, auditor.try(configSpec{NumCPUs: 2}))
	s.ExpireSessions()
	assert.Zero(t, s.Sessions())
	_, err = auditor.PowerState(s.ctx)
	s.refused(&types.NotAuthenticated{}, err)
}

func TestFreeLicenceRefusesWrites(t *testing.T) {
	s := newSite(t, lab.Free)
	_, err := s.goldenMachine().seenBy("root", lab.Password).PowerOn(s.ctx)
	s.refused(&types.RestrictedVersion{}, err)
}

func TestInjectedFaults(t *testing.T) {
	s := newSite(t, lab.ESXi)
	m := s.goldenMachine().seenBy("root", lab.Password)
	s.ForgetRequests()
	s.Inject(lab.Fault{Method: "ReconfigVM_Task", Nth: 1, Fail: &types.HostCommunication{}})
	s.Inject(lab.Fault{Method: "ReconfigVM_Task", Nth: 2, Drop: true})
	s.Inject(lab.Fault{Method: "ReconfigVM_Task", Nth: 3, TaskTime: time.Millisecond})
	s.refused(&types.HostCommunication{}, m.try(configSpec{NumCPUs: 2}))
	assert.Equal(t, int32(1), m.state().Config.Hardware.NumCPU)
	require.Error(t, m.try(configSpec{NumCPUs: 3}))
	assert.Equal(t, int32(3), m.state().Config.Hardware.NumCPU)
	m.set(configSpec{NumCPUs: 4})
	var sent []int32
	for _, request := range s.Requests() {
		if request.Write {
			sent = append(sent, request.Body.(*types.ReconfigVM_Task).Spec.NumCPUs)
		}
	}
	assert.Equal(t, []int32{2, 3, 4}, sent)
}

func BenchmarkStart(b *testing.B) {
	for _, vms := range []int{0, 10000} {
		b.Run(fmt.Sprint(vms, " VMs"), func(b *testing.B) {
			for b.Loop() {
				l, err := lab.Start(lab.Options{VMs: vms})
				require.NoError(b, err)
				l.Close()
			}
		})
	}
}

func BenchmarkListTenThousandNames(b *testing.B) {
	l, err := lab.Start(lab.Options{VMs: 10000, NoRequestLog: true})
	require.NoError(b, err)
	defer l.Close()
	client, err := logIn(b, l, l.Env()["VMWARE_USER"], lab.Password)
	require.NoError(b, err)
	kind := []string{"VirtualMachine"}
	everything, err := view.NewManager(client.Client).CreateContainerView(b.Context(), client.ServiceContent.RootFolder,
		kind, true)
	require.NoError(b, err)
	for b.Loop() {
		var content []types.ObjectContent
		require.NoError(b, everything.Retrieve(b.Context(), kind, []string{"name"}, &content))
		require.Greater(b, len(content), 10000)
	}
}
