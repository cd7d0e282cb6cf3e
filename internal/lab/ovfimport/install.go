// Package ovfimport reads OVF descriptors, and serves the leases through which their files arrive.
package ovfimport

import "plumb.vmware/internal/lab/kernel"

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	installLease(l)
	installNFC(l)
	installOVFManager(l)
}
