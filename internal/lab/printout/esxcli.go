package printout

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

// Field is a labelled string, number, boolean or list of strings.
type Field struct {
	Label string
	Value any
}

// Result is what an esxcli command returns.
type Result struct {
	Type    string
	Records [][]Field
	List    bool // else there is exactly one record
	Table   bool // as text, it has a row for each record
}

// Formatters holds the values of --formatter; "" is plain text.
var Formatters = map[string]func(Result) string{
	"": Result.text, "xml": Result.xml, "csv": Result.csv, "keyvalue": Result.keyValue,
}

func (f Field) name() string { return strings.ReplaceAll(f.Label, " ", "") }

func (f Field) joined(separator string) string {
	if list, ok := f.Value.([]string); ok {
		return strings.Join(list, separator)
	}
	return fmt.Sprint(f.Value)
}

func (f Field) kind() string {
	switch f.Value.(type) {
	case bool:
		return "boolean"
	case string, []string:
		return "string"
	}
	return "integer"
}

func sorted(record []Field) []Field {
	return slices.SortedFunc(slices.Values(record), func(a, b Field) int { return strings.Compare(a.name(), b.name()) })
}

func (r Result) text() string {
	if r.Table && len(r.Records) > 0 {
		return r.table()
	}
	var blocks []string
	for _, record := range r.Records {
		var lines []string
		if r.List {
			lines = append(lines, record[0].joined(""))
		}
		for _, f := range record {
			lines = append(lines, "   "+f.Label+": "+f.joined(", "))
		}
		blocks = append(blocks, strings.Join(lines, "\n")+"\n")
	}
	return strings.Join(blocks, "\n")
}

func (r Result) table() string {
	rows := make([][]string, len(r.Records)+1)
	for i, record := range r.Records {
		for _, f := range record {
			rows[i+1] = append(rows[i+1], f.joined(", "))
			if i == 0 {
				rows[0] = append(rows[0], f.Label)
			}
		}
	}
	lines, widths := columns(rows, "  ", func(title string, _ int) string { return title })
	var rule []string
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}
	return strings.Join(slices.Insert(lines, 1, strings.Join(rule, "  ")+"\n"), "")
}

func (r Result) csv() string {
	var out strings.Builder
	writer := csv.NewWriter(&out)
	for i, record := range r.Records {
		var names, cells []string
		for _, f := range sorted(record) {
			if list, ok := f.Value.([]string); ok {
				f.Value = append(slices.Clone(list), "")
			}
			names, cells = append(names, f.name()), append(cells, f.joined(","))
		}
		if i == 0 {
			_ = writer.Write(append(names, ""))
		}
		_ = writer.Write(append(cells, ""))
	}
	writer.Flush()
	return out.String()
}

func (r Result) keyValue() string {
	var out strings.Builder
	for _, record := range r.Records {
		for _, f := range sorted(record) {
			fmt.Fprintf(&out, "%s.%s.%s=%s\n", r.Type, f.name(), f.kind(), f.joined(","))
		}
	}
	return out.String()
}

func (r Result) xml() string {
	var lines []string
	for _, record := range r.Records {
		var fields []string
		for _, f := range sorted(record) {
			fields = append(fields, element("field", `name="`+f.name()+`"`, f.xml())...)
		}
		lines = append(lines, element("structure", `typeName="`+r.Type+`"`, fields)...)
	}
	if r.List {
		lines = element("list", `type="structure"`, lines)
	}
	return `<?xml version="1.0" encoding="utf-8"?>` + "\n" +
		`<output xmlns="http://www.vmware.com/Products/ESX/5.0/esxcli">` +
		"\n<root>\n   " + strings.Join(lines, "\n   ") + "\n</root>\n</output>\n"
}

func (f Field) xml() []string {
	leaf := func(text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text))
		return "<" + f.kind() + ">" + escaped.String() + "</" + f.kind() + ">"
	}
	list, ok := f.Value.([]string)
	if !ok {
		return []string{leaf(f.joined(""))}
	}
	var leaves []string
	for _, item := range list {
		leaves = append(leaves, leaf(item))
	}
	return element("list", `type="string"`, leaves)
}

func element(name, attribute string, content []string) []string {
	lines := []string{"<" + name + " " + attribute + ">"}
	for _, line := range content {
		lines = append(lines, indentStep+line)
	}
	return append(lines, "</"+name+">")
}
