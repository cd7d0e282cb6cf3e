package capture

// subject is a type of entity, and what is read of it. A property that is not listed never leaves the server.
// Each is as old as vSphere 6.0, because a server refuses a whole request for one that it does not know.
type subject struct {
	kind, plural string
	pageSize     int32
	properties   string
	// A type that derives from kind may have more properties.
	derived, derivedProperties string
}

const entityProperties = "name parent overallStatus permission customValue disabledMethod tag"

var subjects = []subject{{
	kind: "Folder", plural: "folders", pageSize: 200, properties: "childType childEntity",
	derived: "StoragePod", derivedProperties: "summary podStorageDrsEntry",
}, {
	kind: "Datacenter", plural: "datacenters", pageSize: 200,
	properties: "vmFolder hostFolder datastoreFolder networkFolder datastore network",
}, {
	kind: "ComputeResource", plural: "compute resources", pageSize: 20,
	properties: "resourcePool host datastore network summary environmentBrowser configurationEx",
	derived:    "ClusterComputeResource", derivedProperties: "configuration",
}, {
	kind: "HostSystem", plural: "hosts", pageSize: 4,
	properties: "runtime summary hardware capability config configManager datastoreBrowser vm datastore network",
}, {
	kind: "ResourcePool", plural: "resource pools and vApps", pageSize: 100,
	properties: "owner config runtime summary resourcePool vm",
	derived:    "VirtualApp", derivedProperties: "parentFolder parentVApp vAppConfig",
}, {
	kind: "Datastore", plural: "datastores", pageSize: 100, properties: "info summary capability host vm browser",
}, {
	kind: "DistributedVirtualSwitch", plural: "distributed switches", pageSize: 10,
	properties: "uuid config summary portgroup",
}, {
	kind: "Network", plural: "networks", pageSize: 100, properties: "summary host vm",
	derived: "DistributedVirtualPortgroup", derivedProperties: "key config",
}, {
	kind: "VirtualMachine", plural: "VMs", pageSize: 50,
	properties: "config runtime guest summary capability resourcePool parentVApp datastore network snapshot " +
		"rootSnapshot layout layoutEx environmentBrowser",
}}

// managerProperties is what is read of the service's managers. The others are written without properties.
var managerProperties = map[string][]string{
	"AuthorizationManager":     {"roleList", "privilegeList"},
	"CustomFieldsManager":      {"field"},
	"CustomizationSpecManager": {"info"},
	"LicenseManager":           {"licenses"},
}
