package main

import "fmt"

func init() { add("cost", benchCost) }

// benchCost measures what one unchanged object costs.
func benchCost(b *bench) error {
	s, err := b.lab("-vms", "10000")
	if err != nil {
		return err
	}
	used, err := b.unchanged(s, "esxi_guest", with(stockSizes, options{"name": stockName(5000)}))
	if err != nil {
		return err
	}
	b.requests("an unchanged VM among 10,000, by name", used, 10)
	b.memory("the same", used, 60)
	b.stopServers()

	s, err = b.lab("-hosts", "32")
	if err != nil {
		return err
	}
	disk, card := options{"size_gb": 1, "type": "thin"}, options{"name": "VM Network"}
	for _, object := range []struct {
		work, module string
		args         options
		most         int
	}{
		{"an unchanged VM with four disks and four NICs", "esxi_guest", options{
			"name": "wide", "guest_id": "ubuntu64Guest", "datastore": "datastore1",
			"disk": []options{disk, disk, disk, disk}, "networks": []options{card, card, card, card},
		}, 10},
		{
			"an unchanged port group on 32 hosts", "vsphere_portgroup",
			options{"portgroup_name": "web", "switch_name": "vSwitch0", "cluster_name": "DC0_C0", "vlan_id": 10}, 0,
		},
		{
			"an unchanged vApp of two VMs", "vsphere_vapp", options{"name": "shop", "template": "golden-app",
				"datastore": "datastore1", "description": "a shop"}, 0,
		},
	} {
		if _, err := b.module(s, object.module, object.args); err != nil {
			return err
		}
		used, err = b.unchanged(s, object.module, object.args)
		if err != nil {
			return err
		}
		if object.most == 0 {
			b.figure(object.work, fmt.Sprint(used.Requests, " requests"))
		} else {
			b.requests(object.work, used, object.most)
		}
	}
	return nil
}
