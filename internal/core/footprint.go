package core

import (
	"cmp"
	"slices"
	"strings"
)

// Resource is the unit in which plans overlap: an object as a whole, or one of its top-level properties.
type Resource struct {
	Object   Ref
	Property string
}

// Resource returns the resource that the key is a part of.
func (k Key) Resource() Resource {
	top, _, _ := strings.Cut(k.Property, ".")
	return Resource{k.Object, top}
}

func (r Resource) String() string { return r.Object.Type + ":" + r.Object.Value + ":" + r.Property }

// Footprint is what a plan reads and writes. It follows from the planner's queries and predictions.
type Footprint struct{ Reads, Writes []Resource }

// DependOn adds to the footprint a read that no query's key shows, such as which VMs use a file.
func (f *Facts) DependOn(key Key) { f.reads = append(f.reads, key.Resource()) }

// DependOn is Facts.DependOn for code that has only the plan.
func (p *Plan) DependOn(key Key) { p.needed = append(p.needed, key.Resource()) }

// Affect adds to the footprint a write that no prediction shows, such as a MAC address that is taken or set free.
func (p *Plan) Affect(key Key) { p.affected = append(p.affected, key.Resource()) }

func footprintOf(f *Facts, p *Plan) Footprint {
	footprint := Footprint{Reads: sortedSet(slices.Concat(f.reads, p.needed))}
	if len(p.Refusals) > 0 || len(p.Writes()) == 0 {
		return footprint
	}
	writes := slices.Clone(p.affected)
	for _, prediction := range p.predictions {
		writes = append(writes, prediction.Resource())
	}
	footprint.Writes = sortedSet(writes)
	return footprint
}

func (f Footprint) union(other Footprint) Footprint {
	return Footprint{sortedSet(slices.Concat(f.Reads, other.Reads)), sortedSet(slices.Concat(f.Writes, other.Writes))}
}

func sortedSet(resources []Resource) []Resource {
	return slices.Compact(slices.SortedFunc(slices.Values(resources), func(a, b Resource) int {
		return cmp.Or(
			cmp.Compare(a.Object.Type, b.Object.Type),
			cmp.Compare(a.Object.Value, b.Object.Value),
			cmp.Compare(a.Property, b.Property),
		)
	}))
}
