package core

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Show writes a value of a change as a playbook could hold it.
func Show(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// List quotes names for a message, and counts those past the twentieth.
func List(names []string) string {
	const limit = 20
	if len(names) == 0 {
		return "none"
	}
	quoted := make([]string, min(len(names), limit))
	for i := range quoted {
		quoted[i] = `"` + names[i] + `"`
	}
	if len(names) > limit {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-limit))
	}
	return strings.Join(quoted, ", ")
}
