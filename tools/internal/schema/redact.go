package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/panewire/panewire/tools/internal/nearmiss"
	"github.com/panewire/panewire/tools/internal/rawjson"
)

// Withheld stands in for a secret.
const Withheld = "[withheld]"

// HasSecret reports whether arguments set "secret" anywhere. It errs towards yes: a misspelt name, an
// ill-typed value and JSON that does not parse all count, since the text is no less secret for the slip.
func HasSecret(arguments []byte) bool {
	arguments = bytes.TrimSpace(arguments)
	return len(arguments) > 0 && (!json.Valid(arguments) || hasSecret(arguments, 0))
}

func hasSecret(data []byte, depth int) bool {
	const deepestArgument = 8
	if depth > deepestArgument {
		return true
	}
	switch data[0] {
	case '[':
		for _, element := range rawjson.Elements(data) {
			if hasSecret(element, depth+1) {
				return true
			}
		}
	case '{':
		for name, value := range rawjson.Members(data) {
			if value[0] != 'f' && value[0] != 'n' && meansSecret(name) || hasSecret(value, depth+1) {
				return true
			}
		}
	case '"':
		if bytes.IndexByte(data, '{') < 0 && !bytes.Contains(data, []byte(`\u007`)) {
			return false
		}
		inner := bytes.TrimSpace([]byte(rawjson.String(data)))
		if len(inner) == 0 || inner[0] != '{' && inner[0] != '[' {
			return false
		}
		if json.Valid(inner) {
			return hasSecret(inner, depth+1)
		}
		return bytes.Contains(inner, []byte("secret"))
	}
	return false
}

func meansSecret(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "secret") ||
		len(name) >= 5 && len(name) <= 7 && nearmiss.Distance(name, "secret") <= 1
}

// Digest returns arguments with each private value replaced by its length and hash. Whatever t does
// not describe counts as private; t is nil for a tool that does not exist.
func Digest(t reflect.Type, arguments []byte) json.RawMessage {
	return redact(t, arguments, func(dst, value []byte) []byte {
		if value[0] == '"' && json.Valid(value) {
			value = []byte(rawjson.String(value))
		}
		sum := sha256.Sum256(value)
		return fmt.Appendf(dst, `{"len":%d,"sha256":"%x"}`, len(value), sum[:6])
	})
}

// Withhold is like Digest but leaves no length or hash, from which a password could be guessed.
// It also returns the strings that it took out.
func Withhold(t reflect.Type, arguments []byte) (rest json.RawMessage, taken []string) {
	rest = redact(t, arguments, func(dst, value []byte) []byte {
		if value[0] == '"' && len(value) > len(`""`) && json.Valid(value) {
			taken = append(taken, rawjson.String(value))
		}
		return rawjson.AppendString(dst, Withheld)
	})
	return rest, taken
}

type concealer func(dst, value []byte) []byte

func redact(t reflect.Type, arguments []byte, conceal concealer) json.RawMessage {
	arguments = bytes.TrimSpace(arguments)
	switch {
	case len(arguments) == 0, string(arguments) == "null":
		return json.RawMessage("{}")
	case t == nil, !json.Valid(arguments):
		return conceal(nil, arguments)
	}
	return shapeOf(t).redact(nil, arguments, conceal)
}

func (s *shape) redact(dst, data []byte, conceal concealer) []byte {
	const longestPlainValue = 512
	s = s.value()
	switch data = s.unquote(data); {
	case s.kind == kindStruct && data[0] == '{':
		dst = append(dst, '{')
		for name, value := range rawjson.Members(data) {
			dst = appendKey(dst, name[:min(len(name), longestPlainValue)])
			if i := s.argumentIndex(name); i < 0 || s.fields[i].private && value[0] != 'n' {
				dst = conceal(dst, value)
			} else {
				dst = s.fields[i].redact(dst, s.fields[i].inUnits(value), conceal)
			}
		}
		return append(dst, '}')
	case s.kind == kindList && data[0] == '[':
		dst = append(dst, '[')
		for _, element := range rawjson.Elements(data) {
			dst = s.elem.redact(appendComma(dst), element, conceal)
		}
		return append(dst, ']')
	case len(data) > longestPlainValue, s.decode(data, reflect.New(s.typ).Elem()) != nil && data[0] != 'n':
		return conceal(dst, data)
	}
	compact := bytes.NewBuffer(dst)
	_ = json.Compact(compact, data) // redact has checked it
	return compact.Bytes()
}
