package schema

import (
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

// Text renders a result struct compactly and completely: one line of key=value pairs, then under
// their names the multi-line strings and lists of lines, verbatim, and the lists of structs, one
// row a line.
func Text(result any) string { return (&renderer{}).text(result) }

// Brief is Text without what goes without saying: false, null, empty lists and usual values.
func Brief(result any) string {
	if text := (&renderer{brief: true}).text(result); text != "" {
		return text
	}
	return Text(result)
}

// inBrief reports whether the brief form has a field with this value.
func (f *field) inBrief(v reflect.Value) bool {
	const noticeableSeconds = 5
	switch {
	case f.usual == "*", f.name == "effective_timeout", f.name == "uri":
		return false
	case f.name == "elapsed_seconds" && v.CanFloat():
		return v.Float() >= noticeableSeconds
	case f.usual != "":
		return strings.Trim(string(f.encode(nil, v)), `"`) != f.usual
	case f.kind == kindList, f.kind == kindMap:
		return v.Len() > 0
	}
	return f.kind != kindBool && f.kind != kindPointer || !v.IsZero()
}

func (r *renderer) text(result any) string {
	v := reflect.Indirect(reflect.ValueOf(result))
	blocks := r.pairs(nil, "", shapeOf(v.Type()), v)
	if r.lineBegun {
		r.endLine()
	}
	for _, b := range blocks {
		r.line("", b.name+":")
		r.block(b, "")
	}
	return strings.TrimSuffix(string(r.out), "\n")
}

type renderer struct {
	out       []byte
	lineBegun bool
	brief     bool
}

// block is a value that takes lines of its own.
type block struct {
	name  string
	shape *shape
	value reflect.Value
}

// pairs writes the fields that fit on the current line and returns the others.
func (r *renderer) pairs(blocks []block, prefix string, s *shape, v reflect.Value) []block {
	for _, f := range s.fields {
		value, present := f.of(v)
		if !present || r.brief && !f.inBrief(value) ||
			(f.terse && (value.IsZero() || (value.Kind() == reflect.Slice && value.Len() == 0))) {
			continue
		}
		inner := f.shape
		if inner.kind == kindPointer && !value.IsNil() {
			inner, value = inner.elem, value.Elem()
		}
		switch {
		case inner.kind == kindStruct:
			blocks = r.pairs(blocks, prefix+f.name+".", inner, value)
		case (inner.kind == kindList || inner.kind == kindMap) && value.Len() > 0,
			inner.kind == kindString && strings.Contains(value.String(), "\n"):
			blocks = append(blocks, block{prefix + f.name, inner, value})
		default:
			r.pair(prefix+f.name, inner, value)
		}
	}
	return blocks
}

func (r *renderer) block(b block, indent string) {
	// Indenting everything that belongs to a row keeps its text from passing for another row.
	switch elem := b.shape.elem; {
	case b.shape.kind == kindString:
		r.lines(indent, b.value.String())
	case b.shape.kind == kindMap:
		for _, key := range sortedKeys(b.value) {
			r.out = append(r.out, indent...)
			r.pair(key.String(), elem, b.value.MapIndex(key))
			r.endLine()
		}
	case elem.kind == kindString:
		for i := range b.value.Len() {
			r.lines(indent, b.value.Index(i).String())
		}
	case elem.value().kind == kindStruct:
		for i := range b.value.Len() {
			r.row(elem.value(), reflect.Indirect(b.value.Index(i)), indent)
		}
	default:
		r.line(indent, string(b.shape.encode(nil, b.value)))
	}
}

func (r *renderer) row(s *shape, v reflect.Value, indent string) {
	r.out = append(r.out, indent...)
	blocks := r.pairs(nil, "", s, v)
	r.endLine()
	for _, b := range blocks {
		r.line(indent+" ", b.name+":")
		r.block(b, indent+"  ")
	}
}

func (r *renderer) pair(name string, s *shape, v reflect.Value) {
	if r.lineBegun {
		r.out = append(r.out, ' ')
	}
	r.lineBegun = true
	r.out = append(appendWord(r.out, name), '=')
	if s.kind == kindString {
		r.out = appendWord(r.out, v.String())
	} else {
		r.out = s.encode(r.out, v)
	}
}

// appendWord quotes text only as much as is needed to see where it ends.
func appendWord(dst []byte, text string) []byte {
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return strconv.AppendQuote(dst, text)
	case text != "" && !strings.ContainsAny(text, ` "'`):
		return append(dst, text...)
	case !strings.Contains(text, `"`):
		return append(append(append(dst, '"'), text...), '"')
	case !strings.Contains(text, "'"):
		return append(append(append(dst, '\''), text...), '\'')
	}
	return strconv.AppendQuote(dst, text)
}

func (r *renderer) lines(indent, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		r.line(indent, line)
	}
}

func (r *renderer) line(indent, text string) {
	r.out = append(append(r.out, indent...), text...)
	r.endLine()
}

func (r *renderer) endLine() {
	r.out = append(r.out, '\n')
	r.lineBegun = false
}
