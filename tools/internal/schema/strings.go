package schema

import "reflect"

// EachString calls visit with each string of the struct that v points to, at any depth,
// in the fields that hold prose or whose names are wanted. Maps are passed over.
func EachString(v any, wanted func(name string) bool, visit func(name string, prose bool, text *string)) {
	var walk func(f *field, s *shape, v reflect.Value)
	walk = func(f *field, s *shape, v reflect.Value) {
		switch s.kind {
		case kindString:
			if text, ok := v.Addr().Interface().(*string); ok {
				visit(f.name, f.prose, text)
			}
		case kindPointer:
			if !v.IsNil() {
				walk(f, s.elem, v.Elem())
			}
		case kindList:
			for i := range v.Len() {
				walk(f, s.elem, v.Index(i))
			}
		case kindStruct:
			for _, inner := range s.fields {
				holdsStructs := inner.value().kind == kindStruct ||
					inner.kind == kindList && inner.elem.value().kind == kindStruct
				value, err := v.FieldByIndexErr(inner.index)
				if err == nil && (holdsStructs || inner.prose || wanted(inner.name)) {
					walk(inner, inner.shape, value)
				}
			}
		}
	}
	walk(nil, shapeOf(reflect.TypeOf(v)), reflect.ValueOf(v))
}
