package recording

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

// recorded is an object's file, and ref is Type:value.
func recorded(ref string, properties ...string) string {
	kind, value, _ := strings.Cut(ref, ":")
	return `<ObjectContent xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">` +
		fmt.Sprintf(`<obj type=%q>%s</obj>%s</ObjectContent>`, kind, value, strings.Join(properties, ""))
}

func property(name, kind, value string) string {
	return fmt.Sprintf(`<propSet><name>%s</name><val xsi:type=%q>%s</val></propSet>`, name, kind, value)
}

func named(name string) string { return property("name", "xsd:string", name) }

func link(name, ref string) string {
	kind, value, _ := strings.Cut(ref, ":")
	return fmt.Sprintf(`<propSet><name>%s</name><val xsi:type="ManagedObjectReference" type=%q>%s</val></propSet>`,
		name, kind, value)
}

func service(apiType, root string) string {
	return recorded("ServiceInstance:ServiceInstance", property("content", "ServiceContent", fmt.Sprintf(
		`<rootFolder type="Folder">%s</rootFolder><about><version>6.7.0</version><apiType>%s</apiType>`+
			`<apiVersion>6.7.3</apiVersion></about>`, root, apiType)))
}

// machine is a VM that is off, with a SCSI controller. More is the rest of its config, such as its settings.
func machine(id, name, host, devices, more string, properties ...string) string {
	config := fmt.Sprintf(`<name>%[1]s</name><version>vmx-13</version><guestId>centos7_64Guest</guestId>
		<files><vmPathName>[local] %[1]s/%[1]s.vmx</vmPathName></files>
		<hardware><numCPU>2</numCPU><memoryMB>2048</memoryMB>
		<device xsi:type="VirtualPCIController"><key>100</key></device>
		<device xsi:type="VirtualIDEController"><key>200</key></device>
		<device xsi:type="ParaVirtualSCSIController"><key>1000</key><controllerKey>100</controllerKey>
		<sharedBus>noSharing</sharedBus></device>%s</hardware>%s`, name, devices, more)
	return recorded("VirtualMachine:"+id, append([]string{
		named(name), property("config", "VirtualMachineConfigInfo", config),
		property("runtime", "VirtualMachineRuntimeInfo",
			`<host type="HostSystem">`+host+`</host><powerState>poweredOff</powerState>`),
	}, properties...)...)
}

func disk(unit int, backing, file string) string {
	return fmt.Sprintf(`<device xsi:type="VirtualDisk"><key>%d</key><backing xsi:type="VirtualDisk%sBackingInfo">
		<fileName>%s</fileName><diskMode>persistent</diskMode></backing><controllerKey>1000</controllerKey>
		<unitNumber>%d</unitNumber><capacityInKB>1048576</capacityInKB></device>`, 2000+unit, backing, file, unit)
}

func folderOf(t *testing.T, objects ...string) string {
	dir := t.TempDir()
	for i, text := range objects {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%04d-Object-x.xml", i)), []byte(text), 0o600))
	}
	return dir
}

func TestARecordingOfOneVMIsEnough(t *testing.T) {
	t.Parallel()
	const card = `<device xsi:type="VirtualVmxnet3"><key>4000</key><controllerKey>100</controllerKey>
		<backing xsi:type="VirtualEthernetCardNetworkBackingInfo"><deviceName>dmz</deviceName>
		<network type="Network">network-9</network></backing><unitNumber>7</unitNumber>
		<addressType>generated</addressType></device>`
	for mode, host := range map[lab.Mode]string{lab.VCenter: "host-7", lab.ESXi: "ha-host", lab.Free: "ha-host"} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			dir := folderOf(t, machine("12", "db", host, disk(0, "FlatVer2", "[local] db/db.vmdk")+card, "",
				link("parent", "Folder:group-v90"), link("resourcePool", "ResourcePool:resgroup-91")))
			r := rig.New(t, lab.Options{Load: dir, Mode: mode})
			notes := strings.Join(r.Lab.Notes(), "\n")
			for _, madeUp := range []string{"HostSystem " + host, "Network dmz", "Datastore local", "group-v90"} {
				assert.Contains(t, notes, madeUp)
			}
			checkSpecs(r)
			checkStandardNetworks(r)
			checkVMWrites(r)
			checkNetworkWrites(r)
			require.False(t, r.HasVM("db"))
		})
	}
}

func TestTheKindAndVersionComeFromTheRecording(t *testing.T) {
	t.Parallel()
	licence := func(edition string) string {
		return recorded("LicenseManager:ha-license-manager", property("licenses", "ArrayOfLicenseManagerLicenseInfo",
			"<LicenseManagerLicenseInfo><editionKey>"+edition+"</editionKey></LicenseManagerLicenseInfo>"))
	}
	host, root := service("HostAgent", "ha-folder-root"), recorded("Folder:ha-folder-root")
	for mode, dir := range map[lab.Mode]string{
		lab.VCenter: folderOf(t, service("VirtualCenter", "group-d7"), recorded("Folder:group-d7")),
		lab.ESXi:    folderOf(t, host, root, licence("esx.enterprisePlus.cpuPackage")),
		lab.Free:    folderOf(t, host, root, licence("esxBasic")),
	} {
		r := rig.New(t, lab.Options{Load: dir})
		assert.Equal(t, mode, r.Mode)
		assert.Equal(t, "6.7.3", r.Admin.ServiceContent.About.ApiVersion)
		assert.Equal(t, mode != lab.VCenter, r.Env["VMWARE_SSH_PORT"] != "")
		assert.Empty(t, r.Must("esxi_guest_info", `{}`).Get("guests"))
	}
}

func TestWhatIsUnknownIsSkippedAndNamed(t *testing.T) {
	t.Parallel()
	devices := `<device xsi:type="VirtualQuantumCard"><key>31000</key></device>` +
		disk(0, "RawDiskMappingVer1", "[local] db/lun.vmdk") + disk(1, "Future", "[local] db/future.vmdk")
	dir := folderOf(t, service("VirtualCenter", "group-d1"), recorded("Teleporter:teleporter-1", named("t")),
		machine("vm-12", "db", "host-7", devices, "<mood>good</mood>", property("aura", "xsd:string", "blue")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pom.xml"), []byte("<project/>"), 0o600))
	r := rig.New(t, lab.Options{Load: dir})
	notes := strings.Join(r.Lab.Notes(), "\n")
	for _, skipped := range []string{"Teleporter", "QuantumCard", "VirtualMachine.aura", "FutureBacking", "pom.xml"} {
		assert.Contains(t, notes, skipped)
	}
	checkSpecs(r)
	r.Converge("esxi_guest", `{name: db, state: poweredon, hardware: {num_cpus: 4}}`)
	disks := rig.Devices[*types.VirtualDisk](r.VM("db"))
	require.Len(t, disks, 1)
	assert.IsType(t, &types.VirtualDiskRawDiskMappingVer1BackingInfo{}, disks[0].Backing)
}

func TestDatastoresOfOneNameStayApart(t *testing.T) {
	t.Parallel()
	objects := []string{service("VirtualCenter", "group-d1")}
	for _, n := range []string{"1", "2"} {
		objects = append(objects,
			recorded("Datacenter:datacenter-"+n, named("DC"+n),
				link("hostFolder", "Folder:group-h"+n), link("datastoreFolder", "Folder:group-s"+n)),
			recorded("ComputeResource:domain-s"+n, named("esx"+n), link("parent", "Folder:group-h"+n)),
			recorded("HostSystem:host-"+n, named("esx"+n), link("parent", "ComputeResource:domain-s"+n)),
			recorded("Datastore:datastore-"+n, named("local"), link("parent", "Folder:group-s"+n)),
			machine("vm-"+n, "db"+n, "host-"+n, disk(0, "FlatVer2", "[local] db"+n+"/db.vmdk"), ""))
	}
	r := rig.New(t, lab.Options{Load: folderOf(t, objects...)})
	assert.Contains(t, strings.Join(r.Lab.Notes(), "\n"), "local (datastore-2)")
	assert.Equal(t, "[local] db1/db.vmdk", r.VM("db1").Disks()[0].File)
	assert.Equal(t, "[local (datastore-2)] db2/db.vmdk", r.VM("db2").Disks()[0].File)
	checkSpecs(r)
}

func TestParentsThatFormACycleAreCutApart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, lab.Options{Load: folderOf(t,
		recorded("Folder:group-v1", named("a"), link("parent", "Folder:group-v2")),
		recorded("Folder:group-v2", named("b"), link("parent", "Folder:group-v1")),
		recorded("ResourcePool:resgroup-3", named("c"), link("parent", "ResourcePool:resgroup-3")))})
	assert.NotNil(t, rig.Named[mo.Folder](r, "a"))
	assert.NotNil(t, rig.Named[mo.Folder](r, "b"))
	assert.NotNil(t, rig.Named[mo.ResourcePool](r, "c"))
}

func TestADamagedOrForeignFolderIsRefused(t *testing.T) {
	t.Parallel()
	vcenter, vm := service("VirtualCenter", "group-d1"), machine("vm-1", "db", "host-7", "", "")
	whole, above := folderOf(t, vcenter, vm), t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(above, "site"), os.DirFS(whole)))
	with := func(object string) lab.Options { return lab.Options{Load: folderOf(t, vcenter, object)} }
	cases := map[string]lab.Options{
		"no such file":                 {Load: filepath.Join(whole, "missing")},
		"unpack an archive first":      {Load: filepath.Join(whole, "0000-Object-x.xml")},
		"is not a recording: it holds": {Load: t.TempDir()},
		"holds no datacenter":          {Load: folderOf(t, vcenter)},
		"Give " + above + "/site":      {Load: above},
		"cannot serve in mode free":    {Load: whole, Mode: lab.Free},
		"brings its own VMs":           {Load: whole, VMs: 3},
		"names no root folder":         {Load: folderOf(t, recorded("ServiceInstance:ServiceInstance"), vm)},
		"of a lone host, but names 2":  {Load: folderOf(t, recorded("HostSystem:ha-host"), vm)},
		"0001-Object-x.xml is cut off": with(vm[:len(vm)/2]),
		"Object-x.xml holds no object": with(""),
		"Object-x.xml: XML syntax":     with(strings.Replace(vm, "</hardware>", "", 1)),
		`"two": invalid syntax`:        with(strings.Replace(vm, "<numCPU>2", "<numCPU>two", 1)),
		"a value has the wrong type":   with(strings.Replace(vm, "VirtualIDEController", "Description", 1)),
	}
	for want, load := range cases {
		_, err := lab.Start(load)
		assert.ErrorContains(t, err, want)
	}
}

func TestAGuestKeepsItsNameAndAddress(t *testing.T) {
	t.Parallel()
	const card = `<device xsi:type="VirtualVmxnet3"><key>4000</key><controllerKey>100</controllerKey>
		<backing xsi:type="VirtualEthernetCardNetworkBackingInfo"><deviceName>VM Network</deviceName></backing>
		<connectable><startConnected>true</startConnected><connected>true</connected></connectable>
		<unitNumber>7</unitNumber><addressType>assigned</addressType>
		<macAddress>00:50:56:80:00:01</macAddress></device>`
	guest := property("guest", "GuestInfo", `<toolsRunningStatus>guestToolsRunning</toolsRunningStatus>
		<hostName>db.example.com</hostName><net><macAddress>00:50:56:80:00:01</macAddress><ipConfig><ipAddress>
		<ipAddress>192.0.2.7</ipAddress><prefixLength>24</prefixLength></ipAddress></ipConfig></net>`)
	r := rig.New(t, lab.Options{Load: folderOf(t, running(machine("vm-1", "db", "host-7", card, "", guest)))})
	r.Must("esxi_guest", `{name: db, hardware: {num_cpus: 4}, allow_power_cycling: true, wait_for_ip_address: true}`)
	assert.Equal(t, "192.0.2.7", r.VM("db").Guest.IpAddress)
	assert.Equal(t, "db.example.com", r.VM("db").Guest.HostName)
}
