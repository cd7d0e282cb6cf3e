package lab_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/lab"
)

// emptyEnums lists the mandatory enum fields below v that hold no value.
func emptyEnums(v reflect.Value, path string) (found []string) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return emptyEnums(v.Elem(), path)
	case reflect.Slice:
		for i := range v.Len() {
			found = append(found, emptyEnums(v.Index(i), path)...)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && (!value.IsZero() || !strings.Contains(field.Tag.Get("xml"), "omitempty")) {
				found = append(found, emptyEnums(value, path+"."+field.Name)...)
			}
		}
	case reflect.String:
		if v.Len() == 0 && v.Type().Name() != "string" {
			return []string{path}
		}
	default:
	}
	return found
}

// pyVmomi cannot decode an empty enum.
func TestEveryEnumHasAValue(t *testing.T) {
	for _, mode := range []lab.Mode{lab.VCenter, lab.ESXi} {
		t.Run(string(mode), func(t *testing.T) {
			s := newSite(t, mode)
			m := s.goldenMachine()
			if mode == lab.VCenter {
				m = s.newMachine("web")
			}
			m.start()
			s.made(m.CreateSnapshot(s.ctx, "s", "", false, false))
			everything, err := view.NewManager(s.Admin()).CreateContainerView(s.ctx,
				s.Admin().ServiceContent.RootFolder, nil, true)
			require.NoError(t, err)
			entities, err := everything.Find(s.ctx, nil, property.Match{"name": "*"})
			require.NoError(t, err)
			require.NotEmpty(t, entities)
			for _, entity := range entities {
				var content []types.ObjectContent
				require.NoError(t, property.DefaultCollector(s.Admin()).RetrieveOne(s.ctx, entity, nil, &content))
				for _, p := range content[0].PropSet {
					assert.Empty(t, emptyEnums(reflect.ValueOf(p.Val), entity.Type+"."+p.Name))
				}
			}
		})
	}
}
