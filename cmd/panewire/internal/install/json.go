package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFormat edits the syntax tree itself, since hujson's Patch drops the comments next to a
// removed member and its Format rewrites the whole file.
type jsonFormat struct{ comments bool }

var strictJSON, commentedJSON = jsonFormat{}, jsonFormat{comments: true}

func parseJSON(text string) (hujson.Value, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	// A comment on the last line needs its end.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return root, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return root, nil
}

func packJSON(root hujson.Value, original string) string {
	if strings.TrimSpace(original) == "" {
		return root.String()
	}
	return strings.TrimSuffix(root.String(), "\n")
}

func (f jsonFormat) decode(text string) (settings object, err error) {
	root, err := parseJSON(text)
	switch {
	case err != nil:
		return nil, err
	case root.Value.Kind() != '{':
		return nil, errors.New("it does not hold a JSON object")
	case !f.comments && !root.IsStandard():
		return nil, errors.New("it has a comment or a trailing comma, which this host does not accept")
	}
	root.Standardize()
	err = json.Unmarshal(root.Pack(), &settings)
	return settings, err
}

// endOfList, in a path, adds an element to a list, as in a JSON pointer.
const endOfList = "-"

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

func (jsonFormat) set(text string, path []string, value any) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	indent := "  "
	if match := firstIndent.FindStringSubmatch(text); match != nil {
		indent = match[1]
	}
	at := &root
	for depth, key := range path {
		closingLine := newline(text) + strings.Repeat(indent, depth)
		parent, isObject := at.Value.(*hujson.Object)
		list, isList := at.Value.(*hujson.Array)
		switch at = at.Find("/" + key); {
		case at != nil:
		case isObject:
			at = appendMember(parent, key, closingLine, indent)
		case isList && key == endOfList:
			if len(list.Elements) == 0 {
				list.AfterExtra = hujson.Extra(closingLine)
			}
			list.Elements = append(list.Elements, hujson.Value{
				BeforeExtra: hujson.Extra(closingLine + indent), Value: &hujson.Object{},
			})
			at = &list.Elements[len(list.Elements)-1]
		default:
			return "", fmt.Errorf("%s is not a JSON object", strings.Join(path[:depth], "."))
		}
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	replacement, err := hujson.Parse(encoded.Bytes())
	if list, isList := replacement.Value.(*hujson.Array); isList {
		for i := 1; i < len(list.Elements); i++ {
			list.Elements[i].BeforeExtra = hujson.Extra(" ")
		}
	}
	// The comments inside the old value move in front of the new one.
	for inner := range at.All() {
		if inner != at {
			at.BeforeExtra = slices.Concat(at.BeforeExtra, comments(inner.BeforeExtra), comments(inner.AfterExtra))
		}
	}
	if list, isList := at.Value.(*hujson.Array); isList {
		at.BeforeExtra = slices.Concat(at.BeforeExtra, comments(list.AfterExtra))
	}
	at.Value = replacement.Value
	return packJSON(root, text), err
}

func comments(extra hujson.Extra) hujson.Extra {
	if extra.IsStandard() {
		return nil
	}
	return extra
}

const whitespace = " \t\r\n"

// appendMember adds an empty object on a line of its own, after any comment that ends the last member's line.
func appendMember(parent *hujson.Object, key, closingLine, indent string) *hujson.Value {
	trailing := strings.TrimRight(string(parent.AfterExtra), whitespace)
	closing := string(parent.AfterExtra[len(trailing):])
	if !strings.Contains(closing, "\n") && len(parent.Members) == 0 {
		closing = closingLine
	}
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(trailing + closingLine + indent), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	}
	if n := len(parent.Members); n > 0 && parent.Members[n-1].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{} // which is how hujson marks a trailing comma
	}
	parent.Members, parent.AfterExtra = append(parent.Members, member), hujson.Extra(closing)
	return &parent.Members[len(parent.Members)-1].Value
}

func (jsonFormat) remove(text string, path []string) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	target := root.Find(pointer(path))
	if target == nil {
		return text, nil
	}
	switch parent := root.Find(pointer(path[:len(path)-1])).Value.(type) {
	case *hujson.Object:
		removeMember(parent, target)
	case *hujson.Array: // Only strict JSON has one to change, so there is no comment to keep.
		parent.Elements = slices.DeleteFunc(parent.Elements, func(element hujson.Value) bool {
			return element.StartOffset == target.StartOffset
		})
		if len(parent.Elements) == 0 {
			parent.AfterExtra = nil
		}
	}
	return packJSON(root, text), nil
}

func pointer(path []string) string { return strings.Join(append([]string{""}, path...), "/") }

// removeAdded removes an empty object or list that stands where set would have added it: after other members, and last.
// A file's only member stays, since some hosts require it.
func (f jsonFormat) removeAdded(text string, path []string) (string, error) {
	root, err := parseJSON(text)
	if err != nil || root.Find(pointer(path)) == nil {
		return text, err
	}
	members := root.Find(pointer(path[:len(path)-1])).Value.(*hujson.Object).Members
	last := members[len(members)-1].Value
	if empty := (hujson.Value{Value: last.Value}).String(); empty != "{}" && empty != "[]" ||
		last.StartOffset != root.Find(pointer(path)).StartOffset || len(members) == 1 && len(path) == 1 {
		return text, nil
	}
	return f.remove(text, path)
}

func removeMember(parent *hujson.Object, target *hujson.Value) {
	i := slices.IndexFunc(parent.Members, func(m hujson.ObjectMember) bool {
		return m.Value.StartOffset == target.StartOffset
	})
	before, afterValue := comments(parent.Members[i].Name.BeforeExtra), target.AfterExtra
	parent.Members = slices.Delete(parent.Members, i, i+1)
	next := &parent.AfterExtra
	if i < len(parent.Members) {
		next = &parent.Members[i].Name.BeforeExtra
	} else if i > 0 {
		// A comma trails the new last member only if one trailed this one.
		last := &parent.Members[i-1].Value
		before, last.AfterExtra, afterValue = slices.Concat(comments(last.AfterExtra), before), afterValue, nil
	}
	if bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
		before = bytes.TrimRight(before, whitespace)
	}
	*next = slices.Concat(before, *next, comments(afterValue))
	if len(parent.Members) == 0 {
		parent.AfterExtra = comments(parent.AfterExtra)
	}
}
