package vmxspec

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"plumb.vmware/internal/vmx"
)

var (
	// identityKey matches what belongs to one VM, to its last run, or to its directory.
	identityKey = regexp.MustCompile(`^(uuid\.(bios|location|action)|vc\.uuid|vmci0\.id|vm\.genid.*|viv\.moid|` +
		`nvme\d\.subnqnuuid|scsi\d\.saswwid|` +
		`ethernet\d\.(generatedaddress.*|address|checkmacaddress|externalid|dvs\.(portid|connectionid))|` +
		`sched\.swap\.derivedname|extendedconfigfile|migrate\.hostlog.*|checkpoint\.vmstate.*|` +
		`vmxstats\.filename|workingdir|suspend\.directory|log\.filename|templatevm|.*\.redo|plumb\..*|` +
		`guestinfo\.(vmtools\..*|appinfo|vmware\.components\..*|ip|driver\..*|toolsinstallerrcode|` +
		`detailed\.data|gc\.status))$`)
	addressTypeKey = regexp.MustCompile(`^ethernet\d\.addresstype$`)
	fileKey        = regexp.MustCompile(`^((?:scsi|sata|nvme|ide)\d+:\d+|(?:floppy|serial|parallel)\d+)\.filename$`)
)

// Blank returns a VM with no devices, of a hardware version such as vmx-19.
func Blank(version string) (*vmx.Document, error) {
	entries := []entry{
		{".encoding", "UTF-8"}, {"config.version", "8"},
		{"virtualHW.version", strings.TrimLeft(strings.TrimPrefix(version, "vmx-"), "0")},
		{"guestOS", "other"}, {"floppy0.present", "FALSE"}, {"svga.present", "TRUE"},
		{"vmci0.present", "TRUE"}, {"hpet0.present", "TRUE"}, {"pciBridge0.present", "TRUE"},
	}
	// Without these bridges no PCIe device finds a slot.
	for n := 4; n <= 7; n++ {
		bridge := fmt.Sprint("pciBridge", n)
		entries = append(entries, entry{bridge + ".present", "TRUE"},
			entry{bridge + ".virtualDev", "pcieRootPort"}, entry{bridge + ".functions", "8"})
	}
	doc := &vmx.Document{}
	return doc, setAll(doc, entries)
}

// MakeCopy turns the document of a VM in a directory into that of a new VM, with no identity and no disks.
// The other keys of each disk stay, for when its copy is attached.
// So do the PCI slots, by which guests name their NICs.
func MakeCopy(doc *vmx.Document, sourceDir string) error {
	if doc.Get("encryption.keySafe") != "" {
		return errors.New("the source is encrypted, and copying it needs vCenter")
	}
	doc.DeleteFunc(identityKey.MatchString)
	var entries []entry
	for _, key := range doc.Keys() {
		lower, file := strings.ToLower(key), doc.Get(key)
		slot := strings.TrimSuffix(lower, ".filename")
		isImage := strings.EqualFold(doc.Get(slot+".deviceType"), "cdrom-image") ||
			strings.HasPrefix(slot, "floppy") && doc.Get(slot+".fileType") == "file"
		switch {
		case addressTypeKey.MatchString(lower):
			entries = append(entries, entry{key, "generated"})
		case !fileKey.MatchString(lower):
		case strings.HasSuffix(strings.ToLower(file), ".vmdk"):
			doc.Delete(key)
			doc.Delete(slot + ".present")
		case isImage && file != "" && file != noMedium && !path.IsAbs(file):
			entries = append(entries, entry{key, path.Join(sourceDir, file)})
		case !isImage && path.Dir(file) == sourceDir:
			// Two VMs must not write to one port's file.
			entries = append(entries, entry{key, path.Base(file)})
		}
	}
	return setAll(doc, entries)
}

func setAll(doc *vmx.Document, entries []entry) error {
	for _, next := range entries {
		if err := doc.Set(next.key, next.value); err != nil {
			return err
		}
	}
	return nil
}
