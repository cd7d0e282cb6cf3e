// Package recording fills a lab from a folder in the layout of `govc object.save`.
//
// Read decodes the folder. Populate first makes up the objects that are named and not recorded. It then builds each
// object with the lab's own functions, under its recorded reference, and lays the recorded properties over it. Of a
// two-way relation only one side is trusted, so the result is consistent however much of the recording is missing.
package recording

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/vim"
)

// Recording is what a folder holds. It fills one lab, which takes over its data.
type Recording struct {
	dir     string
	content types.ServiceContent
	objects map[vim.Ref]mo.Reference
	order   []mo.Reference // as in the folder, and then as made up
	notes   notes
	lab     *kernel.Lab
}

func (r *Recording) add(obj mo.Reference) {
	r.objects[obj.Reference()] = obj
	r.order = append(r.order, obj)
}

// all returns the recorded objects that are a T, or derive from it.
func all[T any](r *Recording) []*T {
	var found []*T
	for _, obj := range r.order {
		if part := vim.Part[T](obj); part != nil {
			found = append(found, part)
		}
	}
	return found
}

// find returns the recorded object that ref names if it is a T or derives from it, or nil.
func find[T any](r *Recording, ref *vim.Ref) *T {
	if ref == nil {
		return nil
	}
	return vim.Part[T](r.objects[*ref])
}

// Mode returns the kind of server. What was asked for, if anything, decides between a licensed and a free host.
func (r *Recording) Mode(asked kernel.Mode) (kernel.Mode, error) {
	isHost := r.content.About.ApiType == "HostAgent"
	switch {
	case !isHost && cmp.Or(asked, kernel.VCenter) != kernel.VCenter:
		return "", fmt.Errorf("%s is of a vCenter, which cannot serve in mode %s: give no mode", r.dir, asked)
	case !isHost:
		return kernel.VCenter, nil
	case asked == kernel.VCenter:
		return "", fmt.Errorf("%s is of a lone host, which cannot serve as a vCenter: give no mode", r.dir)
	case asked != "":
		return asked, nil
	}
	var licences []types.LicenseManagerLicenseInfo
	for _, manager := range all[mo.LicenseManager](r) {
		licences = manager.Licenses
	}
	if len(licences) == 0 {
		r.notes.add("assumed a paid licence, as none is recorded (give -mode free for the free one)", "")
	}
	if slices.ContainsFunc(licences, func(licence types.LicenseManagerLicenseInfo) bool {
		return licence.EditionKey == "esxBasic" || strings.HasPrefix(licence.EditionKey, "esx.hypervisor")
	}) {
		return kernel.Free, nil
	}
	return kernel.ESXi, nil
}

// inferService stands in for the service instance, which govc leaves out when it saves a part of the inventory.
func (r *Recording) inferService() {
	r.notes.add("made up the server's description, as no ServiceInstance is recorded", "")
	r.content = types.ServiceContent{RootFolder: vim.Ref{Type: "Folder", Value: "group-d1"}}
	for _, obj := range r.order {
		for _, ref := range append(mo.References(obj, true), obj.Reference()) {
			if ref.Value == "ha-host" || ref.Value == "ha-datacenter" {
				r.content.About.ApiType, r.content.RootFolder.Value = "HostAgent", "ha-folder-root"
			}
		}
	}
	for _, host := range all[mo.HostSystem](r) {
		if host.Config != nil && host.Config.Product.Version > r.content.About.Version {
			product := host.Config.Product
			r.content.About.Version, r.content.About.ApiVersion = product.Version, product.ApiVersion
		}
	}
}

// Identify gives a lab that is not yet open the recorded server's version.
func (r *Recording) Identify(l *kernel.Lab) {
	about := r.content.About
	vim.Overlay(&l.Version, &kernel.Version{
		Product: about.Version, API: about.ApiVersion, Build: about.Build, License: about.LicenseProductVersion,
	})
	l.Original = &r.content
}

// Populate adds the recorded inventory to a lab.
func (r *Recording) Populate(l *kernel.Lab) (err error) {
	defer func() {
		// The data is anyone's, and the lab's functions take their own invariants for granted.
		if p := recover(); p != nil {
			err = r.damaged(fmt.Errorf("its objects contradict each other (%v)", p))
		}
	}()
	r.lab = l
	l.Serial = max(l.Serial, r.highestNumber())
	r.complete()
	if hosts := len(all[mo.HostSystem](r)); !l.IsVCenter() && hosts > 1 {
		return r.damaged(fmt.Errorf("it is of a lone host, but names %d hosts", hosts))
	}
	r.addTree()
	r.addComputeResources()
	r.addPools()
	for _, step := range []func() error{r.addNetworks, r.addDatastores, r.addVMs, r.addCustomizationSpecs} {
		if err := step(); err != nil {
			return err
		}
	}
	r.addCustomFields()
	l.Reserve()
	return nil
}

var trailingNumber = regexp.MustCompile(`^[A-Za-z-]*(\d{1,8})$`)

// highestNumber is where the lab's own references and keys may start.
func (r *Recording) highestNumber() (highest int) {
	for _, obj := range r.order {
		for _, ref := range append(mo.References(obj, true), obj.Reference()) {
			if match := trailingNumber.FindStringSubmatch(ref.Value); match != nil {
				n, _ := strconv.Atoi(match[1])
				highest = max(highest, n)
			}
		}
	}
	for _, manager := range all[mo.CustomFieldsManager](r) {
		for _, field := range manager.Field {
			highest = max(highest, int(field.Key))
		}
	}
	return highest
}

// Notes says what was skipped, and what was made up.
func (r *Recording) Notes() []string { return r.notes.lines() }

func (r *Recording) damaged(cause error) error {
	return fmt.Errorf("the recording %s is damaged: %w. Record the server again", r.dir, cause)
}
