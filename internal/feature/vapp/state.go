package vapp

import (
	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/appliance"
	"plumb.vmware/internal/feature/pool"
	"plumb.vmware/internal/site"
)

// State is a vApp as a result shows it.
type State struct {
	Name        string        `json:"name" doc:"Its name."`
	MOID        *string       `json:"moid" doc:"Its managed object id; null in a dry run that would create it."`
	UUID        *string       `json:"uuid" doc:"Its instance UUID; null likewise."`
	Path        string        `json:"path" doc:"Its inventory path as a pool, which I(resource_pool), I(parent_vapp) and I(template) take."`
	Folder      string        `json:"folder" doc:"The folder that shows it, or the outermost vApp that it is in."`
	Parent      *string       `json:"parent_vapp" doc:"The vApp that it is in, or null."`
	Description string        `json:"description" doc:"Its notes."`
	Power       string        `json:"power_state" doc:"C(poweredon) while any VM in it runs, or else C(poweredoff)."`
	Members     []MemberState `json:"members" doc:"All its members, in the order of starting. In a dry run, a setting that the server has yet to choose is null."`
	Properties  []string      `json:"properties" doc:"The ids of its properties, without their values."`
	pool.Allocation
}

// MemberState is a member as a result shows it.
type MemberState struct {
	Name  string  `json:"name" doc:"Its name."`
	Type  string  `json:"type" doc:"C(vm) or C(vapp)."`
	MOID  *string `json:"moid" doc:"Its managed object id; null in a dry run that would create it."`
	Power string  `json:"power_state" doc:"C(poweredon), C(poweredoff) or C(suspended)."`
	Startup
}

func (pl *planner) state() *State {
	app := pl.app
	state := &State{
		Name: app.Name, MOID: site.MOID(app.Ref), UUID: core.Given(app.UUID),
		Path: pl.site.Path(app.Ref), Folder: pl.site.Path(pl.site.FolderOf(app.Ref)),
		Description: app.Description, Power: powerOf(nodeMember(app)),
		Members: []MemberState{}, Properties: []string{}, Allocation: pool.Show(app.Allocation),
	}
	if parent := pl.site.Above(app.Parent, site.VApp); parent != nil {
		state.Parent = &parent.Name
	}
	for _, m := range app.members() {
		if m.ref.Type != "ResourcePool" {
			state.Members = append(state.Members,
				MemberState{m.name, m.kind(), site.MOID(m.ref), powerOf(m), m.Startup})
		}
	}
	for _, property := range app.Properties {
		state.Properties = append(state.Properties, appliance.KeyOf(property))
	}
	return state
}
