package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat splices text at the positions that go-toml's parser reports, since its encoder keeps no comments.
type tomlFormat struct{}

func (tomlFormat) decode(text string) (object, error) {
	settings := object{}
	err := toml.Unmarshal([]byte(text), &settings)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		cause, written := strings.TrimPrefix(err.Error(), "toml: "), strings.Split(text, "\n")[line-1]
		if rest := written[min(column-1, len(written)):]; rest != "" { // go-toml names only a character's first byte.
			cause = strings.Replace(cause, fmt.Sprintf("%#U", rest[0]), fmt.Sprintf("%#U", []rune(rest)[0]), 1)
		}
		err = fmt.Errorf("line %d, column %d: %s", line, column, cause)
	}
	return settings, err
}

// statement is a table's header, or a key with its value.
type statement struct {
	table, path        []string
	start, end         int // whole lines
	keyEnd, valueEnd   int
	commentsInTheValue []string
}

func statements(text string) (all []statement, err error) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.Comment {
			continue
		}
		var s statement
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			s.path, s.keyEnd = append(s.path, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
		}
		if s.valueEnd = s.keyEnd; node.Kind == unstable.KeyValue {
			s.path, s.valueEnd = slices.Concat(table, s.path), int(node.Raw.Offset+node.Raw.Length)
			s.commentsInTheValue = commentsIn(node.Value())
		} else {
			table = s.path
		}
		restOfLine, _, _ := strings.Cut(text[s.valueEnd:], "\n")
		s.table, s.start, s.end = table, strings.LastIndexByte(text[:s.keyEnd], '\n')+1,
			min(s.valueEnd+len(restOfLine)+1, len(text))
		all = append(all, s)
	}
	return all, parser.Error()
}

func commentsIn(node *unstable.Node) (found []string) {
	if node.Kind == unstable.Comment {
		found = append(found, strings.TrimSpace(string(node.Data)))
	}
	for children := node.Children(); children.Next(); {
		found = append(found, commentsIn(children.Node())...)
	}
	return found
}

func (tomlFormat) set(text string, path []string, value any) (string, error) {
	table, key, eol := path[:len(path)-1], path[len(path)-1], newline(text)
	var encoded strings.Builder
	if err := toml.NewEncoder(&encoded).SetTablesInline(true).Encode(object{key: value}); err != nil {
		return "", err
	}
	line := strings.TrimSpace(encoded.String())
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += eol
	}
	all, err := statements(text)
	if i := slices.IndexFunc(all, func(s statement) bool { return slices.Equal(s.path, path) }); i >= 0 {
		s := all[i]
		above := strings.Join(append(s.commentsInTheValue, ""), eol)
		return text[:s.start] + above + text[s.start:s.keyEnd] + strings.TrimPrefix(line, key) + text[s.valueEnd:], err
	}
	for _, s := range slices.Backward(all) {
		if slices.Equal(s.table, table) {
			return text[:s.end] + line + eol + text[s.end:], err
		}
	}
	if text != "" {
		text += eol
	}
	return text + "[" + strings.Join(table, ".") + "]" + eol + line + eol, err
}

func (tomlFormat) remove(text string, path []string) (string, error) {
	all, err := statements(text)
	eol := newline(text)
	for _, s := range slices.Backward(all) {
		if len(s.path) < len(path) || !slices.Equal(s.path[:len(path)], path) {
			continue
		}
		before := text[:s.start]
		if slices.Equal(s.path, s.table) && strings.HasSuffix(before, "\n"+eol) {
			before = strings.TrimSuffix(before, eol) // the blank line above a header goes with it
		}
		text = before + text[s.end:]
	}
	return text, err
}
