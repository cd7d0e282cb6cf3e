package pool

import (
	"context"

	"plumb.vmware/internal/module"
)

type poolArgs struct {
	module.Connection
	Spec
}

type poolResult struct {
	module.Result
	Pool *State `json:"resource_pool" doc:"The pool as it now is, or in a dry run would be. Null if it is absent."`
}

// Module is esxi_resource_pool.
var Module = module.Define(poolDoc, run)

func run(ctx context.Context, s *module.Session, args *poolArgs) (poolResult, error) {
	result, outcome := module.Converge(ctx, s, args.Job())
	return poolResult{result, outcome.State}, outcome.Err
}

var poolDoc = module.Doc{
	Name:    "esxi_resource_pool",
	Summary: "Manage a resource pool on vCenter or an ESXi host",
	Description: []string{
		"Creates, changes and deletes a resource pool, on vCenter, a licensed host or a free host.",
		"Only the settings that the task names change, and none of them disturbs a running VM.",
	},
	Notes: []string{
		"A pool that holds a VM, a vApp or another pool is not deleted.",
		"A reservation that the parent cannot give beside its other pools is refused, in a dry run too. " +
			"Only the server counts what running VMs reserve.",
		"A cluster holds pools only while DRS is on.",
		"To put a VM into a pool, give C(resource_pool) to C(esxi_guest).",
	},
	Examples: `- name: Cap the build machines, in a pool inside the pool lab
  plumb.vmware.esxi_resource_pool:
    resource_pool: lab/build
    cpu_limit: 8000
    mem_limit: 16384
    cpu_shares: low

- name: Guarantee memory to the databases, and let their team see them
  plumb.vmware.esxi_resource_pool:
    cluster: DC0_C0
    resource_pool: databases
    mem_reservation: 2048
    mem_expandable_reservations: false
    permissions:
      - group: LAB\devs
        role: ReadOnly

- name: Delete an empty pool
  plumb.vmware.esxi_resource_pool:
    resource_pool: lab/build
    state: absent
`,
}
