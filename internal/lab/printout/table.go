package printout

import (
	"strings"
	"unicode/utf8"
)

// columns pads each cell to its column's width. A cell may hold newlines, which are printed raw.
func columns(rows [][]string, gap string, heading func(title string, width int) string) (lines []string, widths []int) {
	widths = make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range rows {
		var cells []string
		for i, cell := range row {
			if n == 0 {
				cell = heading(cell, widths[i])
			}
			cells = append(cells, cell+strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)))
		}
		lines = append(lines, strings.Join(cells, gap)+"\n")
	}
	return lines, widths
}

// VMTable prints the rows of getallvms below their centred headings.
func VMTable(rows [][]string) string {
	headings := []string{"Vmid", "Name", "File", "Guest OS", "Version", "Annotation"}
	lines, _ := columns(append([][]string{headings}, rows...), "   ", func(title string, width int) string {
		return strings.Repeat(" ", (width-len(title))/2) + title
	})
	return strings.Join(lines, "")
}
