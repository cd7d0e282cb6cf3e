package lab_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

func TestDiskManagerTracksFormatAndSize(t *testing.T) {
	s := newSite(t, lab.VCenter)
	disks, dc := object.NewVirtualDiskManager(s.Admin()), object.NewDatacenter(s.Admin(), s.find("Datacenter", "DC0"))
	formatOf := func(name string) string {
		info, err := disks.QueryVirtualDiskInfo(s.ctx, name, dc, false)
		require.NoError(t, err)
		return info[0].DiskType
	}
	const name, twin = "[Fast SSD 1] d/a b.vmdk", "[datastore1] twin.vmdk"
	spec := &types.FileBackedVirtualDiskSpec{
		CapacityKb: 1 << 20, VirtualDiskSpec: types.VirtualDiskSpec{DiskType: "thin", AdapterType: "lsiLogic"},
	}
	s.refused(&types.InvalidArgument{}, s.outcome(disks.CreateVirtualDisk(s.ctx, name, nil, spec)))
	s.refused(&types.FileNotFound{}, s.outcome(disks.CreateVirtualDisk(s.ctx, name, dc, spec)))
	require.NoError(t, object.NewFileManager(s.Admin()).MakeDirectory(s.ctx, "[Fast SSD 1] d", dc, true))
	require.NoError(t, s.outcome(disks.CreateVirtualDisk(s.ctx, name, dc, spec)))
	s.writeExtent("[Fast SSD 1] d/a b-flat.vmdk", "payload")
	assert.Equal(t, "thin", formatOf(name))
	require.NoError(t, s.outcome(disks.InflateVirtualDisk(s.ctx, name, dc)))
	require.NoError(t, s.outcome(disks.ExtendVirtualDisk(s.ctx, name, dc, 2<<20, new(true))))
	assert.Equal(t, "eagerZeroedThick", formatOf(name))
	require.NoError(t, s.outcome(disks.ExtendVirtualDisk(s.ctx, name, dc, 3<<20, nil)))
	assert.Equal(t, "preallocated", formatOf(name))

	s.refused(&types.NotImplemented{},
		s.outcome(disks.CopyVirtualDisk(s.ctx, name, dc, twin, dc, &spec.VirtualDiskSpec, false)))
	require.NoError(t, s.outcome(disks.CopyVirtualDisk(s.ctx, name, dc, twin, dc, nil, false)))
	s.refused(&types.FileAlreadyExists{}, s.outcome(disks.CopyVirtualDisk(s.ctx, name, dc, twin, dc, nil, true)))
	assert.Equal(t, "payload", s.readExtent("[datastore1] twin-flat.vmdk"))
	require.NoError(t, s.outcome(disks.DeleteVirtualDisk(s.ctx, name, dc)))
	assert.Empty(t, s.filesIn("[Fast SSD 1] d"))
	_, err := disks.QueryVirtualDiskInfo(s.ctx, name, dc, false)
	s.refused(&types.FileNotFound{}, err)
}

func TestRunningVMsLockTheirFiles(t *testing.T) {
	s := newSite(t, lab.VCenter)
	dc := object.NewDatacenter(s.Admin(), s.find("Datacenter", "DC0"))
	owner, other := s.newMachine("owner"), s.newMachine("other")
	const name = "[datastore1] owner/owner.vmdk"
	other.set(changing(attaching(1, name)))
	disk, _ := other.disk(2001)
	assert.Equal(t, int64(8<<20), disk.CapacityInKB, "the file has the size, not the request")
	owner.start()
	s.refused(&types.FileLocked{}, s.outcome(other.PowerOn(s.ctx)))
	s.refused(&types.FileLocked{},
		s.outcome(object.NewVirtualDiskManager(s.Admin()).DeleteVirtualDisk(s.ctx, name, dc)))
	s.refused(&types.FileLocked{},
		s.outcome(object.NewFileManager(s.Admin()).DeleteDatastoreFile(s.ctx, "[datastore1] owner", dc)))
}

func TestFilesAreTransferredMovedAndBrowsed(t *testing.T) {
	s := newSite(t, lab.VCenter)
	files, dc := object.NewFileManager(s.Admin()), object.NewDatacenter(s.Admin(), s.find("Datacenter", "DC0"))
	ds := object.NewDatastore(s.Admin(), s.find("Datastore", "datastore1"))
	ds.InventoryPath, ds.DatacenterPath = "datastore1", "DC0"
	upload := func(name string) error {
		return ds.Upload(s.ctx, strings.NewReader("image"), name, &soap.DefaultUpload)
	}
	require.Error(t, upload("nowhere/a.iso"))
	require.NoError(t, upload("a 50%.iso"))
	require.NoError(t,
		s.outcome(files.CopyDatastoreFile(s.ctx, "[datastore1] a 50%.iso", dc, "[datastore1] b.iso", dc, false)))
	s.refused(&types.FileAlreadyExists{},
		s.outcome(files.MoveDatastoreFile(s.ctx, "[datastore1] a 50%.iso", dc, "[datastore1] b.iso", dc, false)))
	require.NoError(t,
		s.outcome(files.MoveDatastoreFile(s.ctx, "[datastore1] b.iso", dc, "[datastore1] golden/c.iso", dc, false)))
	body, _, err := ds.Download(s.ctx, "golden/c.iso", &soap.DefaultDownload)
	require.NoError(t, err)
	defer body.Close()
	content, err := io.ReadAll(body)
	require.NoError(t, err)
	assert.Equal(t, "image", string(content))

	browser, err := ds.Browser(s.ctx)
	require.NoError(t, err)
	task, err := browser.SearchDatastore(s.ctx, "[datastore1] golden", &types.HostDatastoreBrowserSearchSpec{
		MatchPattern: []string{"*.vmdk"}, Query: []types.BaseFileQuery{
			&types.VmDiskFileQuery{Details: &types.VmDiskFileQueryFlags{CapacityKb: true}},
		},
	})
	require.NoError(t, err)
	info, err := task.WaitForResult(s.ctx)
	require.NoError(t, err)
	assert.Equal(t, []types.BaseFileInfo{
		&types.VmDiskFileInfo{FileInfo: types.FileInfo{Path: "golden.vmdk"}, CapacityKb: 8 << 20},
	},
		info.Result.(types.HostDatastoreBrowserSearchResults).File)

	require.NoError(t, s.SetFreeSpace("datastore1", 0))
	require.Error(t, upload("d.iso"))
}
