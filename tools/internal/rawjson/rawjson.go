// Package rawjson walks JSON that is known to be valid, without copying it, and writes JSON strings.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// Members yields the names and values of a valid object.
func Members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for rest := skip(object[1:]); rest[0] != '}'; {
			var name, value []byte
			name, rest = cut(rest)
			value, rest = cut(rest)
			if !yield(String(name), value) {
				return
			}
		}
	}
}

// Elements yields the indexes and values of a valid array.
func Elements(array []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i, rest := 0, skip(array[1:]); rest[0] != ']'; i++ {
			var value []byte
			value, rest = cut(rest)
			if !yield(i, value) {
				return
			}
		}
	}
}

// String returns the text of a valid string.
func String(quoted []byte) string {
	if body := quoted[1 : len(quoted)-1]; bytes.IndexByte(body, '\\') < 0 && utf8.Valid(body) {
		return string(body)
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // valid by contract
	return s
}

// skip passes over space and the punctuation between values.
func skip(data []byte) []byte {
	for {
		switch data[0] {
		case ' ', '\t', '\r', '\n', ',', ':':
			data = data[1:]
		default:
			return data
		}
	}
}

// cut splits the first value from the rest of the object or array that holds it.
func cut(data []byte) (value, rest []byte) {
	depth := 0
	for i := 0; ; i++ {
		switch data[i] {
		case '"':
			for i++; data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return data[:i], data[i:]
			}
			depth--
		case ' ', '\t', '\r', '\n', ',', ':':
			if depth == 0 {
				return data[:i], skip(data[i:])
			}
		}
	}
}

// plain marks the bytes that stand for themselves in a JSON string.
var plain = func() (table [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

func plainLength(s string) int {
	for i := range len(s) {
		if !plain[s[i]] {
			return i
		}
	}
	return len(s)
}

// AppendString appends s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i := plainLength(s); i < len(s); i += plainLength(s[i:]) {
		b := s[i]
		r, size := utf8.DecodeRuneInString(s[i:])
		// Some clients split their input at the Unicode line separators too.
		if size > 1 && r != '\u2028' && r != '\u2029' && r != '\u0085' {
			i += size
			continue
		}
		dst = append(dst, s[copied:i]...)
		switch r {
		case '"', '\\':
			dst = append(dst, '\\', b)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\t':
			dst = append(dst, '\\', 't')
		default:
			dst = append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		}
		i += size
		copied = i
	}
	return append(append(dst, s[copied:]...), '"')
}
