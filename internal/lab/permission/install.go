// Package permission holds users, groups, roles and permissions.
package permission

import "plumb.vmware/internal/lab/kernel"

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	installDirectory(l)
	installPermission(l)
}
