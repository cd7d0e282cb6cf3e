package pack

import "fmt"

// CloudImage describes one VM like a distribution's cloud image, with disk.vmdk as its disk of 1 GiB.
func CloudImage() string { return envelope(system("cloud")) }

// TwoTier describes a vApp of the VMs db and app, which start in that order and share the file disk.vmdk.
func TwoTier() string {
	return envelope(`<VirtualSystemCollection ovf:id="shop"><Info>A vApp</Info>
<ProductSection><Info>Settings</Info><Property ovf:key="domain" ovf:type="string" ovf:userConfigurable="true"/></ProductSection>
<StartupSection><Info>Order</Info>
<Item ovf:id="db" ovf:order="1" ovf:startDelay="0" ovf:startAction="powerOn" ovf:stopDelay="0" ovf:stopAction="powerOff"/>
<Item ovf:id="app" ovf:order="2" ovf:startDelay="0" ovf:startAction="powerOn" ovf:stopDelay="0" ovf:stopAction="powerOff"/>
</StartupSection>` + system("db") + system("app") + `</VirtualSystemCollection>`)
}

func envelope(content string) string {
	const cim = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_"
	return `<?xml version="1.0" encoding="UTF-8"?>
<Envelope xmlns="http://schemas.dmtf.org/ovf/envelope/1" xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1" xmlns:vmw="http://www.vmware.com/schema/ovf"
 xmlns:rasd="` + cim + `ResourceAllocationSettingData" xmlns:vssd="` + cim + `VirtualSystemSettingData">
<References><File ovf:href="disk.vmdk" ovf:id="file1"/></References>
<DiskSection><Info>Disks</Info>
<Disk ovf:capacity="1" ovf:capacityAllocationUnits="byte * 2^30" ovf:diskId="disk1" ovf:fileRef="file1" ovf:format="http://www.vmware.com/interfaces/specifications/vmdk.html#streamOptimized"/>
</DiskSection>
<NetworkSection><Info>Networks</Info><Network ovf:name="nat"/></NetworkSection>
` + content + "\n</Envelope>\n"
}

func system(id string) string {
	return `<VirtualSystem ovf:id="` + id + `"><Info>A VM</Info><Name>` + id + `</Name>
<OperatingSystemSection ovf:id="94" vmw:osType="ubuntu64Guest"><Info>Guest</Info></OperatingSystemSection>
<ProductSection><Info>Settings</Info>
<Property ovf:key="hostname" ovf:type="string" ovf:userConfigurable="true" ovf:value="cloud"/>
<Property ovf:key="secret" ovf:type="string" ovf:userConfigurable="true" ovf:password="true"/>
<Property ovf:key="debug" ovf:type="boolean" ovf:userConfigurable="true" ovf:value="False"/>
<Property ovf:key="release" ovf:type="string" ovf:value="1"/>
</ProductSection>
<VirtualHardwareSection ovf:transport="com.vmware.guestInfo"><Info>Hardware</Info>
<System><vssd:ElementName>Family</vssd:ElementName><vssd:InstanceID>0</vssd:InstanceID><vssd:VirtualSystemType>vmx-10</vssd:VirtualSystemType></System>
` + Item("AllocationUnits", "hertz * 10^6", "ElementName", "CPU", "InstanceID", "1", "ResourceType", "3",
		"VirtualQuantity", "1") +
		Item("AllocationUnits", "MegaBytes", "ElementName", "Memory", "InstanceID", "2", "ResourceType", "4",
			"VirtualQuantity", "512") +
		Item("Address", "0", "ElementName", "SCSI", "InstanceID", "3", "ResourceSubType", "VirtualSCSI", "ResourceType",
			"6") +
		Item("AddressOnParent", "0", "ElementName", "Disk", "HostResource", "ovf:/disk/disk1", "InstanceID", "4",
			"Parent", "3", "ResourceType", "17") +
		Item("AutomaticAllocation", "true", "Connection", "nat", "ElementName", "NIC", "InstanceID", "5",
			"ResourceSubType", "VmxNet3", "ResourceType", "10") +
		"</VirtualHardwareSection>\n</VirtualSystem>"
}

// Item describes a piece of hardware by the names and values of its elements.
func Item(elements ...string) string {
	item := "<Item>"
	for i := 0; i < len(elements); i += 2 {
		item += fmt.Sprintf("<rasd:%[1]s>%[2]s</rasd:%[1]s>", elements[i], elements[i+1])
	}
	return item + "</Item>\n"
}
