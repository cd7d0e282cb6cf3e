package appliance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/step"
)

// Envelope is a descriptor. Its sections are govmomi's, whose own envelope has no place for nested
// collections, the start order or the network items of OVF 2.
type Envelope struct {
	XMLName    xml.Name                            `xml:"Envelope"`
	Files      []ovf.File                          `xml:"References>File"`
	Disks      []ovf.VirtualDiskDesc               `xml:"DiskSection>Disk"`
	Networks   []ovf.Network                       `xml:"NetworkSection>Network"`
	Options    []ovf.DeploymentOptionConfiguration `xml:"DeploymentOptionSection>Configuration"`
	System     *content                            `xml:"VirtualSystem"`
	Collection *content                            `xml:"VirtualSystemCollection"`

	descriptor step.Descriptor
}

// content is a VirtualSystem or a VirtualSystemCollection.
type content struct {
	ID          string                     `xml:"id,attr"`
	Name        string                     `xml:"Name"`
	Annotation  string                     `xml:"AnnotationSection>Annotation"`
	Products    []ovf.ProductSection       `xml:"ProductSection"`
	OS          ovf.OperatingSystemSection `xml:"OperatingSystemSection"`
	Hardware    []hardwareSection          `xml:"VirtualHardwareSection"`
	Startup     []startup                  `xml:"StartupSection>Item"`
	Systems     []*content                 `xml:"VirtualSystem"`
	Collections []*content                 `xml:"VirtualSystemCollection"`
}

type hardwareSection struct {
	Families    string       `xml:"System>VirtualSystemType"`
	Items       []item       `xml:"Item"`
	Storage     []item       `xml:"StorageItem"`
	Ports       []item       `xml:"EthernetPortItem"`
	Config      []ovf.Config `xml:"Config"`
	ExtraConfig []ovf.Config `xml:"ExtraConfig"`
}

type item struct {
	ovf.ResourceAllocationSettingData
	EarlyID string `xml:"InstanceId"` // as the first exporters spelt it
}

type startup struct {
	ID string `xml:"id,attr"`
	Startup
}

// Startup is how a member starts and stops. Delays are in seconds.
type Startup struct {
	Order        *int32  `xml:"order,attr"`
	StartDelay   *int32  `xml:"startDelay,attr"`
	WaitForGuest *bool   `xml:"waitingForGuest,attr"`
	StartAction  *string `xml:"startAction,attr"`
	StopDelay    *int32  `xml:"stopDelay,attr"`
	StopAction   *string `xml:"stopAction,attr"`
}

// Parse reads a descriptor.
func Parse(descriptor step.Descriptor) (*Envelope, error) {
	e := &Envelope{descriptor: descriptor}
	if err := xml.NewDecoder(strings.NewReader(descriptor.Text)).Decode(e); err != nil {
		return nil, fmt.Errorf("%s is no OVF descriptor (%w). Check that the path or the URL is the image's own", descriptor.Name, err)
	}
	if e.System == nil && e.Collection == nil {
		return nil, errors.New("the descriptor describes no VM. Export the image again")
	}
	return e, nil
}

// chooseOption takes an id, or else a label.
func (e *Envelope) chooseOption(text string) (string, error) {
	var ids []string
	for _, option := range e.Options {
		ids = append(ids, option.ID)
	}
	if slices.Contains(ids, text) {
		return text, nil
	}
	i := slices.IndexFunc(e.Options, func(o ovf.DeploymentOptionConfiguration) bool {
		if text == "" {
			return core.Or(o.Default, false)
		}
		return strings.EqualFold(o.ID, text) || strings.EqualFold(strings.TrimSpace(o.Label), text)
	})
	switch {
	case text != "" && i < 0:
		return "", fmt.Errorf("deployment_option: the package has none called %q; it has %s", text, core.List(ids))
	case len(ids) == 0:
		return "", nil
	}
	return ids[max(i, 0)], nil
}

// appliesTo reads an ovf:configuration attribute, which lists deployment options.
func appliesTo(configurations *string, option string) bool {
	return text(configurations) == "" || slices.Contains(strings.Fields(*configurations), option)
}

func text(value *string) string { return strings.TrimSpace(core.Or(value, "")) }

// alternatives splits a list such as "vmx-10, vmx-13".
func alternatives(list string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
}

func (it item) id() string { return strings.TrimSpace(cmp.Or(it.InstanceID, it.EarlyID)) }

func (it item) kind() ovf.CIMResourceType { return core.Or(it.ResourceType, 0) }

func (it item) subtype() string { return append(alternatives(text(it.ResourceSubType)), "")[0] }

func (it item) resource() string { return text(&append(slices.Clip(it.HostResource), "")[0]) }

// String names the item as the descriptor does.
func (it item) String() string {
	return fmt.Sprintf("%q (%s)", cmp.Or(strings.TrimSpace(it.ElementName), text(it.Caption), it.id()), cmp.Or(it.subtype(), fmt.Sprint("resource type ", it.kind())))
}

// items returns the hardware of one deployment option, whose own items refine those of the same id.
func (h hardwareSection) items(option string) (chosen []item) {
	general := map[string]int{}
	all := slices.Concat(h.Items, h.Storage, h.Ports)
	for _, it := range all {
		if bound := text(it.Bound); !appliesTo(it.Configuration, option) || bound == "min" || bound == "max" {
			continue
		}
		id := fmt.Sprint(it.kind(), " ", it.id())
		i, seen := general[id]
		switch {
		case !seen || text(it.Configuration) == text(chosen[i].Configuration):
			general[id], chosen = len(chosen), append(chosen, it)
		case text(it.Configuration) != "":
			chosen[i] = it.over(chosen[i])
		default:
			chosen[i] = chosen[i].over(it)
		}
	}
	return chosen
}

func (it item) over(base item) item {
	it.ResourceSubType, it.Parent = cmp.Or(it.ResourceSubType, base.ResourceSubType), cmp.Or(it.Parent, base.Parent)
	it.Address, it.AddressOnParent = cmp.Or(it.Address, base.Address), cmp.Or(it.AddressOnParent, base.AddressOnParent)
	it.VirtualQuantity, it.AllocationUnits = cmp.Or(it.VirtualQuantity, base.VirtualQuantity), cmp.Or(it.AllocationUnits, base.AllocationUnits)
	it.Reservation, it.Limit = cmp.Or(it.Reservation, base.Reservation), cmp.Or(it.Limit, base.Limit)
	it.CoresPerSocket, it.AutomaticAllocation = cmp.Or(it.CoresPerSocket, base.CoresPerSocket), cmp.Or(it.AutomaticAllocation, base.AutomaticAllocation)
	if len(it.HostResource) == 0 {
		it.HostResource = base.HostResource
	}
	if len(it.Connection) == 0 {
		it.Connection = base.Connection
	}
	it.Config = slices.Concat(base.Config, it.Config)
	return it
}
