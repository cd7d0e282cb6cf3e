package esxcli

import (
	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/printout"
	"plumb.vmware/internal/lab/shell"
	"plumb.vmware/internal/lab/storage"
)

func installStorage(l *kernel.Lab) { addCLIRead(l, "storage filesystem list", cliListFilesystems) }

// cliListFilesystems lists the system's own volumes too, which are no datastores.
func cliListFilesystems(t *hostd.Tool, _ cliOptions) (*printout.Result, error) {
	result := &printout.Result{Type: "FilesystemVolume", List: true, Table: true}
	add := func(name, uuid, kind string, size, free int64) {
		result.Records = append(result.Records, record("Mount Point", shell.VolumesDir+"/"+uuid, "Volume Name", name,
			"UUID", uuid, "Mounted", true, "Type", kind, "Size", size, "Free", free))
	}
	for _, ds := range kernel.State[storage.Datastores](t.Lab).All {
		kind := ds.Summary.Type
		if kind == "VMFS" {
			kind = "VMFS-6"
		}
		add(ds.Name, ds.UUID, kind, ds.Summary.Capacity, ds.Summary.FreeSpace)
	}
	const system = "65a0ffff-1d2e3f40-5a6b-000c29a1b2c3"
	add("OSDATA-"+system, system, "VMFSOS", 120<<30, 116<<30)
	add("", "0b7e51aa-93c2d4f6-18e0-5c7a2b9d3e41", "vfat", 4<<30, 3<<30)
	return result, nil
}
