// Package lab is a strict simulated vCenter or ESXi host for tests.
//
// It takes its stock data from govmomi's simulator, and answers every method with a rule of its own. This package
// is what tests use; the rules are in the packages below it, by subject. docs/lab.md shows how to add one.
package lab

import (
	"plumb.vmware/internal/lab/esxcli"
	"plumb.vmware/internal/lab/event"
	"plumb.vmware/internal/lab/filemanager"
	"plumb.vmware/internal/lab/fixture"
	"plumb.vmware/internal/lab/hostd"
	"plumb.vmware/internal/lab/inventory"
	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/ovfimport"
	"plumb.vmware/internal/lab/permission"
	"plumb.vmware/internal/lab/resourcepool"
	"plumb.vmware/internal/lab/snapshot"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/storagedrs"
	"plumb.vmware/internal/lab/vapp"
	"plumb.vmware/internal/lab/vimcmd"
	"plumb.vmware/internal/lab/vm"
	"plumb.vmware/internal/lab/vmkfstools"
)

// Mode is a kind of server.
type Mode = kernel.Mode

// The kinds of server.
const (
	VCenter = kernel.VCenter
	ESXi    = kernel.ESXi
	Free    = kernel.Free
)

// Options describe a lab. The zero value is a small, quick vCenter.
type Options = kernel.Options

// Lab is one running server.
type Lab struct{ kernel *kernel.Lab }

// Start builds the inventory and listens on a free loopback port.
func Start(opts Options) (*Lab, error) {
	l, err := kernel.New(opts)
	if err != nil {
		return nil, err
	}
	install(l)
	if err := l.Open(fixture.Populate, permission.AddDirectory, permission.AddRoles, hostd.Start); err != nil {
		l.Close()
		return nil, err
	}
	return &Lab{kernel: l}, nil
}

// install adds the rules of every subject. A subject imports only those before it.
func install(l *kernel.Lab) {
	storage.Install(l)
	event.Install(l)
	networking.Install(l)
	inventory.Install(l)
	permission.Install(l)
	filemanager.Install(l)
	vm.Install(l)
	snapshot.Install(l)
	resourcepool.Install(l)
	vapp.Install(l)
	ovfimport.Install(l)
	storagedrs.Install(l)
	esxcli.Install(l)
	vimcmd.Install(l)
	vmkfstools.Install(l)
}
