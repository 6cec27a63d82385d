package schema

import (
	"reflect"
	"slices"
	"strings"
)

// RewriteText passes the free text in a struct through rewrite:
// each string, each list of strings as one, and the values of maps. Ids, cursors and enumerations are left out.
// Rewrite gets the field's name and a copy, which it may change.
func RewriteText(pointer any, rewrite func(field string, texts []string)) {
	v := reflect.ValueOf(pointer)
	shapeOf(v.Type()).rewriteText(v, "", rewrite)
}

func (s *shape) rewriteText(v reflect.Value, name string, rewrite func(string, []string)) {
	switch {
	case s.kind == kindString && v.Len() > 0:
		text := []string{v.String()}
		if rewrite(name, text); text[0] != v.String() {
			v.SetString(text[0])
		}
	case s.kind == kindPointer && !v.IsNil():
		s.elem.rewriteText(v.Elem(), name, rewrite)
	case s.typ == reflect.TypeFor[[]string]() && v.Len() > 0:
		lines := slices.Clone(v.Interface().([]string)) // A record may share them.
		rewrite(name, lines)
		v.Set(reflect.ValueOf(lines))
	case s.kind == kindList:
		for i := range v.Len() {
			s.elem.rewriteText(v.Index(i), name, rewrite)
		}
	case s.kind == kindMap && s.elem.kind == kindString:
		for key, value := range v.Seq2() {
			text := []string{value.String()}
			if rewrite(name, text); text[0] != value.String() {
				v.SetMapIndex(key, reflect.ValueOf(text[0]).Convert(s.elem.typ))
			}
		}
	case s.kind == kindStruct:
		for _, f := range s.fields {
			ours := f.enum != nil || f.name == "cursor" || f.name == "outcome" || strings.HasSuffix(f.name, "_id")
			if value, err := v.FieldByIndexErr(f.index); err == nil && !ours {
				f.rewriteText(value, f.name, rewrite)
			}
		}
	}
}
