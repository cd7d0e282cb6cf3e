package appliance

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
)

// declaration is a property with its whole key, which is class.id.instance.
type declaration struct {
	ovf.Property
	class, instance string
}

func wholeKey(class, id, instance string) string {
	parts := slices.DeleteFunc([]string{class, id, instance}, func(part string) bool { return part == "" })
	return strings.Join(parts, ".")
}

func (d declaration) key() string { return wholeKey(d.class, d.Key, d.instance) }

// KeyOf is the name by which a guest knows a property.
func KeyOf(p types.VAppPropertyInfo) string { return wholeKey(p.ClassId, p.Id, p.InstanceId) }

func (c *content) declarations(option string) (all []declaration) {
	for _, product := range c.Products {
		for _, p := range product.Property {
			if appliesTo(p.Configuration, option) {
				all = append(all, declaration{p, text(product.Class), text(product.Instance)})
			}
		}
	}
	return all
}

func (c *content) allDeclarations(option string) []declaration {
	all := c.declarations(option)
	for _, child := range slices.Concat(c.Systems, c.Collections) {
		all = append(all, child.allDeclarations(option)...)
	}
	return all
}

// takeProperties refuses what the server would only warn of. A key may be the id alone, where that is clear.
func (a *Appliance) takeProperties(root *content) error {
	a.given = map[string]string{}
	declared := root.allDeclarations(a.Option)
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(a.options.OVFProperties)) {
		found := matching(settable(declared), key)
		var err error
		switch keys := keysOf(found); {
		case len(keys) == 0 && len(matching(declared, key)) > 0:
			err = errors.New("the package does not let a user set it. Leave it out, or set ovf_hidden_properties")
		case len(keys) == 0:
			err = fmt.Errorf("the package declares no such property; those that can be set are %s",
				core.List(keysOf(settable(declared))))
		case len(keys) > 1:
			err = fmt.Errorf("is the id of %s. Give the whole key of one", core.List(keys))
		default:
			a.given[keys[0]], err = found[0].accept(a.options.OVFProperties[key])
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("ovf_properties[%s]: %w", key, err))
		}
	}
	return errors.Join(problems...)
}

func settable(declared []declaration) []declaration {
	return slices.DeleteFunc(slices.Clone(declared), func(d declaration) bool {
		return !core.Or(d.UserConfigurable, false)
	})
}

func matching(declared []declaration, key string) []declaration {
	found := slices.DeleteFunc(slices.Clone(declared), func(d declaration) bool { return d.key() != key })
	if len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(declared), func(d declaration) bool { return d.Key != key })
}

func keysOf(declared []declaration) (keys []string) {
	for _, d := range declared {
		keys = append(keys, d.key())
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

var (
	lengthBound  = regexp.MustCompile(`(Min|Max)Len\((\d+)\)`)
	valueMap     = regexp.MustCompile(`ValueMap\s*\{(.*)\}`)
	valueMapItem = regexp.MustCompile(`"([^"]*)"|([^\s,"]+)`)
)

// accept returns the value as the server spells it. No error repeats it.
func (d declaration) accept(value string) (string, error) {
	if d.kind() == "boolean" {
		value = Truth(value)
	}
	if err := CheckValue(d.kind(), value); err != nil || value == "" {
		return "", err
	}
	return d.qualify(value)
}

func (d declaration) qualify(value string) (string, error) {
	length := utf8.RuneCountInString(value)
	for _, bound := range lengthBound.FindAllStringSubmatch(text(d.Qualifiers), -1) {
		if limit, _ := strconv.Atoi(bound[2]); bound[1] == "Min" && length < limit {
			return "", fmt.Errorf("must have at least %d characters", limit)
		} else if bound[1] == "Max" && length > limit {
			return "", fmt.Errorf("must have at most %d characters", limit)
		}
	}
	list := valueMap.FindStringSubmatch(text(d.Qualifiers))
	if list == nil || strings.Contains(list[1], "..") {
		return value, nil
	}
	var choices []string
	for _, choice := range valueMapItem.FindAllStringSubmatch(list[1], -1) {
		choices = append(choices, choice[1]+choice[2])
	}
	if slices.Contains(choices, value) {
		return value, nil
	}
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) }); i >= 0 {
		return choices[i], nil
	}
	return "", fmt.Errorf("must be one of %s", core.List(choices))
}

// kind is the property's type in vSphere's terms.
func (d declaration) kind() string {
	switch kind := strings.ToLower(d.Type); {
	case core.Or(d.Password, false):
		return "password"
	case strings.Contains(kind, "int"):
		return "int"
	case strings.HasPrefix(kind, "real"):
		return "real"
	case kind == "boolean":
		return kind
	}
	return "string"
}

func (a *Appliance) propertiesOf(c *content) (all []types.VAppPropertyInfo) {
	for i, d := range c.declarations(a.Option) {
		p := types.VAppPropertyInfo{
			Key: int32(i), ClassId: d.class, Id: d.Key, InstanceId: d.instance, Type: d.kind(),
			Label: core.Or(d.Label, ""), Description: core.Or(d.Description, ""),
			UserConfigurable: new(core.Or(d.UserConfigurable, false)), DefaultValue: core.Or(d.Default, ""),
		}
		for _, value := range d.Values {
			if appliesTo(value.Configuration, a.Option) {
				p.DefaultValue = value.Value
			}
		}
		if *p.UserConfigurable {
			p.Value = a.given[d.key()]
		}
		all = append(all, p)
	}
	return all
}

// valuesOf returns what each ${key} stands for.
func valuesOf(properties []types.VAppPropertyInfo, above map[string]string) map[string]string {
	values := map[string]string{}
	maps.Copy(values, above)
	for _, p := range properties {
		values["${"+KeyOf(p)+"}"] = cmp.Or(p.Value, values[p.DefaultValue], p.DefaultValue)
	}
	return values
}

// CheckKept reads back the task's values. The server never shows a password.
func (a *Appliance) CheckKept(p *core.Plan, held []types.VAppPropertyInfo) {
	for _, want := range a.Root.Properties {
		i := slices.IndexFunc(held, func(have types.VAppPropertyInfo) bool { return KeyOf(have) == KeyOf(want) })
		kept := i >= 0 && (want.Type == "password" || sameText(cmp.Or(held[i].Value, held[i].DefaultValue), want.Value))
		if want.Value != "" && !kept {
			p.Refuse("ovf_properties[%s]: the server did not keep the value. Its task log may say why", KeyOf(want))
		}
	}
}

func sameText(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
