// Package vapp creates, configures, clones and powers vApps.
package vapp

import "plumb.vmware/internal/lab/kernel"

// Install adds the rules of this package to a lab.
func Install(l *kernel.Lab) {
	installVApp(l)
	installVAppClone(l)
	installVAppConfig(l)
	installVAppPower(l)
}
