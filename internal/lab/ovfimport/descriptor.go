package ovfimport

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/lab/vim"
)

// ovfEnvelope differs from govmomi's in reading nested collections, start order and OVF 2 items.
type ovfEnvelope struct {
	XMLName xml.Name `xml:"Envelope"`
	Files   []struct {
		ID          string `xml:"id,attr"`
		Href        string `xml:"href,attr"`
		Size        int64  `xml:"size,attr"`
		Compression string `xml:"compression,attr"`
		ChunkSize   int64  `xml:"chunkSize,attr"`
	} `xml:"References>File"`
	Disks      []ovf.VirtualDiskDesc               `xml:"DiskSection>Disk"`
	Networks   []ovf.Network                       `xml:"NetworkSection>Network"`
	Options    []ovf.DeploymentOptionConfiguration `xml:"DeploymentOptionSection>Configuration"`
	System     *ovfContent                         `xml:"VirtualSystem"`
	Collection *ovfContent                         `xml:"VirtualSystemCollection"`
}

// ovfContent is a VirtualSystem or a VirtualSystemCollection.
type ovfContent struct {
	ID          string                     `xml:"id,attr"`
	Name        string                     `xml:"Name"`
	Annotation  string                     `xml:"AnnotationSection>Annotation"`
	Licences    []string                   `xml:"EulaSection>License"`
	Products    []ovf.ProductSection       `xml:"ProductSection"`
	OS          ovf.OperatingSystemSection `xml:"OperatingSystemSection"`
	Hardware    []ovfHardware              `xml:"VirtualHardwareSection"`
	Startup     []ovfStartup               `xml:"StartupSection>Item"`
	Systems     []*ovfContent              `xml:"VirtualSystem"`
	Collections []*ovfContent              `xml:"VirtualSystemCollection"`
}

type ovfHardware struct {
	Transport   string       `xml:"transport,attr"`
	Families    string       `xml:"System>VirtualSystemType"`
	Items       []ovfItem    `xml:"Item"`
	Storage     []ovfItem    `xml:"StorageItem"`
	Ports       []ovfItem    `xml:"EthernetPortItem"`
	Config      []ovf.Config `xml:"Config"`
	ExtraConfig []ovf.Config `xml:"ExtraConfig"`
}

type ovfItem struct {
	OldInstanceID                             string `xml:"InstanceId"` // as early exporters spell it
	Required                                  *bool  `xml:"required,attr"`
	Configuration                             string `xml:"configuration,attr"`
	Bound                                     string `xml:"bound,attr"`
	ResourceType                              ovf.CIMResourceType
	ElementName, InstanceID, Parent           string
	ResourceSubType, HostResource, Connection string
	Address, AddressOnParent, AllocationUnits string
	VirtualQuantity, Reservation              int64
	CoresPerSocket                            int32
	AutomaticAllocation                       *bool
}

type ovfStartup struct {
	ID              string `xml:"id,attr"`
	Order           int32  `xml:"order,attr"`
	StartDelay      int32  `xml:"startDelay,attr"`
	WaitingForGuest bool   `xml:"waitingForGuest,attr"`
	StartAction     string `xml:"startAction,attr"`
	StopDelay       int32  `xml:"stopDelay,attr"`
	StopAction      string `xml:"stopAction,attr"`
}

// readDescriptor returns the envelope, and the deployment option that applies.
func readDescriptor(text, option string) (*ovfEnvelope, string, vim.Fault) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // SOAP has decoded it
	var e ovfEnvelope
	if err := decoder.Decode(&e); err != nil {
		return nil, "", vim.Because(&types.OvfXmlFormat{Description: err.Error()}, "Could not parse the document: %v.",
			err)
	}
	if e.root() == nil {
		return nil, "", badElement("Envelope", "it has no VirtualSystem")
	}
	if option != "" && !slices.ContainsFunc(e.Options, func(o ovf.DeploymentOptionConfiguration) bool {
		return o.ID == option
	}) {
		return nil, "", vim.Because(&types.OvfInvalidValueConfiguration{},
			"The deployment option '%s' is not in the package.", option)
	}
	return &e, cmp.Or(option, e.defaultOption()), nil
}

func badElement(name, problem string) vim.Fault {
	return vim.Because(&types.OvfElement{Name: name}, "Invalid element '%s': %s.", name, problem)
}

func (e *ovfEnvelope) root() *ovfContent { return cmp.Or(e.System, e.Collection) }

func (e *ovfEnvelope) defaultOption() string {
	if len(e.Options) == 0 {
		return ""
	}
	return e.Options[max(0, slices.IndexFunc(e.Options, func(o ovf.DeploymentOptionConfiguration) bool {
		return vim.IsTrue(o.Default)
	}))].ID
}

// fileItem describes the file that a reference such as ovf:/file/file1 names.
func (e *ovfEnvelope) fileItem(reference string) (types.OvfFileItem, vim.Fault) {
	for _, f := range e.Files {
		if f.ID == referredID(reference) {
			return types.OvfFileItem{
				Path: f.Href, Size: f.Size, CompressionMethod: f.Compression, ChunkSize: f.ChunkSize,
			}, nil
		}
	}
	return types.OvfFileItem{}, badElement("References", "it has no file "+reference)
}

func referredID(reference string) string {
	return strings.TrimSpace(reference[strings.LastIndexByte(reference, '/')+1:])
}

// appliesTo reads an ovf:configuration attribute, which lists deployment options.
func appliesTo(configurations, option string) bool {
	return configurations == "" || slices.Contains(strings.Fields(configurations), option)
}

// items returns the hardware of one deployment option. A later item refines one with the same ID.
func (h ovfHardware) items(option string) (chosen []ovfItem) {
	for _, item := range slices.Concat(h.Items, h.Storage, h.Ports) {
		if !appliesTo(item.Configuration, option) || item.Bound == "min" || item.Bound == "max" {
			continue
		}
		item.InstanceID = strings.TrimSpace(cmp.Or(item.InstanceID, item.OldInstanceID))
		same := func(other ovfItem) bool {
			return other.InstanceID == item.InstanceID && other.ResourceType == item.ResourceType &&
				other.Configuration != item.Configuration
		}
		if i := slices.IndexFunc(chosen, same); i < 0 {
			chosen = append(chosen, item)
		} else if item.Configuration != "" {
			vim.Overlay(&chosen[i], &item)
		}
	}
	return chosen
}

// properties lists what the content declares, with the defaults of one deployment option.
func (c *ovfContent) properties(option string) (declared []types.VAppPropertyInfo) {
	for _, product := range c.Products {
		for _, entry := range product.PropertiesWithCategory() {
			p := entry.Property
			if !appliesTo(vim.OrZero(p.Configuration), option) {
				continue
			}
			info := types.VAppPropertyInfo{
				Key: int32(len(declared)), ClassId: vim.OrZero(product.Class), InstanceId: vim.OrZero(product.Instance),
				Id:       p.Key,
				Category: entry.Category, Label: vim.OrZero(p.Label), Description: vim.OrZero(p.Description),
				Type:             propertyType(p),
				UserConfigurable: new(vim.IsTrue(p.UserConfigurable)), DefaultValue: vim.OrZero(p.Default),
			}
			for _, v := range p.Values {
				if appliesTo(vim.OrZero(v.Configuration), option) {
					info.DefaultValue = v.Value
				}
			}
			declared = append(declared, info)
		}
	}
	return declared
}

// propertyType leaves out the lengths and choices that qualifiers add.
func propertyType(p ovf.Property) string {
	switch {
	case vim.IsTrue(p.Password):
		return "password"
	case strings.Contains(p.Type, "int"):
		return "int"
	case strings.HasPrefix(p.Type, "real"):
		return "real"
	case p.Type == "boolean":
		return p.Type
	}
	return "string"
}

func productInfo(key int, p ovf.ProductSection) *types.VAppProductInfo {
	return &types.VAppProductInfo{
		Key: int32(key), ClassId: vim.OrZero(p.Class), InstanceId: vim.OrZero(p.Instance), Name: p.Product,
		Vendor:  p.Vendor,
		Version: p.Version, FullVersion: p.FullVersion, ProductUrl: p.ProductURL, VendorUrl: p.VendorURL,
		AppUrl: p.AppURL,
	}
}
