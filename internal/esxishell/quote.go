package esxishell

import (
	"fmt"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*$`)

// quote makes any text one word of a shell command. It cannot keep a program from taking a leading
// dash for an option: paths are absolute, and values follow "--" or "--option=".
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// words makes a command of a program and its arguments.
func words(argv ...string) string {
	quoted := make([]string, len(argv))
	for i, word := range argv {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// script fills each %s of a format with one quoted word.
func script(format string, texts ...string) string {
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return fmt.Sprintf(format, quoted...)
}
