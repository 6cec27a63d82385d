package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"mvdan.cc/sh/v3/syntax"
)

// expansion stands in a word for a part whose value only the shell knows. No
// program has it in its name, and parsed again, as eval does, it stays unknown.
const expansion = "${_}"

// parsed is a command and its tree, which nobody changes.
type parsed struct {
	dialect Dialect
	command string
	file    *syntax.File
}

// lastParsed spares a command the four readings on its way, which are a tenth of a here-document's time.
var lastParsed atomic.Pointer[parsed]

// parse reads command as bash, of which POSIX is a subset, and as zsh, starting
// with the likelier one. The error is that of the first attempt.
func parse(d Dialect, command string) (*syntax.File, error) {
	if last := lastParsed.Load(); last != nil && last.dialect == d && last.command == command {
		return last.file, nil
	}
	variants := []syntax.LangVariant{syntax.LangBash, syntax.LangZsh}
	if d == Zsh {
		slices.Reverse(variants)
	}
	file, err := parseAs(variants[0], command)
	if err == nil {
		lastParsed.Store(&parsed{d, command, file})
	} else if file, err := parseAs(variants[1], command); err == nil {
		return file, nil
	}
	return file, err
}

// These bound how deep the parser can recurse, as a stack overflow is fatal.
const (
	maxParsed  = 512 << 10
	maxOpeners = 50_000
)

var errTooComplex = errors.New("too large to parse")

func parseAs(variant syntax.LangVariant, command string) (*syntax.File, error) {
	if len(command) > maxParsed || strings.Count(command, "(")+strings.Count(command, "{") > maxOpeners {
		return nil, errTooComplex
	}
	// The parser refuses invalid UTF-8, which to a shell is ordinary text.
	source := strings.NewReader(strings.ToValidUTF8(command, "\uFFFD"))
	return syntax.NewParser(syntax.Variant(variant)).Parse(source, "")
}

// CheckSyntax returns an error if command is neither valid bash nor valid zsh.
// It does not know fish's grammar.
func CheckSyntax(command string) error {
	if strings.Contains(command, "\x00") {
		return errNUL
	}
	if _, err := parse(Bash, command); err != nil && !errors.Is(err, errTooComplex) {
		return fmt.Errorf("shell syntax error at %w", err)
	}
	return nil
}

// wordValues returns each word without its quotes.
func wordValues(words []*syntax.Word) []string {
	values := make([]string, len(words))
	for i, word := range words {
		values[i] = partsValue(word.Parts, false)
	}
	return values
}

func partsValue(parts []syntax.WordPart, inDoubleQuotes bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(dropBackslashes(part.Value, inDoubleQuotes))
		case *syntax.SglQuoted:
			if part.Dollar {
				b.WriteString(dollarEscapes.Replace(part.Value))
			} else {
				b.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			b.WriteString(partsValue(part.Parts, true))
		default:
			b.WriteString(expansion)
		}
	}
	return b.String()
}

// dollarEscapes are the escapes of $'...' that can change how text parses.
var dollarEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\'`, "'", `\"`, `"`, `\\`, `\`, `\`, expansion)

func dropBackslashes(text string, inDoubleQuotes bool) string {
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!inDoubleQuotes || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
