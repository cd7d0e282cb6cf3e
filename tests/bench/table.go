package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// table is the report, in Markdown.
type table struct {
	heading     string
	rows, notes []string
}

// figure adds a row that has no target.
func (t *table) figure(work, measured string) { t.row(work, measured, "", "") }

// target adds a row, and says whether its target holds.
func (t *table) target(work, measured, target string, holds bool) {
	t.row(work, measured, target, map[bool]string{true: "yes", false: "**no**"}[holds])
}

func (t *table) row(cells ...string) {
	t.rows = append(t.rows, "| "+strings.Join(cells, " | ")+" |")
	fmt.Fprintln(os.Stderr, "  "+cells[0]+": "+cells[1])
}

// note adds a line below the table.
func (t *table) note(format string, args ...any) {
	t.notes = append(t.notes, "- "+fmt.Sprintf(format, args...))
}

func (t *table) print(w io.Writer) {
	fmt.Fprintf(w, "\n%s\n\n| Work | Measured | Target | Holds |\n|---|---|---|---|\n%s\n", t.heading,
		strings.Join(t.rows, "\n"))
	if len(t.notes) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(t.notes, "\n"))
	}
}

func seconds(d time.Duration) string {
	if d >= 10*time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
