package policy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Line is what has been typed at a shell and has not run yet. The zero Line is an empty prompt.
type Line struct {
	Text   string // with the earlier lines of an unfinished command
	Lost   bool   // history, completion, an editing key or somebody else has changed it, so Text is only a guess
	Secret bool   // some of it must not be shown
}

// Keys is input to a shell's line editor.
type Keys struct {
	Pasted string // goes into the line as it is
	Typed  string
	Named  []string // as tmux names them
	Secret bool
	// Bourne says that the shell is bash, zsh or sh, of which it is known when they wait for more lines.
	Bourne bool
}

const (
	otherKey   = "\x1b"
	restOfLine = "(and whatever else the line holds by then)"
)

// keyText is what a key does to a line.
func keyText(key string) string {
	lower := strings.Replace(strings.ToLower(key), "^", "c-", 1)
	switch {
	case utf8.RuneCountInString(key) == 1:
		return key
	case strings.HasSuffix(lower, "enter"):
		return "\r"
	case lower == "space":
		return " "
	case lower == "bspace":
		return "\x7f"
	case len(lower) == 3 && strings.HasPrefix(lower, "c-") && unicode.IsLetter(rune(lower[2])):
		return string(lower[2] - 'a' + 1)
	case strings.Contains(lower, "c-") && strings.ContainsAny(lower[len(lower)-1:], "jmo") &&
		lower[len(lower)-2] == '-':
		return otherKey + "\r"
	}
	return otherKey
}

// Type returns the line after more input, and what that input has the shell run.
func (l Line) Type(keys Keys) (after Line, runs []Action) {
	input := keys.Typed
	for _, key := range keys.Named {
		input += keyText(key)
	}
	text := []byte(l.Text + strings.ReplaceAll(keys.Pasted, "\r", "\n"))
	entered := 0 // how much of text this input has entered; it is judged in one piece
	submit := func() (open bool) {
		if entered == 0 {
			return false
		}
		line := string(text[:entered])
		open = keys.Bourne && unfinished(line)
		if line = strings.TrimSuffix(line, "\n"); strings.TrimSpace(line) != "" {
			runs = append(runs, Action{line, func(j judge) {
				j.typed, j.open = true, open
				j.line(line)
			}})
		}
		return open
	}
	var lostOne bool
	for i := range len(input) {
		switch b := input[i]; {
		case b == '\r' || b == '\n' || b == 0x0f: // Ctrl-O runs the line too
			text = append(text, '\n')
			entered, lostOne = len(text), lostOne || l.Lost
			l.Lost = b == 0x0f // and then fetches the next from the history
		case b == 0x03:
			submit()
			text, entered, l.Lost = nil, 0, false
		case (b == 0x7f || b == '\b') && len(text) > 0 && text[len(text)-1] != '\n':
			_, size := utf8.DecodeLastRune(text)
			text = text[:len(text)-size]
		case b == 0x15 && !slices.Contains(text, '\n'):
			text = nil
		case b == '\f', b == 0x04 && len(text) == 0:
		case b < ' ' || b == 0x7f:
			l.Lost = true
		default:
			text = append(text, b)
		}
	}
	if submit() {
		l.Lost = l.Lost || lostOne
	} else {
		text = text[entered:]
	}
	if lostOne {
		runs = append(runs, unknown(restOfLine, "history, completion, "+
			"an editing key or somebody else has changed the line"))
	}
	return Line{string(text), l.Lost, len(text) > 0 && (l.Secret || keys.Secret)}, runs
}

// unfinished reports that bash and zsh would both wait for another line.
func unfinished(text string) bool {
	if tooNested(text) {
		return false
	}
	for _, variant := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		_, err := syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(text), "")
		if continued := err == nil && strings.HasSuffix(text, "\\\n"); !continued && !syntax.IsIncomplete(err) {
			return false
		}
	}
	return true
}
