package site

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

func TestPredictionsAreLaidOverWhatIsRead(t *testing.T) {
	host, planned := Ref{Type: "HostSystem", Value: "host-1"}, PlannedRef("HostSystem", "new")
	option := func(key string, value int32) types.BaseOptionValue { return &types.OptionValue{Key: key, Value: value} }
	entry := func(key string) Entry { return Entry{host, "config.option", "key", key} }
	config := func(options ...types.BaseOptionValue) *mo.HostSystem {
		return &mo.HostSystem{Config: &types.HostConfigInfo{Option: options}}
	}
	withNTP := func(system *mo.HostSystem) *mo.HostSystem {
		system.Config.DateTimeInfo = &types.HostDateTimeInfo{NtpConfig: &types.HostNtpConfig{Server: []string{"ntp"}}}
		return system
	}
	const servers = "config.dateTimeInfo.ntpConfig.server"
	for name, test := range map[string]struct {
		earlier func(*core.Plan)
		read    Ref
		want    *mo.HostSystem
	}{
		"a property below one that is unset": {
			func(p *core.Plan) { Predict(p, host, servers, []string{"ntp"}, "") },
			host, withNTP(config(option("a", 1), option("b", 2))),
		},
		"a property that is not asked for": {
			func(p *core.Plan) { Predict(p, host, "name", "other", "") },
			host, config(option("a", 1), option("b", 2)),
		},
		"entries replaced, removed and added": {
			func(p *core.Plan) {
				PredictEntry(p, entry("b"), option("b", 5), "")
				PredictNoEntry(p, entry("a"), "")
				PredictEntry(p, entry("c"), option("c", 3), "")
			},
			host, config(option("b", 5), option("c", 3)),
		},
		"an object that is gone": {
			func(p *core.Plan) { PredictRemoval(p, &Entity{Ref: host}) },
			host, nil,
		},
		"an object that is only planned": {
			func(p *core.Plan) { Predict(p, planned, servers, []string{"ntp"}, "") },
			planned, withNTP(config()),
		},
		"a planned object that is deleted and made again": {
			func(p *core.Plan) {
				Predict(p, planned, servers, []string{"ntp"}, "")
				PredictRemoval(p, &Entity{Ref: planned})
				PredictEntity(p, &Entity{Ref: planned})
			},
			planned, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var f core.Facts
			var p core.Plan
			const asked = "config.option config.dateTimeInfo"
			fromServer := config(option("a", 1), option("b", 2))
			core.Tell(&f, Object[mo.HostSystem]{Ref: host, Properties: asked}, fromServer)
			core.Tell(&f, Object[mo.HostSystem]{Ref: planned, Properties: asked}, nil)
			test.earlier(&p)
			f.After(&p)
			got, _ := Read[mo.HostSystem](&f, test.read, asked)
			require.Equal(t, test.want, got)
			require.Equal(t, config(option("a", 1), option("b", 2)), fromServer, "the shared answer was edited")
		})
	}
}
