package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestRevertRestoresConfigurationAndData(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	s.writeExtent("[datastore1] web/web-flat.vmdk", "before")
	m.start()
	s.made(m.CreateSnapshot(s.ctx, "cold", "", false, false))
	s.made(m.CreateSnapshot(s.ctx, "warm", "", true, false))
	s.writeExtent("[datastore1] web/web-000002-sesparse.vmdk", "after!")
	m.set(changing(adding(nicOn("VM Network"))))

	require.NoError(t, s.outcome(m.RevertToSnapshot(s.ctx, "warm", false)))
	assert.Equal(t, types.VirtualMachinePowerStatePoweredOn, m.state().Runtime.PowerState)
	assert.Nil(t, m.hardware().FindByKey(4001))
	require.NoError(t, s.outcome(m.RevertToSnapshot(s.ctx, "cold", false)))
	assert.Equal(t, types.VirtualMachinePowerStatePoweredOff, m.state().Runtime.PowerState)
	require.NoError(t, s.outcome(m.RemoveAllSnapshot(s.ctx, nil)))
	assert.Nil(t, m.state().Snapshot)
	assert.Equal(t, "before", s.readExtent("[datastore1] web/web-flat.vmdk"))
	assert.Equal(t, []string{"web-flat.vmdk", "web.nvram", "web.vmdk", "web.vmx"}, s.filesIn("[datastore1] web"))
}

func TestRemovingSnapshotsFoldsTheirDeltas(t *testing.T) {
	s := newSite(t, lab.VCenter)
	m := s.newMachine("web")
	s.made(m.CreateSnapshot(s.ctx, "first", "", false, false))
	s.writeExtent("[datastore1] web/web-000001-sesparse.vmdk", "payload")
	second := s.made(m.CreateSnapshot(s.ctx, "second", "note", false, false))
	assert.Len(t, m.state().LayoutEx.Disk[0].Chain, 3)

	require.NoError(t, s.outcome(m.RemoveSnapshot(s.ctx, "first", false, nil)))
	_, backing := m.disk(2000)
	assert.Equal(t, []string{"[datastore1] web/web-000002.vmdk", "[datastore1] web/web.vmdk"}, []string{
		backing.FileName, backing.Parent.FileName,
	})
	s.sendVerbatim("RenameSnapshot", second, "<name>only</name><description/>")
	root := m.state().Snapshot.RootSnapshotList[0]
	assert.Equal(t, []string{"only", ""}, []string{root.Name, root.Description})

	require.NoError(t, s.outcome(m.RemoveSnapshot(s.ctx, "only", true, nil)))
	_, backing = m.disk(2000)
	assert.Nil(t, backing.Parent)
	assert.True(t, *backing.EagerlyScrub)
	assert.Equal(t, "payload", s.readExtent("[datastore1] web/web-flat.vmdk"))
}
