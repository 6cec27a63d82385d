// Package screen picks from a transcript the lines that a result shows. It does no I/O.
package screen

import (
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Since is the rows that changed after pos, or all if that is 0, without the blank ones at either end.
func Since(rows []transcript.ScreenLine, pos transcript.Pos) []string {
	var lines []string
	for _, row := range rows {
		if row.Changed > pos || pos == 0 {
			lines = append(lines, row.Text)
		}
	}
	return TrimBlank(lines)
}

// TrimBlank leaves out the blank lines at either end.
func TrimBlank(lines []string) []string {
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 {
		return nil
	}
	lines = lines[first:]
	for strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Until is the rows that have not changed after pos.
func Until(rows []transcript.ScreenLine, pos transcript.Pos) (lines []string) {
	for _, row := range rows {
		if row.Changed <= pos {
			lines = append(lines, row.Text)
		}
	}
	return lines
}

// Unpadded trims, in place, the rows of a program that draws. Elsewhere a line's last space may be part of a prompt.
func Unpadded(text *transcript.Transcript, lines []string) []string {
	if text.Drawn() {
		for i, line := range lines {
			lines[i] = strings.TrimRight(line, " ")
		}
	}
	return lines
}

// Tail is the end of the screen's rows that changed after pos, for a result that must show why a wait ended.
func Tail(text *transcript.Transcript, pos transcript.Pos, within cut.Budget) []string {
	lines := Since(text.Screen(), pos)
	for i, line := range lines {
		lines[i] = shell.WithoutMarks(line)
	}
	lines, _ = within.Tail(Unpadded(text, lines))
	return lines
}

// Question is what someone at the pane would need to see to answer:
// a screen that a program has drawn, or the end of what was printed since.
func Question(text *transcript.Transcript, since transcript.Pos) []string {
	within := cut.Budget{Lines: 3, Bytes: 2000}
	if text.Drawn() {
		within, since = cut.Budget{Lines: 100, Bytes: 12000}, 0
	}
	lines := Since(text.Screen(), since)
	if len(lines) == 0 {
		within.Lines, lines = 1, Since(text.Screen(), 0)
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(shell.WithoutMarks(line), " ")
	}
	lines, _ = within.Tail(lines)
	return lines
}

// Besides returns excerpt, or nothing if lines hold all of it.
func Besides(excerpt, lines []string) []string {
	for _, row := range excerpt {
		row = strings.TrimRight(row, " ")
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.TrimRight(line, " ") == row }) {
			return excerpt
		}
	}
	return nil
}

// Beyond returns rows without those at their start with which lines end.
func Beyond(rows, lines []string) []string {
	same := func(a, b string) bool { return strings.TrimRight(a, " ") == strings.TrimRight(b, " ") }
	for n := min(len(rows), len(lines)); n > 0; n-- {
		if slices.EqualFunc(rows[:n], lines[len(lines)-n:], same) {
			return rows[n:]
		}
	}
	return rows
}
