package network

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

const (
	lastVLAN = 4094
	// standardTrunk is how a standard switch says "every VLAN".
	standardTrunk = 4095
)

// VLANs is a set of VLAN IDs, as sorted ranges that neither overlap nor touch.
type VLANs []types.NumericRange

// Jinja may leave ".0" on a number, and a word processor an en dash in a range.
var vlanRange = regexp.MustCompile(`^0*(\d{1,9})(?:\.0+)?(?:\s*[-–]\s*0*(\d{1,9}))?$`)

// ParseVLANs reads IDs and ranges with commas between them, such as "10, 20-29".
func ParseVLANs(text string) (VLANs, error) {
	var ranges []types.NumericRange
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		if part == "" {
			continue
		}
		match := vlanRange.FindStringSubmatch(part)
		if match == nil {
			return nil, errors.New(`must be a VLAN ID from 0 to 4094, or IDs and ranges such as "10, 20-29"`)
		}
		// Nine digits always fit.
		start, _ := strconv.Atoi(match[1])
		end, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		if start > end {
			return nil, fmt.Errorf("has a range that runs backwards: write %d-%d", end, start)
		}
		ranges = append(ranges, types.NumericRange{Start: int32(start), End: int32(end)})
	}
	vlans := merged(ranges)
	if len(vlans) == 0 {
		return nil, errors.New("names no VLAN: give 0 for none")
	}
	if last := vlans[len(vlans)-1].End; last > lastVLAN && !vlans.is(standardTrunk) {
		return nil, fmt.Errorf("VLAN %d is out of range: use 0 to 4094, "+
			"or 4095 alone for a trunk on a standard switch", last)
	}
	return vlans, nil
}

func merged(ranges []types.NumericRange) VLANs {
	var vlans VLANs
	byStart := func(a, b types.NumericRange) int { return cmp.Compare(a.Start, b.Start) }
	for _, r := range slices.SortedFunc(slices.Values(ranges), byStart) {
		if n := len(vlans); n > 0 && r.Start <= vlans[n-1].End+1 {
			vlans[n-1].End = max(vlans[n-1].End, r.End)
		} else {
			vlans = append(vlans, r)
		}
	}
	return vlans
}

func oneVLAN(id int32) VLANs { return VLANs{{Start: id, End: id}} }

func (v VLANs) single() bool { return len(v) == 1 && v[0].Start == v[0].End }

func (v VLANs) is(id int32) bool { return v.single() && v[0].Start == id }

func (v VLANs) String() string {
	parts := make([]string, len(v))
	for i, r := range v {
		parts[i] = fmt.Sprint(r.Start)
		if r.End != r.Start {
			parts[i] += fmt.Sprint("-", r.End)
		}
	}
	return strings.Join(parts, ",")
}

// VLANOption is the value of vlan_id.
type VLANOption struct {
	IDs     VLANs
	Inherit bool
}

// UnmarshalArg takes a number, text, or a list of either. Blank text is no value.
func (o *VLANOption) UnmarshalArg(raw any) (err error) {
	text := fmt.Sprint(raw)
	if list, ok := raw.([]any); ok {
		text = ""
		for _, item := range list {
			text += fmt.Sprint(item, ",")
		}
		text += ","
	}
	text = strings.TrimSpace(text)
	o.Inherit = strings.EqualFold(text, inherited)
	if !o.Inherit && text != "" {
		o.IDs, err = ParseVLANs(text)
	}
	return err
}
