package scenario

import (
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"

	"plumb.vmware/internal/lab"
	"plumb.vmware/tests/rig"
)

func folderTask(args string) Task { return Task{"vsphere_folder", args} }

func init() {
	vCenter := []lab.Mode{lab.VCenter}
	removeFolder := folderTask(`{path: "${PREFIX}folder", state: absent}`)
	add(Scenario{
		Name: "folder with its parent", Modes: vCenter,
		Task: folderTask(`{path: "${PREFIX}folder/${PREFIX}inner", permissions: [{principal: '${USER}', ` +
			`role: ReadOnly}]}`),
		Check: func(r *rig.Rig) {
			outer, inner := rig.Named[mo.Folder](r, "${PREFIX}folder"), rig.Named[mo.Folder](r, "${PREFIX}inner")
			require.Equal(r.T, outer.Self, *inner.Parent)
			require.Contains(r.T, inner.ChildType, "VirtualMachine")
			require.Empty(r.T, outer.Permission)
			require.Len(r.T, inner.Permission, 1)
		},
		Undo: []Task{folderTask(`{path: "${PREFIX}folder/${PREFIX}inner", state: absent}`), removeFolder},
	}, Scenario{
		Name: "folder permission", Modes: vCenter,
		Given: []Task{folderTask(`{path: "${PREFIX}folder", permissions: [{principal: '${USER}', role: ReadOnly}]}`)},
		Task:  folderTask(`{path: "${PREFIX}folder", permissions: [{principal: '${USER}', state: absent}]}`),
		Check: func(r *rig.Rig) { require.Empty(r.T, rig.Named[mo.Folder](r, "${PREFIX}folder").Permission) },
		Undo:  []Task{removeFolder},
	}, Scenario{
		Name: "folder deleted", Modes: vCenter,
		Given: []Task{folderTask(`path: ${PREFIX}folder`)},
		Task:  removeFolder,
		Check: func(r *rig.Rig) { require.Nil(r.T, rig.Named[mo.Folder](r, "${PREFIX}folder")) },
	})
}
