package lab

import (
	"github.com/vmware/govmomi/vim25/mo"
)

// vm is a virtual machine. Config is the truth; syncVM derives the rest from it.
type vm struct {
	mo.VirtualMachine
}
