package live

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// column ties one tmux format variable to a field of T.
type column[T any] struct {
	variable string
	free     bool // holds text that people or programs choose
	set      func(*T, string)
}

// table reads rows of tab-separated fields into values of T.
type table[T any] []column[T]

func text[T any](variable string, field func(*T) *string) column[T] {
	return column[T]{variable: variable, set: func(row *T, value string) { *field(row) = value }}
}

func freeText[T any](variable string, field func(*T) *string) column[T] {
	c := text(variable, field)
	c.free = true
	return c
}

func number[T any](variable string, field func(*T) *int) column[T] {
	// tmux leaves a number empty where it does not apply.
	return column[T]{variable: variable, set: func(row *T, value string) { *field(row), _ = strconv.Atoi(value) }}
}

func optional[T any](variable string, field func(*T) **int) column[T] {
	return column[T]{variable: variable, set: func(row *T, value string) {
		if n, err := strconv.Atoi(value); err == nil {
			*field(row) = &n
		}
	}}
}

func flag[T any](variable string, field func(*T) *bool) column[T] {
	return column[T]{variable: variable, set: func(row *T, value string) { *field(row) = value == "1" }}
}

func (t table[T]) format(lossless bool) string {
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

func (t table[T]) read(line string, row *T) bool {
	fields := controlmode.SplitFields(line)
	if len(fields) != len(t) {
		return false
	}
	for i, c := range t {
		c.set(row, fields[i])
	}
	return true
}

func (t table[T]) first(lines []string) (row T, ok bool) {
	ok = len(lines) > 0 && t.read(lines[0], &row)
	return row, ok
}

func (t table[T]) rows(lines []string) ([]T, error) {
	rows := make([]T, len(lines))
	for i, line := range lines {
		if !t.read(line, &rows[i]) {
			return nil, fmt.Errorf("tmux gave a row that cannot be read: %q", line)
		}
	}
	return rows, nil
}

// list runs a list-* command. With nothing running, a listing is empty.
//
// Encoding free text losslessly doubles tmux's work, so it first asks plainly,
// and keeps that answer if no value in it could have been misread.
func (t table[T]) list(ctx context.Context, s *Server, args ...string) ([]T, error) {
	ask := func(format string) ([]string, error) {
		reply, err := s.query(ctx, append(controlmode.Command(args), "-F", format))
		if nothingRuns(err) {
			return nil, nil
		}
		return reply.Lines(), err
	}
	if !s.machine.Remote() && !s.readsUnattached(ctx) {
		tag := newTag()
		lines, err := ask(tag + t.format(false))
		if err != nil {
			return nil, err
		}
		if t.untag(lines, tag) {
			return t.rows(lines)
		}
	}
	lines, err := ask(t.format(true))
	if err != nil {
		return nil, err
	}
	return t.rows(lines)
}

// untag removes the tag that starts each true row, and reports whether all rows are beyond doubt.
func (t table[T]) untag(lines []string, tag string) bool {
	for i, line := range lines {
		rest, tagged := strings.CutPrefix(line, tag)
		if !tagged || strings.Count(rest, "\t") != len(t)-1 || strings.ContainsAny(rest, `\!`) {
			return false
		}
		lines[i] = rest
	}
	return true
}
