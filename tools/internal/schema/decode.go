package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/tools/internal/nearmiss"
	"github.com/panewire/panewire/tools/internal/rawjson"
)

// Decode fills the struct that target points to from a tool's arguments, applying defaults and
// checking every tag. An error names the argument and never quotes a string that was given for it.
//
// It accepts null for an omitted argument, 5.0 for an integer, a lone string for a list of strings,
// digits for a string, a number or boolean for a string inside a map, and the spellings in lenient.go.
func Decode(arguments []byte, target any) error {
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	if !json.Valid(arguments) {
		return errors.New("the arguments are not valid JSON")
	}
	v := reflect.ValueOf(target).Elem()
	if problem := shapeOf(v.Type()).decode(arguments, v); problem != nil {
		return problem
	}
	return nil
}

// Given reports whether arguments that Decode has accepted set name.
func Given(arguments []byte, name string) bool {
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 {
		return false
	}
	if arguments = (&shape{kind: kindStruct}).unquote(arguments); arguments[0] == '{' {
		for member, value := range rawjson.Members(arguments) {
			if member == name && value[0] != 'n' {
				return true
			}
		}
	}
	return false
}

// Lower makes the integer argument name at most limit, if the struct that target points to has one.
func Lower(target any, name string, limit int) {
	v := reflect.ValueOf(target).Elem()
	s := shapeOf(v.Type())
	if i := s.fieldIndex(name); i >= 0 && s.fields[i].kind == kindInteger {
		v = v.FieldByIndex(s.fields[i].index)
		v.SetInt(min(v.Int(), int64(limit)))
	}
}

// argumentError gains its path on the way out, so that a good call never builds one.
type argumentError struct{ path, problem string }

func (e *argumentError) Error() string {
	if e.path == "" {
		return "the arguments " + e.problem
	}
	return fmt.Sprintf("argument %.120q %s", strings.TrimPrefix(e.path, "."), e.problem)
}

func (e *argumentError) within(step string) *argumentError {
	e.path = step + e.path
	return e
}

func problemf(format string, args ...any) *argumentError {
	return &argumentError{problem: fmt.Sprintf(format, args...)}
}

func mismatch(want string, data []byte) *argumentError {
	got := "a number"
	switch data[0] {
	case '"':
		got = "a string"
	case '{':
		got = "an object"
	case '[':
		got = "a list"
	case 't', 'f':
		got = "a boolean"
	case 'n':
		got = "null"
	}
	return problemf("must be %s, not %s", want, got)
}

func isNumber(data []byte) bool { return data[0] == '-' || data[0] >= '0' && data[0] <= '9' }
func isBool(data []byte) bool   { return data[0] == 't' || data[0] == 'f' }

func (s *shape) decode(data []byte, v reflect.Value) *argumentError {
	switch data = s.unquote(data); s.kind {
	case kindString:
		return s.decodeString(data, v)
	case kindBool:
		if !isBool(data) {
			return mismatch("true or false", data)
		}
		v.SetBool(data[0] == 't')
	case kindInteger:
		return decodeInteger(data, v)
	case kindNumber:
		if !isNumber(data) {
			return mismatch("a number", data)
		}
		n, err := strconv.ParseFloat(string(data), 64)
		if err != nil {
			return problemf("is too large")
		}
		v.SetFloat(n)
	case kindList:
		return s.decodeList(data, v)
	case kindPointer:
		v.Set(reflect.New(s.elem.typ))
		return s.elem.decode(data, v.Elem())
	case kindOpaque:
		if json.Unmarshal(data, v.Addr().Interface()) != nil {
			return problemf("has a value that cannot be read")
		}
	default:
		return s.decodeObject(data, v)
	}
	return nil
}

func (s *shape) decodeString(data []byte, v reflect.Value) *argumentError {
	switch {
	case data[0] == '"':
		v.SetString(rawjson.String(data))
	case s.takesNumber && isNumber(data):
		n, err := strconv.ParseFloat(string(data), 64)
		if err != nil {
			return problemf("is too large")
		}
		// 1.0 is an index, but a float would garble a long id or a version such as 1.10.
		if text := string(data); strings.ContainsAny(text, ".eE") && n == math.Trunc(n) && math.Abs(n) <= largestExact {
			v.SetString(formatNumber(n))
		} else {
			v.SetString(text)
		}
	case len(bytes.Trim(data, "0123456789")) == 0:
		v.SetString(string(data))
	default:
		return mismatch("a string", data)
	}
	return nil
}

const largestExact = 1 << 53

func decodeInteger(data []byte, v reflect.Value) *argumentError {
	if !isNumber(data) {
		return mismatch("an integer", data)
	}
	n, err := strconv.ParseFloat(string(data), 64)
	switch {
	case err != nil || math.Abs(n) > largestExact || v.OverflowInt(int64(n)):
		return problemf("is out of range")
	case n != math.Trunc(n):
		return problemf("must be an integer, not a fraction")
	}
	v.SetInt(int64(n))
	return nil
}

func (s *shape) decodeList(data []byte, v reflect.Value) *argumentError {
	if data[0] == '"' && s.elem.kind == kindString {
		v.Set(reflect.MakeSlice(s.typ, 1, 1))
		return s.elem.decode(data, v.Index(0))
	}
	if data[0] != '[' {
		return mismatch("a list", data)
	}
	n := countElements(data)
	v.Set(reflect.MakeSlice(s.typ, n, n))
	for i, element := range rawjson.Elements(data) {
		if problem := s.elem.decode(element, v.Index(i)); problem != nil {
			return problem.within(fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

func countElements(array []byte) (n int) {
	for range rawjson.Elements(array) {
		n++
	}
	return n
}

func (s *shape) decodeObject(data []byte, v reflect.Value) *argumentError {
	switch {
	case data[0] != '{':
		return mismatch("an object", data)
	case s.kind == kindRaw:
		v.SetBytes(data)
		return nil
	case s.kind == kindMap:
		return s.decodeMap(data, v)
	}
	return s.decodeStruct(data, v)
}

func (s *shape) decodeMap(object []byte, v reflect.Value) *argumentError {
	v.Set(reflect.MakeMap(s.typ))
	for name, data := range rawjson.Members(object) {
		element := reflect.New(s.elem.typ).Elem()
		switch {
		case s.elem.kind == kindRaw:
			element.SetBytes(data)
		case s.elem.kind == kindString && (isNumber(data) || isBool(data)):
			element.SetString(string(data))
		default:
			if problem := s.elem.decode(data, element); problem != nil {
				return problem.within("." + name)
			}
		}
		v.SetMapIndex(reflect.ValueOf(name).Convert(s.typ.Key()), element)
	}
	return nil
}

// hostsOrdering is an argument that Gemini CLI adds to every tool, and acts on itself.
const hostsOrdering = "wait_for_previous"

func (s *shape) decodeStruct(object []byte, v reflect.Value) *argumentError {
	given := make([]bool, len(s.fields))
	for name, data := range rawjson.Members(object) {
		i := s.argumentIndex(name)
		switch {
		case i < 0 && name == hostsOrdering:
			continue
		case i < 0:
			return s.unknown(name).within("." + name)
		case data[0] == 'n':
			continue
		case given[i]:
			return problemf("is given twice").within("." + name)
		}
		given[i] = true
		if problem := s.fields[i].set(data, v); problem != nil {
			return problem.within("." + name)
		}
	}
	for i, f := range s.fields {
		switch {
		case given[i]:
		case f.required:
			return problemf("is required").within("." + f.name)
		case f.fallback != nil:
			if problem := f.set(f.fallback, v); problem != nil {
				return problem.within("." + f.name)
			}
		}
	}
	return s.checkTargets(given, v)
}

// checkTargets keeps a caller's unset variable from choosing the default target.
// Some models fill every argument they do not need with "".
func (s *shape) checkTargets(given []bool, v reflect.Value) (problem *argumentError) {
	for i, f := range s.fields {
		switch {
		case !f.target || !given[i]:
		case v.FieldByIndex(f.index).Len() > 0:
			return nil
		case problem == nil:
			problem = problemf("is empty; name what is meant, or leave it out for the default").within("." + f.name)
		}
	}
	return problem
}

func (s *shape) unknown(name string) *argumentError {
	var names []string
	for _, f := range s.fields {
		if !f.hidden {
			names = append(names, f.name)
		}
	}
	if hint := nearmiss.Hint(name, names); hint != "" {
		return problemf("is unknown%s", hint)
	}
	if names == nil {
		return problemf("is unknown; there are no arguments")
	}
	return problemf("is unknown; the arguments are %s", strings.Join(names, ", "))
}

func (f *field) set(data []byte, parent reflect.Value) *argumentError {
	data = f.inUnits(f.value().unquote(data))
	// Counting first refuses a list of millions before it takes any memory.
	if f.max != nil && data[0] == '[' && f.value().kind == kindList {
		if problem := f.checkBounds(float64(countElements(data)), " items", false); problem != nil {
			return problem
		}
	}
	v := parent.FieldByIndex(f.index)
	if problem := f.decode(data, v); problem != nil {
		return problem
	}
	return f.check(reflect.Indirect(v))
}

func (f *field) check(v reflect.Value) *argumentError {
	switch f.value().kind {
	case kindString:
		if problem := f.checkEnum(v); problem != nil {
			return problem
		}
		return f.checkBounds(float64(v.Len()), " bytes", f.private)
	case kindList:
		return f.checkBounds(float64(v.Len()), " items", false)
	case kindInteger, kindNumber:
		if f.min != nil || f.max != nil {
			return f.checkBounds(v.Convert(reflect.TypeFor[float64]()).Float(), "", f.private)
		}
	}
	return nil
}

func (f *field) checkEnum(v reflect.Value) *argumentError {
	if f.enum == nil || slices.Contains(f.enum, v.String()) {
		return nil
	}
	if meant, ok := respell(v.String(), f.enum); ok {
		v.SetString(meant)
		return nil
	}
	return problemf("must be one of %s%s", strings.Join(f.enum, ", "), nearmiss.Hint(v.String(), f.enum))
}

func (f *field) checkBounds(n float64, unit string, private bool) *argumentError {
	var problem *argumentError
	switch {
	case f.min != nil && n == 0 && *f.min == 1 && unit != "":
		return problemf("must not be empty")
	case f.min != nil && n < *f.min:
		problem = problemf("must be at least %s%s", formatNumber(*f.min), unit)
	case f.max != nil && n > *f.max:
		problem = problemf("must be at most %s%s", formatNumber(*f.max), unit)
	default:
		return nil
	}
	if !private {
		problem.problem += ", not " + formatNumber(n)
	}
	return problem
}
