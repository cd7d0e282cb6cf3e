package modutil

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"plumb.vmware/internal/secret"
)

const (
	maxProblems = 25
	// Longer input is left out whole: the masker would not know a secret that was cut short.
	maxShown = 80
)

// problems counts everything that is wrong with the arguments, and keeps the first few.
type problems struct {
	kept  []string
	count int
}

func (p *problems) full() bool { return len(p.kept) == maxProblems }

func (p *problems) add(path, problem string) {
	p.count++
	if p.full() {
		return
	}
	if path != "" {
		problem = path + ": " + problem
	}
	p.kept = append(p.kept, problem)
}

func (p *problems) err(secrets *masker) error {
	if p.count == 0 {
		return nil
	}
	text := strings.Join(p.kept, "; ")
	if more := p.count - len(p.kept); more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return errors.New("invalid arguments: " + secrets.mask(text, Content))
}

// got ends a problem with the offending scalar, where that is safe.
func got(at place, raw any) string {
	text, _ := scalarText(raw)
	if at.secret || len(text) > maxShown || secret.LooksLikePassword(text) {
		return ""
	}
	if _, ok := raw.(string); ok {
		text = strconv.Quote(text)
	}
	return ", got " + text
}

var quoted = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\B'[^']*'\\B")

// withoutValue takes a secret out of a hook's error. Parsers quote fragments of
// their input, which no masker would know, so all that is quoted goes too.
func withoutValue(text string, raw any) string {
	var all masker
	all.hideAll(raw, Password)
	return quoted.ReplaceAllLiteralString(all.mask(text, Password), hidden)
}
