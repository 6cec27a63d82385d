package schema

import (
	"reflect"
	"slices"
	"strings"
)

// eachText visits the strings, the lists of strings and the maps of strings in a value, at any depth.
func (s *shape) eachText(f *field, v reflect.Value, visit func(*field, reflect.Value)) {
	switch {
	case s.kind == kindString, (s.kind == kindList || s.kind == kindMap) && s.elem.kind == kindString:
		visit(f, v)
	case s.kind == kindPointer && !v.IsNil():
		s.elem.eachText(f, v.Elem(), visit)
	case s.kind == kindList:
		for i := range v.Len() {
			s.elem.eachText(f, v.Index(i), visit)
		}
	case s.kind == kindStruct:
		for _, inner := range s.fields {
			inner.eachText(inner, v.FieldByIndex(inner.index), visit)
		}
	}
}

// EachString calls visit with each string of a struct, given by its address, in the fields that hold prose or whose
// names are wanted. Lists of strings and maps are passed over.
func EachString(pointer any, wanted func(name string) bool, visit func(name string, prose bool, text *string)) {
	shapeOf(reflect.TypeOf(pointer)).eachText(nil, reflect.ValueOf(pointer), func(f *field, v reflect.Value) {
		if text, ok := v.Addr().Interface().(*string); ok && (f.prose || wanted(f.name)) {
			visit(f.name, f.prose, text)
		}
	})
}

// RewriteText passes the free text in a struct through rewrite:
// each string, each list of strings as one, and the values of maps. Ids, cursors and enumerations are left out.
// Rewrite gets the field's name and a copy, which it may change.
func RewriteText(pointer any, rewrite func(field string, texts []string)) {
	shapeOf(reflect.TypeOf(pointer)).eachText(nil, reflect.ValueOf(pointer), func(f *field, v reflect.Value) {
		one := func(text reflect.Value) (_ string, changed bool) {
			texts := []string{text.String()}
			rewrite(f.name, texts)
			return texts[0], texts[0] != text.String()
		}
		switch {
		case v.Len() == 0, f.enum != nil, f.name == "cursor", f.name == "outcome", strings.HasSuffix(f.name, "_id"):
		case v.Kind() == reflect.Slice:
			lines := slices.Clone(v.Interface().([]string)) // A record may share them.
			rewrite(f.name, lines)
			v.Set(reflect.ValueOf(lines))
		case v.Kind() == reflect.Map:
			for key, value := range v.Seq2() {
				if text, changed := one(value); changed {
					v.SetMapIndex(key, reflect.ValueOf(text))
				}
			}
		default:
			if text, changed := one(v); changed {
				v.SetString(text)
			}
		}
	})
}
