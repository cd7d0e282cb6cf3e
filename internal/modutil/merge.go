package modutil

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxInherited keeps small arguments from growing past all memory once they are merged.
const maxInherited = 2_000_000

// over returns the place of an option whose entries are merged over base, which may be nil. A faulty
// base is reported once, and the entries are then only type-checked.
func (p place) over(base *Option, given map[string]any, faulty []*Option) place {
	p.base = nil
	switch {
	case base == nil:
	case slices.Contains(faulty, base):
		p.partial = true
	default:
		_, p.base = base.among(given)
	}
	return p
}

// among returns the first of the option's names that has a value, and that value.
func (o *Option) among(given map[string]any) (name string, raw any) {
	for _, name := range o.names {
		if !isUnset(o.Shape, given[name]) {
			return name, given[name]
		}
	}
	return "", nil
}

// merge lays a raw value over a base, and edits neither. Mappings are merged at every depth, and
// anything else replaces the base.
func merge(s *Shape, base, raw any) any {
	under, _ := base.(map[string]any)
	top, isMapping := raw.(map[string]any)
	switch {
	case raw == nil:
		return base
	case len(under) == 0 || !isMapping:
		return raw
	}
	merged := maps.Clone(top)
	switch {
	case s.Kind == Struct:
		for _, o := range s.Options {
			baseName, baseValue := o.among(under)
			if name, value := o.among(top); value != nil {
				merged[name] = merge(o.Shape, baseValue, value)
			} else if baseValue != nil {
				merged[baseName] = baseValue
			}
		}
	case s.Kind == Map:
		mergeKeys(s.Elem, under, merged)
	case s.Kind == Raw:
		mergeKeys(s, under, merged)
	case s.Kind == List && s.spellsList(under) && s.spellsList(top):
		mergeFolded(under, merged)
	}
	return merged
}

func mergeKeys(s *Shape, under, into map[string]any) {
	for key, value := range under {
		into[key] = merge(s, value, into[key])
	}
}

// mergeFolded is for keys whose letter case makes no difference.
func mergeFolded(under, into map[string]any) {
	taken := map[string]bool{}
	for key, value := range into {
		taken[strings.ToLower(key)] = value != nil
	}
	for key, value := range under {
		if !taken[strings.ToLower(key)] {
			into[key] = value
		}
	}
}

// spellsList tells a mapping that stands for a whole list from one that is the list's only entry.
func (s *Shape) spellsList(mapping map[string]any) bool {
	hook, ok := reflect.New(s.typ).Interface().(reshaper)
	if !ok {
		return false
	}
	reshaped, _ := hook.ReshapeArg(mapping) // decoding reports the error
	_, isList := reshaped.([]any)
	return isList
}

func countValues(raw any) (count int) {
	eachLeaf(raw, func(string) { count++ })
	return count
}
