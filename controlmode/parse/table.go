// Package parse reads what tmux prints: rows, ids, quoted values and environments. It does no I/O.
package parse

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
)

// Tagged returns the rest of each line that starts with a tag. A person's hooks may print among a plain client's lines.
func Tagged(out, tag string) (values []string) {
	for _, line := range SplitLines(out) {
		if value, ok := strings.CutPrefix(line, tag); ok {
			values = append(values, value)
		}
	}
	return values
}

// NewTag returns a prefix that tells our row from whatever the person's hooks print.
func NewTag() string { return rand.Text()[:8] }

// Tagged reads the row that a change printed. Its first column is an id, empty if the target is gone.
func (t Table[T]) Tagged(reply controlmode.Reply, tag string) (row T, err error) {
	for _, line := range reply.Lines() {
		if rest, ok := strings.CutPrefix(line, tag); ok && !strings.HasPrefix(rest, "\t") && t.Read(rest, &row) {
			return row, nil
		}
	}
	return row, fault.NotFound("the change was made, but its target ended before it could be described; " +
		"list_panes shows what exists")
}

// SplitLines gives the lines of typed text that are not empty.
func SplitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// Column ties one tmux format variable to a field of T.
type Column[T any] struct {
	variable string
	free     bool // holds text that people or programs choose
	set      func(*T, string)
}

// Table reads rows of tab-separated fields into values of T.
type Table[T any] []Column[T]

// Text is a column of text that holds no tab or newline.
func Text[T any](variable string, field func(*T) *string) Column[T] {
	return Column[T]{variable: variable, set: func(row *T, value string) { *field(row) = value }}
}

// FreeText is a column of text that people or programs choose.
func FreeText[T any](variable string, field func(*T) *string) Column[T] {
	c := Text(variable, field)
	c.free = true
	return c
}

// Number is a column of integers.
func Number[T any](variable string, field func(*T) *int) Column[T] {
	// tmux leaves a number empty where it does not apply.
	return Column[T]{variable: variable, set: func(row *T, value string) { *field(row), _ = strconv.Atoi(value) }}
}

// Optional is a column of integers that may be empty.
func Optional[T any](variable string, field func(*T) **int) Column[T] {
	return Column[T]{variable: variable, set: func(row *T, value string) {
		if n, err := strconv.Atoi(value); err == nil {
			*field(row) = &n
		}
	}}
}

// Flag is a column of 1 or 0.
func Flag[T any](variable string, field func(*T) *bool) Column[T] {
	return Column[T]{variable: variable, set: func(row *T, value string) { *field(row) = value == "1" }}
}

// Format is the tmux format that prints one row. Free text is safe in it only if it is lossless.
func (t Table[T]) Format(lossless bool) string {
	fields := make([]string, len(t))
	for i, c := range t {
		if c.free && lossless {
			fields[i] = controlmode.Field(c.variable)
		} else {
			fields[i] = "#{" + c.variable + "}"
		}
	}
	return strings.Join(fields, "\t")
}

// Read fills in a row from a line, and reports whether the line is one.
func (t Table[T]) Read(line string, row *T) bool {
	fields := controlmode.SplitFields(line)
	if len(fields) != len(t) {
		return false
	}
	for i, c := range t {
		c.set(row, fields[i])
	}
	return true
}

// First reads the first of lines. The row can be kept without the rest of their reply.
func (t Table[T]) First(lines []string) (row T, ok bool) {
	ok = len(lines) > 0 && t.Read(strings.Clone(lines[0]), &row)
	return row, ok
}

// Rows reads lines that must all be rows.
func (t Table[T]) Rows(lines []string) ([]T, error) {
	rows := make([]T, len(lines))
	for i, line := range lines {
		if !t.Read(line, &rows[i]) {
			return nil, fmt.Errorf("tmux gave a row that cannot be read: %q", line)
		}
	}
	return rows, nil
}

// Untag removes the tag that starts each true row, and reports whether all rows are beyond doubt.
func (t Table[T]) Untag(lines []string, tag string) bool {
	for i, line := range lines {
		rest, tagged := strings.CutPrefix(line, tag)
		if !tagged || strings.Count(rest, "\t") != len(t)-1 || strings.ContainsAny(rest, `\!`) {
			return false
		}
		lines[i] = rest
	}
	return true
}
