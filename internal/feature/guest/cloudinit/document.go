package cloudinit

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is content that a task gives as text or as a mapping. A nil one is empty.
type Document struct {
	text    string
	mapping map[string]any
}

// UnmarshalArg implements modutil's hook. Text saved on Windows gives the same bytes as any other.
func (d *Document) UnmarshalArg(raw any) error {
	switch raw := raw.(type) {
	case map[string]any:
		d.mapping = raw
	case string:
		if strings.TrimSpace(raw) != "" {
			d.text = strings.ReplaceAll(strings.TrimPrefix(raw, "\ufeff"), "\r\n", "\n")
		}
	default:
		return errors.New("must be text or a mapping")
	}
	return nil
}

func (d *Document) yaml() string {
	switch {
	case d == nil:
		return ""
	case d.mapping == nil:
		return d.text
	}
	return render(unambiguous(d.mapping))
}

func (d *Document) cloudConfig() string {
	if d != nil && d.mapping != nil {
		return "#cloud-config\n" + d.yaml()
	}
	return d.yaml()
}

func (d *Document) json() string {
	if d.mapping == nil {
		return d.text
	}
	text, _ := json.Marshal(d.mapping) // it came from JSON
	return string(text)
}

func render(value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(value) // JSON's types and parsed nodes cannot fail
	return text.String()
}

var plainWord = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

// unambiguous quotes all text but plain words. The guest reads YAML 1.1, in which 0644, 1:30 and = are no text.
func unambiguous(value any) any {
	switch value := value.(type) {
	case map[string]any:
		mapping := make(map[string]any, len(value))
		for key, item := range value {
			mapping[key] = unambiguous(item)
		}
		return mapping
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = unambiguous(item)
		}
		return list
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.String()}
	case string:
		if !plainWord.MatchString(value) {
			return quoted(value)
		}
	}
	return value
}

func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
}
