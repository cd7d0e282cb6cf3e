package lab_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	vimfault "github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

// site is a lab seen through its Admin client.
type site struct {
	*lab.Lab
	t          *testing.T
	ctx        context.Context
	violations int // expected by the end
}

func newSite(t *testing.T, mode lab.Mode) *site {
	t.Parallel()
	l, err := lab.Start(lab.Options{Mode: mode})
	require.NoError(t, err)
	s := &site{Lab: l, t: t, ctx: t.Context()}
	t.Cleanup(func() {
		assert.Len(t, l.Violations(), s.violations)
		l.Close()
	})
	return s
}

// every lists the objects of a type that have a name, as the inventory spells it.
func (s *site) every(kind, name string) (found []types.ManagedObjectReference) {
	s.t.Helper()
	v, err := view.NewManager(s.Admin()).CreateContainerView(s.ctx, s.Admin().ServiceContent.RootFolder, []string{kind},
		true)
	require.NoError(s.t, err)
	var content []types.ObjectContent
	require.NoError(s.t, v.Retrieve(s.ctx, []string{kind}, []string{"name"}, &content))
	for _, c := range content {
		if c.PropSet[0].Val == name {
			found = append(found, c.Obj)
		}
	}
	return found
}

func (s *site) find(kind, name string) types.ManagedObjectReference {
	s.t.Helper()
	found := s.every(kind, name)
	require.Len(s.t, found, 1, "%s %s", kind, name)
	return found[0]
}

func held[T any](s *site, r types.ManagedObjectReference) (obj T) {
	s.t.Helper()
	require.NoError(s.t, property.DefaultCollector(s.Admin()).RetrieveOne(s.ctx, r, nil, &obj))
	return obj
}

func (s *site) folder(name string) *object.Folder {
	return object.NewFolder(s.Admin(), s.find("Folder", name))
}

func (s *site) rootPool() *object.ResourcePool {
	return object.NewResourcePool(s.Admin(), s.find("ResourcePool", "Resources"))
}

// outcome waits for a task, and returns its error.
func (s *site) outcome(task *object.Task, err error) error {
	if err != nil {
		return err
	}
	return task.Wait(s.ctx)
}

// made waits for a task, and returns the object that it made.
func (s *site) made(task *object.Task, err error) types.ManagedObjectReference {
	s.t.Helper()
	require.NoError(s.t, err)
	info, err := task.WaitForResult(s.ctx)
	require.NoError(s.t, err)
	return info.Result.(types.ManagedObjectReference)
}

func (s *site) refused(want types.BaseMethodFault, err error) {
	s.t.Helper()
	assert.True(s.t, err != nil && vimfault.Is(err, want), "want %s, got %v", reflect.TypeOf(want), err)
}

// verbatim is a SOAP body with elements that govmomi's own types leave out.
type verbatim struct {
	XML string `xml:",innerxml"`
}

func (*verbatim) Fault() *soap.Fault { return nil }

func (s *site) sendVerbatim(method string, this types.ManagedObjectReference, arguments string) {
	s.t.Helper()
	body := fmt.Sprintf(`<%s xmlns="urn:vim25"><_this type="%s">%s</_this>%s</%[1]s>`, method, this.Type, this.Value,
		arguments)
	var reply verbatim
	require.NoError(s.t, s.Admin().RoundTrip(s.ctx, &verbatim{body}, &reply))
	require.Contains(s.t, reply.XML, method+"Response")
}

func TestFurtherClustersAndDatacentersHaveTheirOwnNetworks(t *testing.T) {
	s := newSite(t, lab.VCenter)
	second, err := s.AddCluster(lab.Cluster{Name: "C1", Hosts: 2, Switch: "DVS1"})
	require.NoError(t, err)
	near, err := s.AddDistributedNetwork("DVS0", "app")
	require.NoError(t, err)
	far, err := s.AddDistributedNetwork("DVS1", "app")
	require.NoError(t, err)
	cluster := held[mo.ClusterComputeResource](s, second)
	assert.Contains(t, cluster.Network, far)
	assert.NotContains(t, cluster.Network, near)
	assert.Contains(t, cluster.Datastore, s.find("Datastore", "datastore1"))
	assert.Len(t, s.every("Network", "VM Network"), 1)

	dc, err := s.AddDatacenter("DC1")
	require.NoError(t, err)
	assert.Equal(t, []types.ManagedObjectReference{s.find("Datastore", "DC1_DS0")},
		held[mo.Datacenter](s, dc).Datastore)
	assert.Len(t, s.every("Network", "VM Network"), 2)
}

func TestNSXNetworks(t *testing.T) {
	s := newSite(t, lab.VCenter)
	opaque, err := s.AddOpaqueNetwork("segment", "DC0_C0_H1")
	require.NoError(t, err)
	network := held[mo.OpaqueNetwork](s, opaque)
	assert.Equal(t, "nsx.LogicalSwitch", network.Summary.(*types.OpaqueNetworkSummary).OpaqueNetworkType)
	assert.Equal(t, []types.ManagedObjectReference{s.find("HostSystem", "DC0_C0_H1")}, network.Host)

	for range 2 {
		backed, err := s.AddNSXPortGroup("DVS0", "twin")
		require.NoError(t, err)
		assert.Equal(t, "nsx", held[mo.DistributedVirtualPortgroup](s, backed).Config.BackingType)
		s.refused(&types.NotSupported{}, s.outcome(object.NewCommon(s.Admin(), backed).Destroy(s.ctx)))
	}
}
