// Package filter selects the rows of a listing by keys such as "window__window_name__contains":
// any number of relations, then a field, then an optional operator.
package filter

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/tools/internal/nearmiss"
)

const (
	separator = "__"
	// mostRelations bounds the work, which multiplies with each relation to many rows.
	mostRelations = 2
)

// Kind describes one type of row.
type Kind struct {
	Row       reflect.Type        // a struct of strings, ints and bools, whose json names are the fields
	Relations map[string]Relation // a row matches when any related row does
	Aliases   map[string]string   // other names for a field, or for relations and a field
}

// Relation leads from a row to others.
type Relation struct {
	To     *Kind
	Follow func(row any) []any
}

// Filter is one compiled key with its operand.
type Filter struct {
	Key   string
	path  []Relation
	field reflect.StructField
	test  func(string) bool
}

// Compile checks every key and operand, and returns the filters in the order of their keys.
func Compile(kind *Kind, operands map[string]Operand) ([]Filter, error) {
	var filters []Filter
	for _, key := range slices.Sorted(maps.Keys(operands)) {
		f := Filter{Key: key}
		rest, err := f.resolve(kind, strings.Split(key, separator))
		if err == nil {
			f.test, err = newTest(rest, f.field.Type.Kind(), operands[key])
		}
		if err != nil {
			return nil, fmt.Errorf("filter %q: %w", key, err)
		}
		filters = append(filters, f)
	}
	return filters, nil
}

// resolve follows steps as far as a field, and returns the operator that is left.
func (f *Filter) resolve(kind *Kind, steps []string) (operator string, err error) {
	name, rest := steps[0], steps[1:]
	if alias, ok := kind.Aliases[name]; ok {
		return f.resolve(kind, append(strings.Split(alias, separator), rest...))
	}
	if relation, ok := kind.Relations[name]; ok {
		if len(rest) == 0 {
			return "", fmt.Errorf("%s is a relation; add a field, as in %s__%s", name, name, relation.To.fields()[0])
		}
		if f.path = append(f.path, relation); len(f.path) > mostRelations {
			return "", fmt.Errorf("it goes through more than %d relations; shorten it", mostRelations)
		}
		return f.resolve(relation.To, rest)
	}
	fields := kind.fields()
	at := slices.Index(fields, name)
	if at < 0 {
		return "", unknown("field", name, append(fields, slices.Sorted(maps.Keys(kind.Relations))...))
	}
	f.field = kind.columns()[at]
	if len(rest) == 0 {
		return "eq", nil
	}
	return strings.Join(rest, separator), nil
}

func (k *Kind) fields() []string {
	var names []string
	for _, field := range k.columns() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

func unknown(what, name string, known []string) error {
	hint := nearmiss.Hint(name, known)
	if hint == "" {
		hint = "; use one of " + strings.Join(known, ", ")
	}
	return fmt.Errorf("unknown %s %q%s", what, name, hint)
}

// Related reports whether the filter follows a relation.
func (f Filter) Related() bool { return len(f.path) > 0 }

// Matches reports whether row passes.
func (f Filter) Matches(row any) bool { return slices.ContainsFunc(f.Values(row), f.test) }

// Values returns, as text, what the filter looks at for row.
func (f Filter) Values(row any) []string {
	rows := []any{row}
	for _, relation := range f.path {
		var next []any
		for _, from := range rows {
			next = append(next, relation.Follow(from)...)
		}
		rows = next
	}
	values := make([]string, len(rows))
	for i, end := range rows {
		switch value := reflect.ValueOf(end).FieldByIndex(f.field.Index); value.Kind() {
		case reflect.Bool:
			values[i] = strconv.FormatBool(value.Bool())
		case reflect.Int:
			values[i] = strconv.FormatInt(value.Int(), 10)
		default:
			values[i] = value.String()
		}
	}
	return values
}

// columns are the row's own fields and those of the structs that it embeds.
func (k *Kind) columns() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(k.Row),
		func(field reflect.StructField) bool { return field.Anonymous })
}
