package recording

import (
	"fmt"
	"slices"
	"strings"
)

const namesShown = 6

// notes collects what the copy does not have as the server has it.
type notes []note

// note is one kind of difference, with the names of what it concerns.
type note struct {
	text  string
	names []string
}

func (n *notes) add(text, name string) {
	i := slices.IndexFunc(*n, func(other note) bool { return other.text == text })
	if i < 0 {
		i, *n = len(*n), append(*n, note{text: text})
	}
	if names := &(*n)[i].names; name != "" && !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
}

func (n *notes) lines() []string {
	var lines []string
	for _, each := range *n {
		line := each.text
		if len(each.names) > 0 {
			line += ": " + strings.Join(each.names[:min(namesShown, len(each.names))], ", ")
		}
		if more := len(each.names) - namesShown; more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, line)
	}
	return lines
}
