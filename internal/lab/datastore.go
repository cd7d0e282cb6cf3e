package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const datastoreCapacity = 64 << 40

// datastore is a real directory, <lab>/vmfs/volumes/<uuid>, with a link beside it under its name.
type datastore struct {
	mo.Datastore
	uuid string
	dir  string
}

// file is a place on a datastore. Equal places compare equal.
type file struct {
	ds   *datastore
	path string // clean and relative; "" is the datastore's root
}

// String gives the datastore path, "[datastore1] dir/name".
func (f file) String() string { return strings.TrimSuffix("["+f.ds.Name+"] "+f.path, " ") }

func (f file) local() string { return filepath.Join(f.ds.dir, f.path) }

func (f file) base() string { return path.Base(f.path) }

func (f file) join(name string) file { return file{f.ds, path.Join("/", f.path, name)[1:]} }

func (f file) parent() file { return f.join("..") }

func (f file) exists() bool {
	_, err := os.Stat(f.local())
	return err == nil
}

// holds reports whether other is f or lies below it.
func (f file) holds(other file) bool {
	return f.ds == other.ds && (f.path == "" || strings.HasPrefix(other.path+"/", f.path+"/"))
}

// File returns the local path of "[datastore] dir/file", or "" if there is no such datastore.
func (l *Lab) File(datastorePath string) string {
	defer l.lock()()
	f, bad := l.resolve(datastorePath)
	if bad != nil {
		return ""
	}
	return f.local()
}

// SetFreeSpace sets the room that a datastore reports and has for new disks. At 0 it is full.
func (l *Lab) SetFreeSpace(datastoreName string, bytes int64) error {
	defer l.lock()()
	f, bad := l.resolve("[" + datastoreName + "]")
	if bad == nil {
		f.ds.Summary.FreeSpace, f.ds.Info.GetDatastoreInfo().FreeSpace = bytes, bytes
	}
	return asError(bad)
}

type datastoreList struct{ all []*datastore }

// resolve reads "[name] path", "[uuid] path", "/vmfs/volumes/name-or-uuid/path" or a ds:// URL.
func (l *Lab) resolve(name string) (file, fault) {
	var p object.DatastorePath
	if rest, ok := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(name, "ds://"), "[] "), "/vmfs/volumes/"); ok {
		p.Datastore, p.Path, _ = strings.Cut(rest, "/")
	} else if !p.FromString(name) {
		return file{}, because(&types.InvalidDatastorePath{DatastorePath: name}, "Invalid datastore path '%s'.", name)
	}
	for _, ds := range state[datastoreList](l).all {
		if ds.Name == p.Datastore || ds.uuid == p.Datastore {
			return file{ds: ds}.join(p.Path), nil
		}
	}
	return file{}, because(&types.InvalidDatastore{Name: p.Datastore}, "Invalid datastore '%s'.", p.Datastore)
}

// addDatastore mounts a new datastore of kind VMFS, NFS or vsan on hosts of one datacenter.
// Its name must be new to the whole lab.
func (l *Lab) addDatastore(name, kind string, hosts []*mo.HostSystem) (*datastore, error) {
	dc, self := l.datacenterOf(hosts[0].Self), l.newRef("Datastore", "datastore-")
	ds := &datastore{uuid: fmt.Sprintf("65a1%04x-7c3e9b10-42d6-000c29a1b2c3", l.serial)}
	if kind == "NFS" {
		ds.uuid = fmt.Sprintf("9f3b%04x-5d21c7e8", l.serial)
	}
	if !l.isVCenter() {
		self.Value = ds.uuid
	}
	ds.dir = filepath.Join(l.dir, "vmfs", "volumes", ds.uuid)
	if err := os.MkdirAll(ds.dir, 0o750); err != nil {
		return nil, err
	}
	if err := os.Symlink(ds.uuid, filepath.Join(ds.dir, "..", name)); err != nil {
		return nil, err
	}
	l.addEntity(ds, self, name, &dc.DatastoreFolder)
	ds.describe(kind)
	browser := &mo.HostDatastoreBrowser{Self: ref{Type: "HostDatastoreBrowser", Value: "datastoreBrowser-" + self.Value}, Datastore: []ref{self}}
	l.objects[browser.Self], ds.Browser = browser, browser.Self
	dc.Datastore = append(dc.Datastore, self)
	list := state[datastoreList](l)
	list.all = append(list.all, ds)
	for _, host := range hosts {
		l.mount(ds, host)
	}
	return ds, nil
}

func (ds *datastore) describe(kind string) {
	url := "ds:///vmfs/volumes/" + ds.uuid + "/"
	ds.Summary = types.DatastoreSummary{
		Datastore: new(ds.Self), Name: ds.Name, Url: url, Type: kind, Accessible: true, MaintenanceMode: "normal",
		Capacity: datastoreCapacity, FreeSpace: datastoreCapacity / 2,
	}
	ds.Capability = types.DatastoreCapability{
		DirectoryHierarchySupported: true, PerFileThinProvisioningSupported: kind == "VMFS", TopLevelDirectoryCreateSupported: new(kind != "vsan"),
	}
	info := types.DatastoreInfo{Name: ds.Name, Url: url, FreeSpace: ds.Summary.FreeSpace, MaxFileSize: 62 << 40}
	volume := types.HostFileSystemVolume{Type: kind, Name: ds.Name, Capacity: datastoreCapacity}
	switch kind {
	case "VMFS":
		ds.Info = &types.VmfsDatastoreInfo{DatastoreInfo: info, Vmfs: &types.HostVmfsVolume{
			HostFileSystemVolume: volume, Uuid: ds.uuid, MajorVersion: 6, Version: "6.82", BlockSizeMb: 1,
			Extent: []types.HostScsiDiskPartition{{DiskName: "naa." + ds.uuid[:8], Partition: 1}},
		}}
	case "NFS":
		ds.Info = &types.NasDatastoreInfo{DatastoreInfo: info, Nas: &types.HostNasVolume{
			HostFileSystemVolume: volume, RemoteHost: "nas.lab.example", RemotePath: "/export/" + ds.Name,
		}}
	default:
		ds.Info = &info
	}
}

func (l *Lab) mount(ds *datastore, host *mo.HostSystem) {
	ds.Host = append(ds.Host, types.DatastoreHostMount{Key: host.Self, MountInfo: types.HostMountInfo{
		Path: "/vmfs/volumes/" + ds.uuid, AccessMode: "readWrite", Mounted: new(true), Accessible: new(true),
	}})
	ds.Summary.MultipleHostAccess = new(len(ds.Host) > 1)
	compute := l.computeResource(*host.Parent)
	host.Datastore, compute.Datastore = with(host.Datastore, ds.Self), with(compute.Datastore, ds.Self)
}

// sibling names a file beside f, with suffix in place of f's extension.
func (f file) sibling(suffix string) file {
	return file{f.ds, strings.TrimSuffix(f.path, path.Ext(f.path)) + suffix}
}

func (f file) size() int64 {
	if info, err := os.Stat(f.local()); err == nil {
		return info.Size()
	}
	return 0
}

// room refuses a file that would not fit. A full datastore takes not even an empty one.
func (ds *datastore) room(f file, bytes int64) fault {
	if free := ds.Summary.FreeSpace; free <= 0 || bytes > free {
		return &types.NoDiskSpace{FileFault: types.FileFault{File: f.String()}, Datastore: ds.Name}
	}
	return nil
}

func (ds *datastore) consume(bytes int64) {
	ds.Summary.FreeSpace -= bytes
	ds.Info.GetDatastoreInfo().FreeSpace = ds.Summary.FreeSpace
}

// fileFault turns an error of the file system into the server's fault, and nil into nil.
func fileFault(f file, err error) fault {
	about := types.FileFault{File: f.String()}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return &types.FileNotFound{FileFault: about}
	case errors.Is(err, fs.ErrExist):
		return &types.FileAlreadyExists{FileFault: about}
	}
	return because(&about, "Error caused by file %s: %v", f, err)
}
