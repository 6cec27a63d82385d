package schema

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/panewire/panewire/tools/internal/rawjson"
)

var typeNames = map[kind]string{
	kindString: "string", kindBool: "boolean", kindInteger: "integer", kindNumber: "number",
	kindList: "array", kindMap: "object", kindStruct: "object", kindRaw: "object",
}

// Bounds stands for all minimums and maximums among what [Input] omits.
const Bounds = "(bounds)"

// Input returns the schema of a tool's arguments: one type for each property and no references, which is all that
// every host accepts. choices publishes hidden fields, by name, as enums.
// The optional fields in omit are left out, and so are the bounds if it has [Bounds].
func Input(t reflect.Type, choices map[string][]string, omit ...string) json.RawMessage {
	p := publisher{choices: choices, omit: omit}
	p.schema(&field{shape: shapeOf(t)})
	return p.out
}

// Output returns the schema of what Encode writes for t.
func Output(t reflect.Type) json.RawMessage {
	p := publisher{output: true}
	p.schema(&field{shape: shapeOf(t).value()})
	return p.out
}

type publisher struct {
	out     []byte
	output  bool
	choices map[string][]string
	omit    []string
}

func (p *publisher) schema(f *field) {
	p.out = append(p.out, '{')
	s := f.value()
	nullable := p.output && (f.kind == kindPointer || f.kind == kindRaw) && !f.omitEmpty
	if name, typed := typeNames[s.kind]; typed && nullable {
		p.raw("type", `["`+name+`","null"]`)
	} else if typed {
		p.raw("type", `"`+name+`"`)
	}
	if f.doc != "" {
		p.key("description")
		p.out = rawjson.AppendString(p.out, f.doc)
	}
	if f.enum != nil && s.kind == kindString && !nullable {
		p.strings("enum", f.enum)
	}
	if !p.output {
		p.constraints(f)
	}
	switch {
	case s.kind == kindStruct:
		p.properties(s)
	case s.kind == kindList:
		p.key("items")
		p.schema(&field{shape: s.elem})
	case s.kind == kindMap && p.output:
		p.key("additionalProperties")
		p.schema(&field{shape: s.elem})
	}
	p.out = append(p.out, '}')
}

func (p *publisher) constraints(f *field) {
	// An agent assumes false and 0, so saying them would only cost tokens.
	if fallback := string(f.fallback); fallback != "" && fallback != "false" && fallback != "0" {
		p.raw("default", fallback)
	}
	if slices.Contains(p.omit, Bounds) {
		return
	}
	low, high := "minimum", "maximum"
	switch f.value().kind {
	case kindList:
		low, high = "minItems", "maxItems"
	case kindString:
		return // the bounds count bytes, which JSON Schema cannot say
	}
	if f.min != nil {
		p.raw(low, formatNumber(*f.min))
	}
	if f.max != nil {
		p.raw(high, formatNumber(*f.max))
	}
}

func (p *publisher) properties(s *shape) {
	var required []string
	p.raw("properties", "{")
	for _, f := range s.fields {
		if !f.required && slices.Contains(p.omit, f.name) {
			continue
		}
		if f.hidden {
			if p.choices[f.name] == nil {
				continue
			}
			f = &field{shape: f.shape, name: f.name, doc: f.doc, enum: p.choices[f.name]}
		}
		p.key(f.name)
		p.schema(f)
		if f.required || p.output && !f.omitEmpty {
			required = append(required, f.name)
		}
	}
	p.out = append(p.out, '}')
	if required != nil {
		p.strings("required", required)
	}
}

func (p *publisher) key(name string) { p.out = appendKey(p.out, name) }

func (p *publisher) raw(name, value string) { p.out = append(appendKey(p.out, name), value...) }

func (p *publisher) strings(name string, values []string) {
	p.raw(name, "[")
	for _, value := range values {
		p.out = rawjson.AppendString(appendComma(p.out), value)
	}
	p.out = append(p.out, ']')
}
