// Command ova prints a tiny cloud image, for the examples to import into the lab.
package main

import (
	"fmt"

	"plumb.vmware/tests/pack"
)

func main() { fmt.Print(pack.OVA(pack.CloudImage())) }
