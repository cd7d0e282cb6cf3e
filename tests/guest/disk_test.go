package guest

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/tests/rig"
)

const (
	dataDisk = "[Fast SSD 1] my disks/data 1.vmdk"
	onData   = `{path: "` + dataDisk + `", `
	withData = `{filename: "` + dataDisk + `"`
	payload  = "the user's data"
)

func putFile(r *rig.Rig, file string) {
	require.NoError(r.T, os.MkdirAll(filepath.Dir(r.Lab.File(file)), 0o700))
	require.NoError(r.T, os.WriteFile(r.Lab.File(file), []byte("content"), 0o600))
}

func extent(r *rig.Rig, descriptor string) *os.File {
	file := must(os.OpenFile(r.Lab.File(strings.TrimSuffix(descriptor, ".vmdk")+"-flat.vmdk"), os.O_RDWR, 0))
	r.T.Cleanup(func() { _ = file.Close() })
	return file
}

func writeData(r *rig.Rig, descriptor string) { must(extent(r, descriptor).WriteString(payload)) }

func requireData(r *rig.Rig, descriptor string) {
	r.T.Helper()
	require.Equal(r.T, payload, string(must(io.ReadAll(io.LimitReader(extent(r, descriptor), int64(len(payload)))))))
}

func TestOnlyTheNamedDiskGrows(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Lab.ShuffleDevices(true)
		r.Converge(guest, `{name: base, `+blank+`convert: thin, hardware: {scsi: lsilogic}, disk: [{size_gb: 1}, `+
			`{size_gb: 2, controller_number: 1, unit_number: 0}, {size_gb: 3, scsi_controller: 2, unit_number: 0}]}`)
		r.Converge(guest,
			web(`template: base, state: poweredon, disk: [{controller_number: 1, unit_number: 0, size: 5 GB}]`))
		require.Equal(t, []string{"1 thin", "5 thin", "3 thin"}, r.VM("web").DiskShapes())

		writeData(r, r.VM("web").Disks()[0].File)
		require.Equal(t, []string{"disk[scsi0:0].size"},
			r.Converge(disk, web(`disk: [{unit_number: 0, size_mb: "4096"}]`)).Paths())
		require.Equal(t, []string{"4 thin", "5 thin", "3 thin"}, r.VM("web").DiskShapes())
		require.Len(t, rig.Devices[*types.VirtualLsiLogicController](r.VM("web")), 3)
		requireData(r, r.VM("web").Disks()[0].File)
		require.Equal(t, 1, boots(r))
	})
}

func TestLiveGrowthOfAnEagerDiskIsAWarning(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running))
		const grown = `allow_power_cycling: true, disk: [{size_gb: 9, type: eagerzeroedthick}]`
		requireWarning(t, r.Converge(guest, web(grown)), "lazy-zeroed")
		requireWarning(t, r.Unchanged(guest, web(grown)), "lazy-zeroed")
		require.Equal(t, 1, boots(r))
		r.Converge(guest, web(grown+`, state: shutdownguest`))
		require.Equal(t, []string{"9 eagerzeroedthick"}, r.VM("web").DiskShapes())
	})
}

func TestConversionInPlace(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running+`convert: thin`))
		file := r.VM("web").Disks()[0].File
		writeData(r, file)
		r.Refused(disk, web(`disk: [{type: thick}]`), "disk[scsi0:0].type", "allow_power_cycling")
		r.Converge(disk, web(`disk: [{type: thick}], allow_power_cycling: true`))
		require.Equal(t, []string{"8 eagerzeroedthick"}, r.VM("web").DiskShapes())
		requireData(r, file)
		r.Refused(disk, web(`disk: [{type: thin}]`), "cannot become thin in place")
		r.Refused(disk, web(`disk: [{datastore: nfs1}]`), "never moved")
	})
}

func TestModesSharingAndLimits(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Converge(guest, web(blank+
			`disk: [{size_gb: 1, disk_mode: independent_persistent}, {size_gb: 1, controller_type: ide, unit_number: 1},
			{size_gb: 1, controller_number: 1, unit_number: 0, sharing: true, bus_sharing: physicalSharing}]`))
		r.Converge(disk,
			web(`disk: [{unit_number: 0, disk_mode: persistent, iolimit: {limit: 500, shares: {level_value: 300}}}]`))
		disks := r.VM("web").Disks()
		require.Equal(t, "persistent", disks[0].Backing.(*types.VirtualDiskFlatVer2BackingInfo).DiskMode)
		require.EqualValues(t, 500, *disks[0].StorageIOAllocation.Limit)
		require.EqualValues(t, 300, disks[0].StorageIOAllocation.Shares.Shares)
		require.Equal(t, "sharingMultiWriter", disks[1].Backing.(*types.VirtualDiskFlatVer2BackingInfo).Sharing)
		require.Equal(t, "eagerzeroedthick", disks[1].Format)

		r.Must(guest, web(`state: poweredon`))
		r.Refused(disk, web(`disk: [{controller_type: ide, unit_number: 1, size_gb: 2}]`), "IDE has no hot plug")
		r.Refused(disk, web(`disk: [{controller_number: 1, unit_number: 0, size_gb: 2}]`), "shared disk")
	})
}

func TestOneDiskIsOneDisk(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Converge(disk, onData+`size_gb: 1, type: thin}`)
		r.Converge(guest, web(cloned+`disk: [`+withData+`, size_gb: 2}]`))
		uuid := path.Base(rig.Named[mo.Datastore](r, "Fast SSD 1").Summary.Url)
		unchanged := func() {
			for _, spelling := range []string{dataDisk, "/vmfs/volumes/Fast SSD 1/my disks/data 1.vmdk",
				"/vmfs/volumes/" + uuid + "/my disks/data 1.vmdk", "[" + uuid + "]my disks//data 1.vmdk"} {
				r.Unchanged(disk, web(`disk: [{filename: "`+spelling+
					`", size_gb: 2, type: thin}, {size_gb: 8, type: eagerzeroedthick}]`))
			}
		}
		unchanged()
		snapshot(r, "web", "before upgrade")
		unchanged()
		r.Refused(disk, web(`disk: [`+withData+`, size_gb: 3}]`), `"before upgrade"`)
		r.Refused(disk, web(`disk: [`+withData+`, state: absent, destroy: true}]`), `"before upgrade"`)
		r.Refused(guest, web(`state: absent`), "data 1.vmdk must be kept")
		r.Await(object.NewVirtualMachine(r.Admin, r.VM("web").Self).RemoveAllSnapshot(t.Context(), nil))
		unchanged()
	})
}

func TestDisksOutliveTheirVMs(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const beside = "[datastore1] web/extra.vmdk"
		r.Must(disk, onData+`size_gb: 1}`)
		r.Must(guest, web(cloned+`disk: [{}, {size_gb: 1, datastore: Fast SSD 1}, {size_gb: 1}]`))
		r.Must(disk, `{path: "`+beside+`", size_gb: 1}`)
		r.Converge(disk, web(`disk: [`+withData+`}, {filename: "`+beside+`"}]`))
		disks := r.VM("web").Disks()
		r.Must(guest, `{name: borrower, `+blank+`disk: [{filename: "`+disks[2].File+`"}]}`)
		writeData(r, dataDisk)
		r.Refused(disk, onData+`state: absent}`, `VM "web"`)
		r.Refused(disk, onData+`size_gb: 2}`, `VM "web"`)
		r.Refused(disk, web(`disk: [{unit_number: 2, state: absent, destroy: true}]`), `VM "borrower"`)

		require.ElementsMatch(t, []any{dataDisk, beside, disks[2].File},
			r.Converge(guest, web(`state: absent`)).Get("kept_disks"))
		requireData(r, dataDisk)
		require.True(t, r.HasFile(beside) && r.HasFile(disks[2].File))
		require.False(t, r.HasFile(disks[0].File) || r.HasFile(disks[1].File))
	})
}

func TestRemovedDiskIsOnlyDetached(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		r.Must(guest, web(running+`disk: [{}, {size_gb: 1}]`))
		file := r.VM("web").Disks()[1].File
		writeData(r, file)
		require.Equal(t, []any{file}, r.Converge(disk,
			web(`disk: [{unit_number: 1, state: absent}]`)).Get("kept_disks"))
		r.Converge(disk, web(`disk: [{unit_number: 1, size_gb: 2}]`))
		require.NotEqual(t, file, r.VM("web").Disks()[1].File)
		requireData(r, file)
		r.Refused(disk, web(`disk: [{unit_number: 1, filename: "`+file+`"}]`), "holds another device")
		r.Converge(disk, web(`disk: [{filename: "`+file+`"}]`))
		r.Converge(disk, web(`disk: [{filename: "`+file+`", state: absent, destroy: true}]`))
		require.False(t, r.HasFile(file))
		require.Equal(t, 1, boots(r))
	})
}

func TestCopyOfADisk(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		const source = "[datastore1] golden/golden.vmdk"
		writeData(r, source)
		result := r.Converge(disk, onData+`source: "`+source+`", size_gb: 9}`)
		require.Equal(t, map[string]any{"path": dataDisk, "size_kb": float64(9 << 20), "type": result.Get("disk.type")},
			result.Get("disk"))
		requireData(r, dataDisk)
		r.Must(guest, web(blank+`disk: [`+withData+`}]`))
		require.Equal(t, []string{"9 eagerzeroedthick"}, r.VM("web").DiskShapes())

		r.Refused(disk, onData+`size_gb: 1}`, "never shrinks")
		r.Refused(disk, onData+`name: web}`, "task of its own")
		r.Refused(disk, `{path: "[datastore1] a.vmdk"}`, "Give size_gb")
		r.Refused(disk, `{path: "[datastore1] ../a.vmdk", size_gb: 1}`, "..")
		r.Refused(disk, `{name: nobody, disk: [{size_gb: 1}]}`, "no such VM")
	})
}

func TestNewDisksMustFitTogether(t *testing.T) {
	r := vCenter(t)
	require.NoError(t, r.Lab.SetFreeSpace("datastore1", 3<<30))
	r.Refused(guest, web(blank+`disk: [{size_gb: 2}, {size_gb: 2}]`), "disk[1]", "needs 4gb")
}

func TestRetypedControllerIsPlannedToTheEnd(t *testing.T) {
	r := vCenter(t)
	r.Must(disk, onData+`size_gb: 1}`)
	r.Must(guest, web(blank+`hardware: {scsi: lsilogic}, disk: [{size_gb: 1}]`))
	result := r.Converge(guest,
		web(`hardware: {scsi: paravirtual}, disk: [`+withData+`, size_gb: 2}], boot_order: [disk]`))
	requireWarning(t, result, "driver")
}

func TestAttachingAnotherVMsDiskIsAWarning(t *testing.T) {
	r := vCenter(t)
	requireWarning(t, r.Converge(guest, web(blank+`disk: [{filename: "`+r.VM("golden").Disks()[0].File+`"}]`)),
		`VM "golden"`)
}

func TestDefaultsOfCommunityVMwareMayBeSpeltOut(t *testing.T) {
	r := vCenter(t)
	r.Must(guest, web(blank))
	r.Converge(disk, web(`disk: [{size_mb: 10, controller_type: sata, unit_number: 1, bus_sharing: noSharing, `+
		`cluster_disk: false, sharing: false, destroy: true}]`))
	r.Refused(disk, web(`disk: [{unit_number: 1, cluster_disk: true}]`), "cluster_disk")
}
