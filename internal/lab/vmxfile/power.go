package vmxfile

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

const firstRootPort, lastRootPort = 4, 7

var staticRange = regexp.MustCompile(`(?i)^00:50:56:[0-3]`)

// New starts the file of a VM that the host creates itself.
func New(nvram string) *Dictionary {
	d := &Dictionary{}
	d.Set(".encoding", "UTF-8")
	d.Set("nvram", nvram)
	d.Set("pciBridge0.present", "TRUE")
	for n := firstRootPort; n <= lastRootPort; n++ {
		bridge := fmt.Sprint("pciBridge", n)
		d.Set(bridge+".present", "TRUE")
		d.Set(bridge+".virtualDev", "pcieRootPort")
		d.Set(bridge+".functions", "8")
	}
	return d
}

// Obstacle names what keeps a valid file from powering on, or is empty.
func Obstacle(d *Dictionary, devices []types.BaseVirtualDevice) string {
	slots := expressSlots(d)
	for _, device := range devices {
		name := deviceName(device, devices)
		switch device.(type) {
		case *types.VirtualVmxnet3, *types.VirtualE1000e, *types.ParaVirtualSCSIController,
			*types.VirtualLsiLogicSASController, *types.VirtualNVMEController:
			if slots--; slots < 0 {
				return "No PCIe slot available for " + strings.NewReplacer("eth", "Eth", "scsi", "SCSI").Replace(name)
			}
		}
		if nic, ok := device.(types.BaseVirtualEthernetCard); ok &&
			nic.GetVirtualEthernetCard().AddressType == "manual" {
			mac := nic.GetVirtualEthernetCard().MacAddress
			if _, err := net.ParseMAC(mac); err != nil ||
				!staticRange.MatchString(mac) && !d.Is(name+".checkMACAddress", "false") {
				return fmt.Sprintf("'%s' is not an allowed static Ethernet address for %s", mac, name)
			}
		}
	}
	return ""
}

func expressSlots(d *Dictionary) (slots int) {
	for n := firstRootPort; n <= lastRootPort; n++ {
		if bridge := fmt.Sprint("pciBridge", n); d.Is(bridge+".present", "true") &&
			d.Is(bridge+".virtualDev", "pcieRootPort") {
			functions, _ := strconv.Atoi(d.Get(bridge + ".functions"))
			slots += max(functions, 1)
		}
	}
	return slots
}
