// Package schema derives from a Go struct everything that a tool needs of it: its JSON Schema,
// a strict decoder, an encoder, a compact text form and a redacted form for logs.
//
// Fields are described by tags:
//
//	json:"name,omitempty"  the name; omitempty applies to results
//	doc:"..."              the description
//	default:"30"           the value of an omitted or null argument
//	enum:"a,b"             the allowed values
//	min:"1" max:"9"        bounds on a number, on a list's length or on a string's bytes
//	required:"true"        the argument must be given
//	target:"true"          it chooses what to act on, so it may be empty only beside another that is not
//	terse:"true"           the text form leaves it out when it is false, 0, null or empty
//	usual:"true"           the brief form leaves it out with this value, in place of false and null; "*" is any
//	private:"true"         logs hold only its length and hash
//	prose:"true"           a result's field that holds our own sentences, as note, hint and error do
//	hidden:"true"          accepted but not published, unless the caller of Input gives its choices
//
// Embedded structs are flattened, and an outer field hides an inner one of the same name.
package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// NumberTaker marks a string type that also accepts a JSON number.
type NumberTaker interface{ TakesNumber() }

type kind int

const (
	kindString kind = iota
	kindBool
	kindInteger
	kindNumber
	kindList
	kindMap
	kindStruct
	kindPointer
	kindRaw    // json.RawMessage, which holds an object
	kindOpaque // any, or a type with its own MarshalJSON
)

// shape is what reflection found out about a type, once.
type shape struct {
	typ         reflect.Type
	kind        kind
	elem        *shape
	fields      []*field
	takesNumber bool
}

type field struct {
	*shape
	name, doc string
	usual     string
	index     []int
	enum      []string
	fallback  []byte // the default, as JSON
	min, max  *float64

	required, target, private, hidden, prose, terse, omitEmpty bool
}

var shapes sync.Map // reflect.Type -> *shape

func shapeOf(t reflect.Type) *shape {
	if s, ok := shapes.Load(t); ok {
		return s.(*shape)
	}
	s := &shape{typ: t, kind: kindOf(t), takesNumber: t.Implements(reflect.TypeFor[NumberTaker]())}
	switch s.kind {
	case kindList, kindMap, kindPointer:
		s.elem = shapeOf(t.Elem())
	case kindStruct:
		s.fields = fieldsOf(t)
	}
	shapes.Store(t, s)
	return s
}

func kindOf(t reflect.Type) kind {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return kindRaw
	case t.Kind() == reflect.Pointer:
		return kindPointer
	case t.Kind() == reflect.Interface, t.Implements(reflect.TypeFor[json.Marshaler]()):
		return kindOpaque
	case t.Kind() == reflect.String:
		return kindString
	case t.Kind() == reflect.Bool:
		return kindBool
	case zero.CanInt():
		return kindInteger
	case zero.CanFloat():
		return kindNumber
	case t.Kind() == reflect.Slice:
		return kindList
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return kindMap
	case t.Kind() == reflect.Struct:
		return kindStruct
	}
	panic(fmt.Sprintf("schema: %s has no JSON form", t))
}

func fieldsOf(t reflect.Type) []*field {
	var fields []*field
	add := func(f *field) {
		i := slices.IndexFunc(fields, func(other *field) bool { return other.name == f.name })
		if i < 0 {
			fields = append(fields, f)
		} else if len(f.index) < len(fields[i].index) {
			fields[i] = f
		}
	}
	for sf := range t.Fields() {
		switch tag := sf.Tag.Get("json"); {
		case tag == "-":
		case sf.Anonymous && tag == "":
			for _, inner := range shapeOf(sf.Type).fields {
				f := *inner
				f.index = slices.Concat(sf.Index, inner.index)
				add(&f)
			}
		case sf.IsExported():
			add(newField(sf))
		}
	}
	return fields
}

func newField(sf reflect.StructField) *field {
	name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
	if name == "" {
		panic(fmt.Sprintf("schema: field %s has no json name", sf.Name))
	}
	f := &field{
		shape: shapeOf(sf.Type), name: name, index: sf.Index, doc: sf.Tag.Get("doc"),
		min: bound(sf, "min"), max: bound(sf, "max"), usual: sf.Tag.Get("usual"),
		required:  sf.Tag.Get("required") == "true",
		target:    sf.Tag.Get("target") == "true",
		terse:     sf.Tag.Get("terse") == "true",
		private:   sf.Tag.Get("private") == "true",
		hidden:    sf.Tag.Get("hidden") == "true",
		prose:     sf.Tag.Get("prose") == "true" || name == "note" || name == "hint" || name == "error",
		omitEmpty: strings.Contains(options, "omitempty"),
	}
	if enum := sf.Tag.Get("enum"); enum != "" {
		f.enum = strings.Split(enum, ",")
	}
	if fallback := sf.Tag.Get("default"); fallback != "" {
		if f.value().kind == kindString {
			fallback = strconv.Quote(fallback)
		}
		f.fallback = []byte(fallback)
	}
	return f
}

func bound(sf reflect.StructField, key string) *float64 {
	text := sf.Tag.Get(key)
	if text == "" {
		return nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("schema: field %s: %s: %v", sf.Name, key, err))
	}
	return &n
}

// value looks through a pointer.
func (s *shape) value() *shape {
	if s.kind == kindPointer {
		return s.elem.value()
	}
	return s
}

func (s *shape) fieldIndex(name string) int {
	return slices.IndexFunc(s.fields, func(f *field) bool { return f.name == name })
}

// of returns the field's value in a result, and whether it is to be written.
func (f *field) of(parent reflect.Value) (reflect.Value, bool) {
	v := parent.FieldByIndex(f.index)
	switch {
	case !f.omitEmpty, f.kind == kindStruct:
		return v, true
	case f.kind == kindList, f.kind == kindMap, f.kind == kindRaw:
		return v, v.Len() > 0
	}
	return v, !v.IsZero()
}

func formatNumber(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
