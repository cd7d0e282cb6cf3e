package lab

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

const defaultLeaseTimeout = 5 * time.Minute

// lease is an import in progress. It outlives the login that started it, until it times out.
type lease struct {
	mo.HttpNfcLease
	entities []ref // what the import has made, outermost first
	files    []*leaseFile
	timeout  time.Duration
	renewals int
}

// leaseFile is something that a lease waits for.
type leaseFile struct {
	url      types.HttpNfcLeaseDeviceUrl
	file     file
	capacity int64 // 0 if it is no disk
	reserved int64 // room that it has taken already
	received *Upload
}

type leaseBook struct {
	open    []*lease
	timeout time.Duration
}

func init() {
	onPool(importVApp)
	onLease(func(c *call, held *lease, req *types.HttpNfcLeaseProgress) (any, fault) {
		if req.Percent < 0 || req.Percent > 100 {
			return nil, invalidArgument("percent")
		}
		held.TransferProgress = req.Percent
		c.renewLease(held)
		return nil, nil
	})
	onLease(func(c *call, held *lease, req *types.HttpNfcLeaseAbort) (any, fault) {
		c.failLease(held, cmp.Or[fault](orZero(req.Fault).Fault, &types.RequestCanceled{}))
		return nil, nil
	})
	onLease(completeLease)
	onLease(leaseManifest)
}

// onLease adds a rule that a lease serves only while it is open.
func onLease[Req any](run func(*call, *lease, *Req) (any, fault)) {
	onWrite(func(c *call, held *lease, req *Req) (any, fault) {
		if slices.Contains(state[leaseBook](c.Lab).open, held) {
			return run(c, held, req)
		}
		if timedOut, ok := orZero(held.Error).Fault.(*types.Timedout); ok {
			return nil, timedOut
		}
		return nil, because(&types.InvalidState{}, "The operation is not allowed in the current state (%s).", held.State)
	})
}

// Leases counts the imports that have been neither completed nor aborted.
func (l *Lab) Leases() int {
	defer l.lock()()
	return len(state[leaseBook](l).open)
}

// SetLeaseTimeout sets how long later imports last without HttpNfcLeaseProgress: 5 minutes unless
// set. Sending data does not count. Clients are told the time in whole seconds, rounded up.
func (l *Lab) SetLeaseTimeout(d time.Duration) {
	defer l.lock()()
	state[leaseBook](l).timeout = d
}

// ExpireLeases times out every open import now, which removes what it had made.
func (l *Lab) ExpireLeases() {
	defer l.lock()()
	for _, held := range slices.Clone(state[leaseBook](l).open) {
		l.failLease(held, leaseTimedOut())
	}
}

func leaseTimedOut() fault { return because(&types.Timedout{}, "Operation timed out.") }

// importVApp reports through the lease whatever goes wrong while it builds, such as a full datastore.
func importVApp(c *call, pool *mo.ResourcePool, req *types.ImportVApp) (any, fault) {
	folder := c.folder(req.Folder)
	if req.Spec == nil || isVApp(pool) != (folder == nil) {
		return nil, because(invalidArgument("folder"), "An import needs a spec, and a folder unless it goes into a vApp.")
	}
	book := state[leaseBook](c.Lab)
	held := &lease{timeout: cmp.Or(book.timeout, defaultLeaseTimeout)}
	held.Self, held.State, held.Mode = c.sessionRef("HttpNfcLease"), types.HttpNfcLeaseStateInitializing, "pushOrGet"
	c.objects[held.Self], book.open = held, append(book.open, held)
	if _, f := c.importEntity(held, req.Spec, importSite{pool: pool, folder: req.Folder, host: req.Host}); f != nil {
		c.failLease(held, f)
		return held.Self, nil
	}
	info := &types.HttpNfcLeaseInfo{Lease: held.Self, Entity: held.entities[0], LeaseTimeout: int32((held.timeout-1)/time.Second + 1)}
	for _, awaited := range held.files {
		info.DeviceUrl, info.TotalDiskCapacityInKB = append(info.DeviceUrl, awaited.url), info.TotalDiskCapacityInKB+awaited.capacity>>10
	}
	c.after(max(c.opts.TaskTime, time.Millisecond), func() {
		if held.State == types.HttpNfcLeaseStateInitializing {
			held.State, held.InitializeProgress, held.Info = types.HttpNfcLeaseStateReady, 100, info
			c.renewLease(held)
		}
	})
	return held.Self, nil
}

type importSite struct {
	pool         *mo.ResourcePool
	folder, host *ref
	path         string // of the vApps above, in import keys
}

func (l *Lab) importEntity(held *lease, spec types.BaseImportSpec, at importSite) (ref, fault) {
	switch spec := spec.(type) {
	case *types.VirtualMachineImportSpec:
		return l.importVM(held, spec.ConfigSpec, at)
	case *types.VirtualAppImportSpec:
		app, f := l.addVApp(at.pool, spec.Name, spec.ResourcePoolSpec, spec.VAppConfigSpec, at.folder)
		if f != nil {
			return ref{}, f
		}
		held.entities = append(held.entities, app.Self)
		for _, child := range spec.Child {
			member, f := l.importEntity(held, child, importSite{pool: &app.ResourcePool, host: at.host, path: at.path + "/" + spec.Name})
			if f != nil {
				return ref{}, f
			}
			l.setMemberConfig(app, member, child.GetImportSpec().EntityConfig)
		}
		return app.Self, nil
	}
	return ref{}, invalidArgument("spec")
}

func (l *Lab) importVM(held *lease, config types.VirtualMachineConfigSpec, at importSite) (ref, fault) {
	hasNVRAM := false
	config.ExtraConfig = slices.DeleteFunc(config.ExtraConfig, func(o types.BaseOptionValue) bool {
		packed := o.GetOptionValue().Key == "nvram" && strings.HasPrefix(fmt.Sprint(o.GetOptionValue().Value), "ovf:/file/")
		hasNVRAM = hasNVRAM || packed
		return packed
	})
	v, f := l.createVM(&config, l.folder(at.folder), at.pool.Self, at.host)
	if f != nil {
		return ref{}, f
	}
	held.entities = append(held.entities, v.Self)
	path := at.path + "/" + config.Name
	if hasNVRAM {
		l.await(held, path+"/nvram", &leaseFile{file: v.vmx.sibling(".nvram")})
	}
	f = l.awaitDevices(held, v, path, config.DeviceChange)
	l.saveVM(v)
	return v.Self, f
}

func (l *Lab) awaitDevices(held *lease, v *vm, path string, changes []types.BaseVirtualDeviceConfigSpec) (f fault) {
	home := v.vmx.parent()
	var sent object.VirtualDeviceList
	for _, change := range changes {
		sent = append(sent, change.GetVirtualDeviceConfigSpec().Device)
	}
	var packed []string
	for _, device := range slices.Concat(sent.SelectByType(&types.VirtualDisk{}), sent.SelectByType(&types.VirtualCdrom{})) {
		if d := device.GetVirtualDevice(); d.DeviceInfo != nil {
			packed = append(packed, importKey(path, sent, d))
		}
	}
	for _, device := range v.Config.Hardware.Device {
		key := importKey(path, v.Config.Hardware.Device, device.GetVirtualDevice())
		if !slices.Contains(packed, key) {
			continue
		}
		awaited := &leaseFile{file: home.join(fmt.Sprintf("_deviceImage-%d.iso", len(held.files)))}
		switch device := device.(type) {
		case *types.VirtualDisk:
			backing := device.Backing.(*types.VirtualDiskFlatVer2BackingInfo)
			if awaited.file, f = l.resolve(backing.FileName); f != nil {
				return f
			}
			if awaited.capacity = device.CapacityInKB << 10; !isTrue(backing.ThinProvisioned) {
				awaited.reserved = awaited.capacity
			}
		case *types.VirtualCdrom:
			device.Backing = &types.VirtualCdromIsoBackingInfo{VirtualDeviceFileBackingInfo: types.VirtualDeviceFileBackingInfo{
				FileName: awaited.file.String(), Datastore: new(home.ds.Self),
			}}
		}
		l.await(held, key, awaited)
	}
	return nil
}

// await gives a file its URL. A lone host calls itself *, and vCenter gives an address.
func (l *Lab) await(held *lease, key string, awaited *leaseFile) {
	host, target := "*", fmt.Sprintf("file-%d", len(held.files))
	if l.isVCenter() {
		host = l.addr.String()
	}
	if awaited.capacity > 0 {
		target = fmt.Sprintf("disk-%d.vmdk", len(held.files))
	}
	awaited.url = types.HttpNfcLeaseDeviceUrl{
		Key: "/" + held.entities[len(held.entities)-1].Value + key[strings.LastIndexByte(key, '/'):], ImportKey: key,
		Url: "https://" + host + "/nfc/" + held.ticket() + "/" + target, TargetId: target,
		Disk: new(awaited.capacity > 0), DatastoreKey: awaited.file.ds.Self.Value, SslThumbprint: soap.ThumbprintSHA1(l.cert),
		SslCertificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: l.cert.Raw})),
	}
	held.files = append(held.files, awaited)
}

func (held *lease) ticket() string {
	return strings.Trim(strings.TrimPrefix(held.Self.Value, "session"), "[]")
}

func (l *Lab) leaseTarget(ticket, target string) (*lease, *leaseFile) {
	for _, held := range state[leaseBook](l).open {
		for _, awaited := range held.files {
			if held.ticket() == ticket && awaited.url.TargetId == target {
				return held, awaited
			}
		}
	}
	return nil, nil
}

func (l *Lab) renewLease(held *lease) {
	held.renewals++
	renewal := held.renewals
	l.after(held.timeout, func() {
		if held.renewals == renewal {
			l.failLease(held, leaseTimedOut())
		}
	})
}

func (l *Lab) closeLease(held *lease) (wasOpen bool) {
	book := state[leaseBook](l)
	i := slices.Index(book.open, held)
	if i >= 0 {
		book.open = slices.Delete(book.open, i, i+1)
	}
	return i >= 0
}

// failLease removes what the import had made.
func (l *Lab) failLease(held *lease, cause fault) {
	if !l.closeLease(held) {
		return
	}
	held.State, held.Error = types.HttpNfcLeaseStateError, new(localize(cause))
	for _, awaited := range held.files {
		if awaited.capacity == 0 {
			_ = os.Remove(awaited.file.local()) // it may never have arrived
		}
	}
	if len(held.entities) > 0 && l.objects[held.entities[0]] != nil {
		if _, f := l.do(&types.Destroy_Task{This: held.entities[0]}); f != nil {
			l.violate("the lab cannot undo an import: %v", asError(f))
		}
	}
}

func completeLease(c *call, held *lease, _ *types.HttpNfcLeaseComplete) (any, fault) {
	if held.State != types.HttpNfcLeaseStateReady {
		return nil, &types.InvalidState{}
	}
	for _, awaited := range held.files {
		if awaited.received == nil {
			c.violate("an import was completed without %s", awaited.url.ImportKey)
		}
	}
	c.closeLease(held)
	held.State = types.HttpNfcLeaseStateDone
	return nil, nil
}

func leaseManifest(_ *call, held *lease, _ *types.HttpNfcLeaseGetManifest) (any, fault) {
	var entries []types.HttpNfcLeaseManifestEntry
	for _, awaited := range held.files {
		if got := awaited.received; got != nil {
			entries = append(entries, types.HttpNfcLeaseManifestEntry{
				Key: awaited.url.Key, Checksum: got.SHA256, ChecksumType: "sha256", Size: got.Size, Disk: awaited.capacity > 0, Capacity: awaited.capacity,
			})
		}
	}
	return entries, nil
}

// blockedByLease refuses to change what an import has yet to finish.
func (l *Lab) blockedByLease(obj ref) fault {
	for _, held := range state[leaseBook](l).open {
		if slices.Contains(held.entities, obj) {
			return because(&types.MethodDisabled{}, "The method is disabled while an import holds the object.")
		}
	}
	return nil
}
