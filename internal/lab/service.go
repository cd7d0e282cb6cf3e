package lab

import (
	"time"

	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/simulator/vpx"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	productVersion = "8.0.3"
	apiVersion     = "8.0.3.0"
	productBuild   = "24022510"
)

func init() {
	onRead(func(c *call, _ *mo.ServiceInstance, _ *types.RetrieveServiceContent) (any, fault) {
		return c.content, nil
	})
	onRead(func(*call, *mo.ServiceInstance, *types.CurrentTime) (any, fault) { return time.Now(), nil })
	computed("serverClock", func(*call, *mo.ServiceInstance) any { return time.Now() })
}

func aboutProduct(stock types.AboutInfo) types.AboutInfo {
	stock.Version, stock.ApiVersion, stock.Build, stock.LicenseProductVersion = productVersion, apiVersion, productBuild, "8.0"
	stock.FullName = stock.Name + " " + productVersion + " build-" + productBuild
	return stock
}

// addService stores the service instance, and for each of its managers an empty object of the
// matching mo type, such as *mo.AuthorizationManager.
func (l *Lab) addService() error {
	l.content = clone(esx.ServiceContent)
	if l.isVCenter() {
		l.content = clone(vpx.ServiceContent)
		l.content.About.InstanceUuid = newUUID()
	}
	l.content.About = aboutProduct(l.content.About)
	l.objects[vim25.ServiceInstance] = &mo.ServiceInstance{Self: vim25.ServiceInstance, Content: l.content}
	for _, r := range mo.References(l.content) {
		manager, err := mo.ObjectContentToType(types.ObjectContent{Obj: r}, true)
		if err != nil {
			return err
		}
		l.objects[r] = manager.(mo.Reference)
	}
	l.objects[l.content.PropertyCollector] = newCollector(l.content.PropertyCollector)

	licence := types.LicenseManagerLicenseInfo{LicenseKey: "00000-00000-00000-00000-00000", CostUnit: "cpuPackage", Total: 1}
	switch l.opts.Mode {
	case VCenter:
		licence.EditionKey, licence.Name = "vc.standard.instance", "vCenter Server 8 Standard"
	case ESXi:
		licence.EditionKey, licence.Name = "esx.enterprisePlus.cpuPackage", "vSphere 8 Enterprise Plus"
	case Free:
		licence.EditionKey, licence.Name = "esx.hypervisor.cpuPackageCoreLimited", "vSphere 8 Hypervisor"
	}
	get[*mo.LicenseManager](l, *l.content.LicenseManager).Licenses = []types.LicenseManagerLicenseInfo{licence}
	return nil
}
