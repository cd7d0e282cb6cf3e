package recording

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab/kernel"
	"plumb.vmware/internal/lab/networking"
	"plumb.vmware/internal/lab/vim"
)

func (r *Recording) makeUpPortgroup(ref vim.Ref, switchUUID string, host *mo.HostSystem) error {
	switches := kernel.All[*networking.DVSwitch](r.lab)
	i := slices.IndexFunc(switches, func(dvs *networking.DVSwitch) bool { return dvs.Uuid == switchUUID })
	if i < 0 {
		dvs, err := r.makeUpSwitch(r.lab.NewRef(switchType, "dvs-"), r.datacenterOf(&host.Self))
		if err != nil {
			return err
		}
		dvs.Uuid, dvs.Summary.Uuid, dvs.Config.GetDVSConfigInfo().Uuid = switchUUID, switchUUID, switchUUID
		i, switches = len(switches), append(switches, dvs)
	}
	r.noteMadeUp(ref.Type, ref.Value)
	r.lab.Reserve(ref)
	spec := types.DVPortgroupConfigSpec{Name: ref.Value, Type: "ephemeral"}
	_, f := networking.AddDVPortgroup(r.lab, switches[i], spec)
	return vim.AsError(f)
}

const switchType = "VmwareDistributedVirtualSwitch"

// makeUpSwitch adds a stock switch for all hosts of a datacenter.
func (r *Recording) makeUpSwitch(ref vim.Ref, dc *mo.Datacenter) (*networking.DVSwitch, error) {
	l := r.lab
	hosts := slices.DeleteFunc(kernel.All[*mo.HostSystem](l), func(host *mo.HostSystem) bool {
		return l.DatacenterOf(host.Self) != dc
	})
	r.noteMadeUp(switchType, ref.Value)
	l.Reserve(vim.Ref{Type: switchType, Value: ref.Value})
	dvs := networking.AddDVSwitch(l, dc, ref.Value, hosts)
	return dvs, vim.AsError(networking.EquipDVSwitch(l, dvs))
}

func (r *Recording) addSwitch(dvs *networking.DVSwitch) {
	config, ok := dvs.Config.(*types.VMwareDVSConfigInfo)
	if !ok {
		config = &types.VMwareDVSConfigInfo{}
		if dvs.Config != nil {
			config.DVSConfigInfo = *dvs.Config.GetDVSConfigInfo()
		}
	}
	config.DefaultPortConfig = vmwareSetting(config.DefaultPortConfig)
	if _, ok := config.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy); !ok {
		config.UplinkPortPolicy = &types.DVSNameArrayUplinkPortPolicy{}
	}
	dvs.Config, dvs.Uuid, dvs.Portgroup = config, cmp.Or(dvs.Uuid, config.Uuid), nil
	members := r.hostsAmong(dvs.Summary.HostMember)
	dvs.Summary.HostMember, dvs.Summary.PortgroupName = nil, nil
	for _, host := range members {
		dvs.Summary.HostMember = append(dvs.Summary.HostMember, host.Self)
	}
	r.place(dvs, &r.folder(dvs.Parent, r.lab.Folder(&r.lab.Datacenter.NetworkFolder)).Self)
}

func (r *Recording) joinSwitch(group *networking.DVPortgroup) (err error) {
	ref := vim.Ref{Type: switchType, Value: "dvs-0"}
	vim.Assign(&ref, group.Config.DistributedVirtualSwitch)
	dvs := cmp.Or(kernel.Get[*networking.DVSwitch](r.lab, ref),
		kernel.Get[*networking.DVSwitch](r.lab, vim.Ref{Type: switchType, Value: ref.Value}))
	if dvs == nil {
		dvs, err = r.makeUpSwitch(ref, r.datacenterOf(group.Parent))
	}
	group.Key, group.Config.DistributedVirtualSwitch = cmp.Or(group.Key, group.Self.Value), new(dvs.Self)
	group.Config.DefaultPortConfig = vmwareSetting(group.Config.DefaultPortConfig)
	dvs.Portgroup = append(dvs.Portgroup, group.Self)
	return err
}

// vmwareSetting returns port settings in the one form that the lab's rules know.
func vmwareSetting(recorded types.BaseDVPortSetting) *types.VMwareDVSPortSetting {
	switch recorded := recorded.(type) {
	case *types.VMwareDVSPortSetting:
		return recorded
	case nil:
		return &types.VMwareDVSPortSetting{}
	default:
		return &types.VMwareDVSPortSetting{DVPortSetting: *recorded.GetDVPortSetting()}
	}
}
