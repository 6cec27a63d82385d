package e2e

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

// result is a tool's structured result, and its text form.
type result struct {
	value
	text string
}

// value is decoded JSON. Its methods take a path such as "results.0.pane_id", or "" for the value
// itself, and fail the test if nothing of the right type is there.
type value struct {
	t   testing.TB
	raw any
}

func parseValue(t testing.TB, text string) value {
	t.Helper()
	v := value{t: t}
	if err := json.Unmarshal([]byte(text), &v.raw); err != nil {
		t.Fatalf("%v in %.3000q", err, text)
	}
	return v
}

func toJSON(t testing.TB, v any) string {
	t.Helper()
	encoded, err := json.Marshal(v)
	check(t, err)
	return string(encoded)
}

func (v value) String() string { return toJSON(v.t, v.raw) }

func (v value) find(path string) (found any, ok bool) {
	found = v.raw
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		switch parent := found.(type) {
		case args:
			if found, ok = parent[step]; !ok {
				return nil, false
			}
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, false
			}
			found = parent[i]
		default:
			return nil, false
		}
	}
	return found, true
}

// has reports whether the path exists, even as null.
func (v value) has(path string) bool {
	_, ok := v.find(path)
	return ok
}

func (v value) get(path string) value {
	v.t.Helper()
	found, ok := v.find(path)
	if !ok {
		v.t.Fatalf("no %s in %.3000s", path, v)
	}
	return value{v.t, found}
}

func typedAt[T any](v value, path string) T {
	v.t.Helper()
	typed, ok := v.get(path).raw.(T)
	if !ok {
		v.t.Fatalf("%s is not a %T in %.3000s", path, typed, v)
	}
	return typed
}

func (v value) str(path string) string    { v.t.Helper(); return typedAt[string](v, path) }
func (v value) float(path string) float64 { v.t.Helper(); return typedAt[float64](v, path) }
func (v value) num(path string) int       { v.t.Helper(); return int(v.float(path)) }
func (v value) is(path string) bool       { v.t.Helper(); return typedAt[bool](v, path) }

func (v value) list(path string) []value {
	v.t.Helper()
	var values []value
	for _, element := range typedAt[[]any](v, path) {
		values = append(values, value{v.t, element})
	}
	return values
}

// strs returns a list of strings.
func (v value) strs(path string) []string { v.t.Helper(); return v.pluck(path, "") }

// pluck returns one string field of each element of a list.
func (v value) pluck(path, field string) []string {
	v.t.Helper()
	texts := []string{}
	for _, element := range v.list(path) {
		texts = append(texts, element.str(field))
	}
	return texts
}

// want takes pairs of a path and the value, compared as JSON, that must be there.
func (v value) want(pairs ...any) {
	v.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		path := pairs[i].(string)
		got, want := v.get(path), parseValue(v.t, toJSON(v.t, pairs[i+1]))
		if !reflect.DeepEqual(got.raw, want.raw) {
			v.t.Fatalf("%s is %.1000s, want %.1000s\nin %.3000s", path, got, want, v)
		}
	}
}
