package shell

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

type task = map[string]any

// dice makes tasks. Some contradict the VM, and both writers must then refuse them alike.
type dice struct{ *rand.Rand }

func (d dice) pick(values ...any) any { return values[d.IntN(len(values))] }

// some gives each option one of its values, once in so many times.
func (d dice) some(into task, oneIn int, options ...[]any) task {
	for _, option := range options {
		if d.IntN(oneIn) == 0 {
			into[option[0].(string)] = d.pick(option[1:]...)
		}
	}
	return into
}

func flag(name string) []any { return []any{name, true, false} }

func (d dice) hardware() task {
	hardware := d.some(task{}, 6,
		[]any{"num_cpus", 2, 4, 8}, []any{"memory_mb", 512, 2048}, []any{"num_cpu_cores_per_socket", 1, 2},
		flag("hotadd_cpu"), flag("hotremove_cpu"), flag("hotadd_memory"), flag("nested_virt"), flag("vpmc_enabled"),
		flag("iommu"),
		[]any{"cpu_limit", -1, 900}, []any{"cpu_reservation", 0, 100}, []any{"cpu_shares_level", "low", "high"},
		[]any{"mem_limit", -1, 4096}, []any{"mem_shares", 77}, []any{"max_connections", 1, 5},
		[]any{"scsi", "lsilogic", "lsilogicsas", "paravirtual", "buslogic"}, []any{"version", "latest"})
	switch d.IntN(10) {
	case 0:
		hardware["boot_firmware"], hardware["secure_boot"] = "efi", d.pick(true, false)
	case 1:
		hardware["boot_firmware"], hardware["secure_boot"], hardware["virt_based_security"] = "efi", true, true
		hardware["nested_virt"], hardware["iommu"] = true, true
	case 2, 3:
		hardware["memory_reservation_lock"] = d.pick(true, false)
	case 4:
		hardware["mem_reservation"] = 256
	}
	return hardware
}

func (d dice) disk(round int) task {
	disk := task{
		"controller_type": d.pick("paravirtual", "paravirtual", "sata", "nvme"), "controller_number": d.pick(0, 0, 1),
		"unit_number": d.pick(0, 1),
	}
	if round > 0 && d.IntN(4) == 0 {
		disk["state"], disk["destroy"] = "absent", d.pick(true, false)
		return disk
	}
	disk["size_gb"] = 8 + round
	if round == 0 {
		d.some(disk, 2, []any{"type", "thin", "thick", "eagerzeroedthick"}, []any{"datastore", "Fast SSD 1"})
	} else if d.IntN(5) == 0 && disk["controller_type"] == "paravirtual" {
		disk["type"], disk["sharing"], disk["bus_sharing"] = "eagerzeroedthick", d.pick(true, false),
			d.pick("noSharing", "physicalSharing", "virtualSharing")
	}
	return d.some(disk, 5, []any{"disk_mode", "persistent", "independent_persistent", "independent_nonpersistent"},
		[]any{"iolimit", task{"limit": 500}, task{"limit": -1}},
		[]any{"shares", task{"level": "high"}, task{"level": "custom", "level_value": 7}})
}

func (d dice) nic() task {
	slot := d.IntN(3)
	if d.IntN(6) == 0 {
		return task{"slot": slot, "state": "absent"}
	}
	return d.some(task{"slot": slot, "name": "VM Network"}, 3,
		[]any{"device_type", "vmxnet3", "e1000", "e1000e", "pcnet32", "vmxnet2"},
		[]any{"mac", fmt.Sprint("00:50:56:00:00:0", slot), fmt.Sprint("02:00:00:00:00:0", slot)},
		flag("start_connected"), flag("wake_on_lan"), flag("allow_guest_control"))
}

func (d dice) cdrom() task {
	drive := task{
		"controller_type": d.pick("ide", "sata"), "controller_number": 1, "unit_number": 1,
		"type": d.pick("none", "client", "iso"),
	}
	if drive["type"] == "iso" {
		drive["iso_path"] = "[nfs1] a b.iso"
	} else if d.IntN(4) == 0 {
		drive["state"] = "absent"
		delete(drive, "type")
	}
	return drive
}

func (d dice) task(round int) task {
	t := task{"name": "vm", "allow_power_cycling": true}
	if round == 0 && d.IntN(2) == 0 {
		t["template"] = "golden"
	} else if round == 0 || d.IntN(6) == 0 {
		t["datastore"], t["guest_id"] = "datastore1",
			d.pick("debian12_64Guest", "windows2019srv_64Guest", "otherLinux64Guest", "freebsd13_64Guest")
	}
	d.some(t, 2, []any{"hardware", d.hardware()}, []any{"disk", []any{d.disk(round)}},
		[]any{"networks", []any{d.nic()}})
	return d.some(t, 5, []any{"cdrom", []any{d.cdrom()}}, []any{"annotation", "", "a \"b\"\n|c"},
		[]any{"state", "poweredon", "poweredoff"},
		[]any{"advanced_settings", task{"guestinfo.a": "1"}, task{"guestinfo.A": ""}, task{"svga.vramSize.x": "é|"}},
		[]any{"boot_order", "disk", "cdrom,disk", "network,disk"}, []any{"resource_pool", "p"},
		[]any{"autostart", task{"order": 1, "stop_action": "guestShutdown"}, task{"enabled": false}},
		[]any{"permissions", []any{task{"principal": "ops", "role": "ReadOnly"}}})
}

// chosenByHost matches identities, reports, and the built-in devices that a host shows among the settings.
var chosenByHost = regexp.MustCompile(`(?i)uuid|ChangeVersion|Modified|CreateDate|LocationId|ContentId|DiskObjectId|` +
	`VmxConfigChecksum|DatastoreUrl|` +
	`vm\.createDate|vmci0\.id|derivedName|DeviceInfo|VMCIDevice\]\.Id|Connectable\.Status|(svga|hpet0)\.present|` +
	`ethernet\d\.features|guestinfo\.appInfo`)

// flatten lists the values that are set, by paths that do not depend on the order of devices or settings.
func flatten(into map[string]string, path string, value reflect.Value) {
	switch {
	case !value.IsValid() || value.IsZero() || chosenByHost.MatchString(path):
	case value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface:
		flatten(into, path, value.Elem())
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			label, item := strconv.Itoa(i), value.Index(i)
			if item.Kind() == reflect.Interface {
				label += " " + item.Elem().Elem().Type().Name()
				if key := item.Elem().Elem().FieldByName("Key"); key.IsValid() {
					label = fmt.Sprint(key, " ", item.Elem().Elem().Type().Name())
				}
				into[path+"["+label+"]"] = ""
			} else if item.Kind() == reflect.Int32 {
				label = fmt.Sprint(item)
			}
			flatten(into, path+"["+label+"]", item)
		}
	case value.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(value.Type()) {
			generated := field.Name == "MacAddress" && value.FieldByName("AddressType").String() != "manual"
			if field.IsExported() && !field.Anonymous && !generated {
				flatten(into, path+"."+field.Name, value.FieldByIndex(field.Index))
			}
		}
	default:
		into[path] = fmt.Sprint(value)
	}
}

func portrait(r *rig.Rig, name string) []string {
	vm, values := r.VM(name), map[string]string{}
	flatten(values, "", reflect.ValueOf(vm.Config))
	lines := []string{
		fmt.Sprint("power ", vm.Runtime.PowerState), fmt.Sprint("pool ", *vm.ResourcePool == rootPool),
		fmt.Sprint("permissions ", len(vm.Permission)),
	}
	for path, value := range values {
		if !chosenByHost.MatchString(path) {
			lines = append(lines, path+" = "+value)
		}
	}
	for _, file := range files(r) {
		lines = append(lines, "file "+file)
	}
	slices.Sort(lines)
	return lines
}

func requireAlike(t testing.TB, want, got []string) {
	t.Helper()
	lacking := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
	}
	require.Equal(t, lacking(want, got), lacking(got, want))
}

// PLUMB_SEEDS raises the number of cases.
func TestEitherWriterLeavesTheSameVM(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("PLUMB_SEEDS"))
	for seed := range max(seeds, rig.Sample(4, 20)) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			free, licensed := freeHost(t), rig.New(t, lab.Options{Mode: lab.ESXi})
			for _, r := range []*rig.Rig{free, licensed} {
				r.Lab.SetGuest("", lab.Guest{Delay: 1})
				r.Must(poolModule, anyWrite())
				sh(r, "echo image > '/vmfs/volumes/nfs1/a b.iso'")
			}
			d := dice{rand.New(rand.NewPCG(uint64(seed), 0))}
			for round, made := 0, 0; round < 8 && made < 4; round++ {
				args := d.task(made)
				t.Log(args)
				want, got := licensed.Run(guestModule, args), free.Run(guestModule, args)
				require.Equal(t, want.Failed, got.Failed, "API: %s\nSSH: %s", want.Msg, got.Msg)
				if got.Failed {
					require.Empty(t, got.Writes(), got.Msg)
					continue
				}
				made++
				requireAlike(t, portrait(licensed, "vm"), portrait(free, "vm"))
				free.Unchanged(guestModule, args)
			}
			require.True(t, free.HasVM("vm"))
		})
	}
}
