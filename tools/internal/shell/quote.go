package shell

import (
	"cmp"
	"fmt"
	"strings"
)

// maxPiece bounds the part of a command on one physical line. With the wrapper
// it stays under 1024 bytes, all that busybox and macOS terminals keep of a line.
const maxPiece = 500

// A spelling writes any bytes as one shell word made of printable ASCII, which
// no line editor, locale or history expansion alters.
type spelling struct {
	open string // the quote that starts a piece; ' ends it
	// escape returns how to write a byte, and whether that goes inside the quotes.
	escape func(c byte) (text string, quoted bool)
}

// word spells text. A long word goes on after a backslash and a new line, with
// the quotes closed, since old bash forgets an open quote when it expands history.
func (s spelling) word(text string) string {
	return strings.Join(s.pieces(text), "\\\r")
}

// pieces spells text as one or more words that each fit on a line.
func (s spelling) pieces(text string) []string {
	if text == "" {
		return []string{"''"}
	}
	var pieces []string
	var b strings.Builder
	inQuotes := false
	setQuoted := func(quoted bool) {
		if quoted && !inQuotes {
			b.WriteString(s.open)
		} else if !quoted && inQuotes {
			b.WriteByte('\'')
		}
		inQuotes = quoted
	}
	for i := range len(text) {
		if b.Len() >= maxPiece {
			setQuoted(false)
			pieces = append(pieces, b.String())
			b.Reset()
		}
		escaped, quoted := s.escape(text[i])
		setQuoted(quoted)
		b.WriteString(escaped)
	}
	setQuoted(false)
	return append(pieces, b.String())
}

// plainQuotes is for text that is all printable.
var plainQuotes = spelling{"'", func(c byte) (string, bool) {
	if c == '\'' {
		return `\'`, false
	}
	return string(rune(c)), true
}}

// dollarQuotes is $'...', which bash and zsh have.
var dollarQuotes = spelling{"$'", func(c byte) (string, bool) {
	if c == '\'' {
		return `\'`, true
	}
	return backslashEscape(c), true
}}

// printfFormat is a format from which printf prints the text.
var printfFormat = spelling{"'", func(c byte) (string, bool) {
	switch c {
	case '\'':
		return `\'`, false
	case '%':
		return "%%", true
	default:
		return backslashEscape(c), true
	}
}}

// backslashEscape writes a byte as both printf and $'...' read it. It escapes
// "!" because history expansion takes neither place for quoted in every shell.
func backslashEscape(c byte) string {
	switch {
	case c == '\n':
		return `\n`
	case c == '\t':
		return `\t`
	case c == '\\':
		return `\\`
	case c == '!' || !printable(rune(c)):
		return fmt.Sprintf(`\%03o`, c)
	default:
		return string(rune(c))
	}
}

func printable(r rune) bool { return ' ' <= r && r <= '~' }

// typedWord returns keys that a POSIX shell reads as one word holding text.
func typedWord(d Dialect, text string) string {
	switch {
	case !strings.ContainsFunc(text, func(r rune) bool { return !printable(r) }):
		return plainQuotes.word(text)
	case d == Bash || d == Zsh:
		return dollarQuotes.word(text)
	default:
		return `"$(\printf ` + printfFormat.word(text) + `)"`
	}
}

// word writes text as one word of a file, which sh, bash, zsh and fish read alike.
func word(text string) string {
	var b strings.Builder
	for text != "" {
		// fish has escapes inside single quotes too.
		plain := strings.IndexAny(text, `'\`)
		if plain < 0 {
			plain = len(text)
		}
		if plain > 0 {
			b.WriteString("'" + text[:plain] + "'")
		} else {
			b.WriteString(`\` + text[:1])
		}
		text = text[max(plain, 1):]
	}
	return cmp.Or(b.String(), "''")
}

// dirWord is a directory as cd takes it, in which only a leading ~ is expanded.
func dirWord(dir string) string {
	switch rest, inHome := strings.CutPrefix(dir, "~/"); {
	case dir == "~" || inHome && rest == "":
		return "~"
	case inHome:
		return "~/" + word(rest)
	case !strings.HasPrefix(dir, "/"):
		dir = "./" + dir // or CDPATH would apply
	}
	return word(dir)
}
