package ovfimport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/storage"
	"plumb.vmware/internal/lab/vapp"
	"plumb.vmware/internal/lab/vim"
)

// maxPropertyValue is the length that VAppPropertyInfo allows a string.
const maxPropertyValue = 65535

// ovfImport is one CreateImportSpec in progress.
type ovfImport struct {
	*kernel.Lab
	envelope *ovfEnvelope
	option   string
	params   *types.OvfCreateImportSpecParams
	store    *storage.Datastore
	networks []vim.Ref         // that the target can reach
	assigned map[string]bool   // the mapped properties that are declared
	values   map[string]string // of the properties met so far, by "${name}"
	result   types.OvfCreateImportSpecResult
}

func installOVFManager(l *kernel.Lab) {
	kernel.OnRead(l, parseDescriptor)
	kernel.OnRead(l, createImportSpec)
}

func parseDescriptor(_ *kernel.Call, _ *mo.OvfManager, req *types.ParseDescriptor) (any, vim.Fault) {
	e, option, f := readDescriptor(req.OvfDescriptor, req.Pdp.DeploymentOption)
	if f != nil {
		return types.OvfParseDescriptorResult{Error: []types.LocalizedMethodFault{vim.Localize(f)}}, nil
	}
	root := e.root()
	result := types.OvfParseDescriptorResult{
		Eula: root.Licences, Property: root.properties(option), Annotation: root.Annotation,
		VirtualApp:        e.System == nil,
		DefaultEntityName: cmp.Or(root.Name, root.ID), DefaultDeploymentOption: e.defaultOption(),
	}
	if len(root.Products) > 0 {
		result.ProductInfo = productInfo(0, root.Products[0])
	}
	for _, network := range e.Networks {
		result.Network = append(result.Network, types.OvfNetworkInfo{
			Name: network.Name, Description: network.Description,
		})
	}
	for _, o := range e.Options {
		result.DeploymentOption = append(result.DeploymentOption, types.OvfDeploymentOption{
			Key: o.ID, Label: o.Label, Description: o.Description,
		})
	}
	for _, packed := range e.Files {
		result.ApproximateDownloadSize += packed.Size
	}
	return result, nil
}

// createImportSpec reports a bad package in the result's error list. It only warns of a property or
// a mapping that the package lacks, and puts an unmapped network on its namesake or on the first one.
func createImportSpec(c *kernel.Call, _ *mo.OvfManager, req *types.CreateImportSpec) (any, vim.Fault) {
	pool, store := c.Pool(req.ResourcePool), kernel.Get[*storage.Datastore](c.Lab, req.Datastore)
	if pool == nil || store == nil || req.Cisp == nil {
		return nil, vim.InvalidArgument("resourcePool, datastore or cisp")
	}
	im := &ovfImport{
		Lab: c.Lab, params: req.Cisp.GetOvfCreateImportSpecParams(), store: store,
		networks: c.ComputeResource(pool.Owner).Network, assigned: map[string]bool{}, values: map[string]string{},
	}
	if r := im.params.HostSystem; r != nil {
		if !slices.Contains(c.ComputeResource(pool.Owner).Host, *r) {
			return nil, vim.InvalidArgument("cisp.hostSystem")
		}
		im.networks = kernel.Get[*mo.HostSystem](c.Lab, *r).Network
	}
	if f := im.translate(req.OvfDescriptor); f != nil {
		return types.OvfCreateImportSpecResult{Error: []types.LocalizedMethodFault{vim.Localize(f)}}, nil
	}
	return im.result, nil
}

func (im *ovfImport) warn(f vim.Fault) {
	im.result.Warning = append(im.result.Warning, vim.Localize(f))
}

func (im *ovfImport) translate(descriptor string) (f vim.Fault) {
	im.envelope, im.option, f = readDescriptor(descriptor, im.params.DeploymentOption)
	if f != nil {
		return f
	}
	if format := im.params.DiskProvisioning; !slices.Contains([]string{
		"", "thin", "sparse", "thick", "flat", "eagerZeroedThick",
	}, format) {
		return vim.Because(&types.OvfUnsupportedDiskProvisioning{DiskProvisioning: format},
			"The disk provisioning '%s' is not supported.", format)
	}
	root := im.envelope.root()
	name := cmp.Or(im.params.EntityName, root.Name, root.ID)
	switch {
	case im.envelope.System != nil:
		im.result.ImportSpec, f = im.vmSpec(root, name, "")
	case im.IsVCenter():
		im.result.ImportSpec, f = im.appSpec(root, name, "")
	default:
		f = vim.Because(&types.OvfUnsupportedElement{Name: "VirtualSystemCollection"},
			"Unsupported element 'VirtualSystemCollection'.")
	}
	for name, value := range im.values {
		if len(value) > maxPropertyValue {
			f = badElement("Property", "the value of "+name+" is too long")
		}
	}
	for _, p := range im.params.PropertyMapping {
		if !im.assigned[p.Key] {
			im.warn(vim.Because(&types.OvfProperty{}, "The package has no property '%s' that a user may set.", p.Key))
		}
	}
	return f
}

func (im *ovfImport) appSpec(content *ovfContent, name, parentPath string) (types.BaseImportSpec, vim.Fault) {
	spec := &types.VirtualAppImportSpec{
		Name: name, ResourcePoolSpec: types.DefaultResourceConfigSpec(),
		VAppConfigSpec: types.VAppConfigSpec{VmConfigSpec: im.settings(content), Annotation: content.Annotation},
	}
	taken := map[string]bool{"": true}
	for _, member := range slices.Concat(content.Systems, content.Collections) {
		if taken[member.Name] {
			member.Name = member.ID
		}
		taken[member.Name] = true
		translate := im.appSpec
		if slices.Contains(content.Systems, member) {
			translate = im.vmSpec
		}
		child, f := translate(member, member.Name, parentPath+"/"+name)
		if f != nil {
			return nil, f
		}
		if i := slices.IndexFunc(content.Startup, func(s ovfStartup) bool { return s.ID == member.ID }); i >= 0 {
			s := content.Startup[i]
			child.GetImportSpec().EntityConfig = &types.VAppEntityConfigInfo{
				Tag: s.ID, StartOrder: s.Order, StartDelay: s.StartDelay, WaitingForGuest: &s.WaitingForGuest,
				StartAction: cmp.Or(s.StartAction, "powerOn"), StopDelay: s.StopDelay,
				StopAction: cmp.Or(s.StopAction, "powerOff"),
			}
		}
		spec.Child = append(spec.Child, child)
	}
	return spec, nil
}

func (im *ovfImport) settings(content *ovfContent) types.VmConfigSpec {
	add := types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}
	spec := types.VmConfigSpec{Eula: content.Licences}
	for i, product := range content.Products {
		spec.Product = append(spec.Product, types.VAppProductSpec{ArrayUpdateSpec: add, Info: productInfo(i, product)})
	}
	for _, p := range content.properties(im.option) {
		for _, given := range im.params.PropertyMapping {
			if given.Key == vapp.PropertyName(p) && *p.UserConfigurable {
				p.Value, im.assigned[given.Key] = given.Value, true
			}
		}
		im.values["${"+vapp.PropertyName(p)+"}"] = cmp.Or(p.Value, im.values[p.DefaultValue], p.DefaultValue)
		spec.Property = append(spec.Property, types.VAppPropertySpec{ArrayUpdateSpec: add, Info: &p})
	}
	if len(content.Hardware) > 0 {
		spec.OvfEnvironmentTransport = strings.Fields(content.Hardware[0].Transport)
	}
	return spec
}

// nicBacking finds the network for a name in the package.
func (im *ovfImport) nicBacking(name string) (types.BaseVirtualDeviceBackingInfo, vim.Fault) {
	i := slices.IndexFunc(im.networks, func(r vim.Ref) bool { return im.Network(r).Name == vim.EscapeLiteral(name) })
	for _, mapping := range im.params.NetworkMapping {
		if mapping.Name == name {
			i = slices.Index(im.networks, mapping.Network)
			if i < 0 {
				return nil, vim.Because(&types.OvfNetworkMappingNotSupported{},
					"The host cannot reach the network mapped to '%s'.", name)
			}
		}
	}
	if len(im.networks) == 0 {
		return nil, vim.Because(&types.OvfNoHostNic{}, "Host did not have any virtual network defined.")
	}
	return networking.BackingFor(im.Lab, im.networks[max(i, 0)]), nil
}
