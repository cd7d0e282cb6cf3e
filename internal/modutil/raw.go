package modutil

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// plain copies raw into the types that JSON decodes to: nil, bool, string,
// json.Number, []any and map[string]any. Hooks and callers of Decode may use others.
func plain(raw any, depth int) (any, error) {
	switch raw.(type) {
	case nil, bool, string, json.Number:
		return raw, nil
	}
	switch v := reflect.ValueOf(raw); {
	case v.CanInt(), v.CanUint():
		return json.Number(fmt.Sprintf("%d", raw)), nil
	case v.CanFloat():
		return json.Number(strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())), nil
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.Kind() != reflect.Slice && v.Kind() != reflect.Map:
		return nil, fmt.Errorf("a %T cannot be an argument", raw)
	case depth >= maxDepth:
		return nil, errTooDeep
	case v.Kind() == reflect.Slice:
		return plainList(v, depth+1)
	default:
		return plainMapping(v, depth+1)
	}
}

func plainList(v reflect.Value, depth int) (_ []any, err error) {
	list := make([]any, v.Len())
	for i := range list {
		list[i], err = plain(v.Index(i).Interface(), depth)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func plainMapping(v reflect.Value, depth int) (_ map[string]any, err error) {
	mapping := make(map[string]any, v.Len())
	for key, value := range v.Seq2() {
		if mapping[fmt.Sprint(key.Interface())], err = plain(value.Interface(), depth); err != nil {
			return nil, err
		}
	}
	return mapping, nil
}

// scalarText spells a scalar as Ansible would where text was meant.
func scalarText(raw any) (string, bool) {
	switch raw := raw.(type) {
	case string:
		return raw, true
	case json.Number:
		return string(raw), true
	case bool:
		if raw {
			return "True", true
		}
		return "False", true
	}
	return "", false
}

func isBlank(raw any) bool {
	text, ok := raw.(string)
	return ok && strings.TrimSpace(text) == ""
}

// typeName describes raw without showing it.
func typeName(raw any) string {
	switch raw.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case json.Number:
		return "a number"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "text"
}

// eachLeaf visits the strings and numbers in raw, but not its keys.
func eachLeaf(raw any, visit func(string)) {
	switch raw := raw.(type) {
	case string:
		visit(raw)
	case json.Number:
		visit(string(raw))
	case []any:
		for _, item := range raw {
			eachLeaf(item, visit)
		}
	case map[string]any:
		for _, item := range raw {
			eachLeaf(item, visit)
		}
	}
}
