package schema

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/tools/internal/rawjson"
)

// Encode appends result as JSON that is valid against Output. Unlike encoding/json it writes a nil
// slice as [] and a nil map as {}, and leaves <, > and & alone.
func Encode(dst []byte, result any) []byte {
	v := reflect.ValueOf(result)
	return shapeOf(v.Type()).encode(dst, v)
}

func (s *shape) encode(dst []byte, v reflect.Value) []byte {
	switch s.kind {
	case kindString:
		return rawjson.AppendString(dst, v.String())
	case kindBool:
		return strconv.AppendBool(dst, v.Bool())
	case kindInteger:
		return strconv.AppendInt(dst, v.Int(), 10)
	case kindNumber:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			panic("schema: a result holds a number that JSON cannot")
		}
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, s.typ.Bits())
	case kindList:
		dst = append(dst, '[')
		for i := range v.Len() {
			dst = s.elem.encode(appendComma(dst), v.Index(i))
		}
		return append(dst, ']')
	case kindMap:
		dst = append(dst, '{')
		for _, key := range sortedKeys(v) {
			dst = s.elem.encode(appendKey(dst, key.String()), v.MapIndex(key))
		}
		return append(dst, '}')
	case kindStruct:
		dst = append(dst, '{')
		for _, f := range s.fields {
			if value, present := f.of(v); present {
				dst = f.encode(appendKey(dst, f.name), value)
			}
		}
		return append(dst, '}')
	case kindPointer:
		if v.IsNil() {
			return append(dst, "null"...)
		}
		return s.elem.encode(dst, v.Elem())
	case kindRaw:
		if v.Len() == 0 {
			return append(dst, "null"...)
		}
		return append(dst, v.Bytes()...)
	}
	encoded, err := json.Marshal(v.Interface())
	if err != nil {
		panic(err)
	}
	return append(dst, encoded...)
}

func sortedKeys(m reflect.Value) []reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

// appendComma separates a value from the one before it, if there is one.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendKey(dst []byte, name string) []byte {
	return append(rawjson.AppendString(appendComma(dst), name), ':')
}
