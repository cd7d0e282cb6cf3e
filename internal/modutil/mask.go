package modutil

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"plumb.vmware/internal/secret"
)

const (
	hidden = "********"
	// Shorter content, such as "1" or "true", is in every message by chance.
	minContent = 6
	// A shorter password is scrubbed only as a whole word. Blanking the "e" of
	// every name would ruin the result and spell the password out.
	minInsideWord = 4
)

// masker scrubs known secrets from text. It is safe for concurrent use.
type masker struct {
	mu      sync.Mutex
	secrets map[string]Secrecy
	built   map[Secrecy]*scrubber
}

func (m *masker) hide(value string, level Secrecy) {
	length := len(strings.TrimSpace(value))
	if level == Public || length == 0 || level == Content && length < minContent {
		return
	}
	if level == Password {
		m.hide(strings.ToLower(value), Content) // as a message has it if it was given as a host's name too
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.secrets == nil {
		m.secrets = map[string]Secrecy{}
	}
	if m.secrets[value] < level {
		m.secrets[value] = level
		m.built = nil
	}
}

func (m *masker) hideAll(raw any, level Secrecy) {
	if level != Public {
		eachLeaf(raw, func(leaf string) { m.hide(leaf, level) })
	}
}

// mask scrubs the secrets of at least the given level.
func (m *masker) mask(text string, level Secrecy) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.built == nil {
		m.built = map[Secrecy]*scrubber{}
	}
	if s := m.built[level]; s == nil || len(text) > s.reach {
		m.built[level] = newScrubber(m.secrets, level, 4*len(text))
	}
	return m.built[level].scrub(text)
}

// maskMessage also takes out what looks like a secret.
func (m *masker) maskMessage(text string) string { return secret.HideInMessage(m.mask(text, Content)) }

type scrubber struct {
	anywhere *strings.Replacer
	words    []string
	reach    int // the longest text that it is good for
}

// newScrubber leaves out secrets longer than longest. No spelling is shorter than its secret,
// and spelling out the user data of a whole fleet for the sake of a short message takes seconds.
func newScrubber(secrets map[string]Secrecy, level Secrecy, longest int) *scrubber {
	s := scrubber{reach: math.MaxInt}
	all := map[string]bool{}
	for value, secrecy := range secrets {
		switch length := len(strings.TrimSpace(value)); {
		case secrecy < level:
		case length > longest:
			s.reach = min(s.reach, length-1)
		default:
			for _, form := range slices.Concat(spellings(value), spellings(strings.TrimSpace(value))) {
				all[form] = true
			}
		}
	}
	// Longest first, so that a secret that starts with another leaves no tail.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(all), longestFirst) {
		if len(form) < minInsideWord {
			s.words = append(s.words, form)
		} else {
			pairs = append(pairs, form, hidden)
		}
	}
	s.anywhere = strings.NewReplacer(pairs...)
	return &s
}

// spellings returns the forms that a secret takes in errors from Go, SOAP, HTTP and the shell.
func spellings(value string) []string {
	unquote := func(s string) string { return s[1 : len(s)-1] }
	var inXML strings.Builder
	_ = xml.EscapeText(&inXML, []byte(value)) // a Builder cannot fail
	inJSON, _ := json.Marshal(value)          // nor can a string
	return slices.Compact([]string{
		value,
		unquote(strconv.Quote(value)),
		unquote(strconv.QuoteToASCII(value)),
		unquote(string(inJSON)),
		inXML.String(),
		xmlMarkup.Replace(value),
		xmlQuotes.Replace(xmlMarkup.Replace(value)),
		url.QueryEscape(value),
		url.User(value).String(),
		strings.ReplaceAll(value, "'", `'\''`),
	})
}

// Servers use the named entities, where Go writes numbers.
var (
	xmlMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	xmlQuotes = strings.NewReplacer(`"`, "&quot;", "'", "&apos;")
)

func (s *scrubber) scrub(text string) string {
	text = s.anywhere.Replace(text)
	for _, word := range s.words {
		text = scrubWord(text, word)
	}
	return text
}

func scrubWord(text, word string) string {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return out.String() + text[copied:]
		}
		start, end := from+i, from+i+len(word)
		if inWord(utf8.DecodeLastRuneInString(text[:start])) || inWord(utf8.DecodeRuneInString(text[end:])) {
			from = start + 1
			continue
		}
		out.WriteString(text[copied:start] + hidden)
		from, copied = end, end
	}
}
