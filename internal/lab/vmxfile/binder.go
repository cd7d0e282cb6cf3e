package vmxfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Paths converts between the file names in a .vmx and the API's datastore paths.
type Paths interface {
	ToAPI(name string) string
	ToFile(datastorePath string) string
}

// binder ties keys to fields, so that one description serves both directions. When writing, it
// leaves out a key whose field is unset or holds the default.
type binder struct {
	*Dictionary
	paths   Paths
	reading bool
	err     error
}

// bind ties a key to a field. When reading, an absent key gives the field its default.
func bind[T comparable](
	b *binder, key string, field *T, absent T, parse func(string) (T, error), format func(T) string,
) {
	if !b.reading {
		if *field != absent {
			b.Set(key, format(*field))
		}
		return
	}
	*field = absent
	if text, ok := b.Lookup(key); ok {
		value, err := parse(text)
		if err != nil {
			b.refuse(key)
			return
		}
		*field = value
	}
}

func (b *binder) refuse(key string) {
	b.err = errors.Join(b.err, fmt.Errorf("invalid value %q for %s", b.Get(key), key))
}

func (b *binder) text(key string, field *string, absent string) {
	if b.reading || *field != "" {
		bind(b, key, field, absent, func(s string) (string, error) {
			return s, nil
		}, func(s string) string { return s })
	}
}

// choice is text that must be one of a list, whose first is the default.
func choice[T ~string](b *binder, key string, field *T, choices ...T) {
	if !b.reading && *field == "" {
		return
	}
	bind(b, key, field, choices[0], func(s string) (T, error) {
		if i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(string(c), s) }); i >= 0 {
			return choices[i], nil
		}
		return "", strconv.ErrSyntax
	}, func(value T) string { return string(value) })
}

// translated is a choice that the file and the API spell differently: pairs of the API's word and the file's.
func translated[T ~string](b *binder, key string, field *T, pairs ...[2]T) {
	var word T
	var words []T
	for _, pair := range pairs {
		words = append(words, pair[1])
		if pair[0] == *field {
			word = pair[1]
		}
	}
	choice(b, key, &word, words...)
	if b.reading {
		*field = pairs[slices.Index(words, word)][0]
	}
}

func (b *binder) boolean(key string, field *bool, absent bool) {
	bind(b, key, field, absent,
		func(s string) (bool, error) { return strconv.ParseBool(strings.ToLower(s)) },
		func(on bool) string { return strings.ToUpper(strconv.FormatBool(on)) })
}

func (b *binder) flag(key string, field **bool, absent bool) {
	if optional(b, field) {
		b.boolean(key, *field, absent)
	}
}

func number[T int32 | int64](b *binder, key string, field *T, absent T) {
	bind(b, key, field, absent, func(s string) (T, error) {
		n, err := strconv.ParseInt(s, 10, 64)
		return T(n), err
	}, func(n T) string { return fmt.Sprint(n) })
}

// limit is a number, where -1 and a word both mean none.
func (b *binder) limit(key string, field **int64, none string) {
	if b.reading && b.Is(key, none) {
		*field = new(int64(-1))
	} else if optional(b, field) {
		number(b, key, *field, -1)
	}
}

// scaled is a number that the file holds in a larger unit than the API.
func (b *binder) scaled(key string, field *int64, unit, absent int64) {
	bind(b, key, field, absent, func(s string) (int64, error) {
		n, err := strconv.ParseFloat(s, 64)
		return int64(n*float64(unit) + 0.5), err
	}, func(n int64) string { return strconv.FormatFloat(float64(n)/float64(unit), 'f', -1, 64) })
}

// optional reports whether there is a value to bind. When reading, it makes one.
func optional[T any](b *binder, field **T) bool {
	if b.reading && *field == nil {
		*field = new(T)
	}
	return *field != nil
}

// present reports whether a file that is being read has the device.
func (b *binder) present(device string, absent bool) (on bool) {
	b.boolean(device+".present", &on, absent)
	return on
}
