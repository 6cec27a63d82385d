package shell

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panewire/panewire/controlmode/lazy"
)

// longestTyped is the most text that is given to a line editor, where there is another way.
const longestTyped = 1500

var (
	// disturbsHooks finds what could remove the hooks or their way to the terminal.
	disturbsHooks = lazy.Regexp(`PROMPT_COMMAND|PS0|PROMPT_EOL_MARK|pre(cmd|exec)|__pw_|(^|[\s;&|(])(exec|eval)\s`)
	// history finds what history expansion would take up.
	history = lazy.Regexp(`![^\s=]|^\^|\n\^`)
	// quotedURL finds what zsh's url-quote-magic would escape.
	quotedURL = lazy.Regexp(`://\S*[^\w\s./:@%+,-]`)
	// foreignToFish finds what fish reads otherwise than bash, or not at all.
	foreignToFish = lazy.Regexp(`[\\(){}\[\]` + "`" +
		`]|\$([^a-zA-Z_]|$)|<<|<>|>\||\|&|;;|&\S|(^|[;&|]\s*)(\w+=\S*\s*($|[;&|\n])|` +
		`(begin|end|if|else|for|while|switch|case|function|and|or|not|time|break|continue|return|!)(\s|$|;))`)
)

// IsPlain reports that a shell with hooks, given the command as a paste at its prompt, takes it whole,
// reads it as a script would, and lives on to mark its end.
func IsPlain(d Dialect, command string, limits Limits) bool {
	unsafe := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' ||
			r > unicode.MaxASCII && strings.Contains(string(limits), beyondASCII)
	}
	if len(command) > longestTyped || !utf8.ValidString(command) || strings.ContainsFunc(command, unsafe) ||
		strings.Contains(string(limits), anyCommand) || !strings.Contains(string(limits), claims) ||
		strings.HasSuffix(command, `\`) {
		return false
	}
	if e := effectsOf(d, command); e.endsShell || e.sources || e.lateOutput || disturbsHooks().MatchString(command) {
		return false
	}
	variant := syntax.LangBash
	if d == Zsh {
		variant = syntax.LangZsh
	}
	file, err := syntax.NewParser(syntax.Variant(variant),
		syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	bare, commented := withoutSingleQuotes(file, command)
	switch d {
	case Bash:
		severalCommands := file.Stmts[len(file.Stmts)-1].Pos().Line() > 1
		return !history().MatchString(bare) && (!severalCommands || !strings.Contains(string(limits), severalLines))
	case Zsh:
		return !commented && !history().MatchString(bare) && !quotedURL().MatchString(bare)
	}
	return !strings.Contains(command, `\`) && !foreignToFish().MatchString(strings.ReplaceAll(strings.NewReplacer("&&",
		";", ">&", ">").Replace(bare), "\n", ";"))
}

// withoutSingleQuotes blanks out what stands in them, and reports whether there is a comment.
func withoutSingleQuotes(file *syntax.File, command string) (bare string, commented bool) {
	text := []byte(command)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			commented = true
		case *syntax.DblQuoted:
			return false // History expansion does not look into the substitutions there.
		case *syntax.SglQuoted:
			if !node.Dollar && node.Left.Line() == node.Right.Line() {
				for i := node.Left.Offset(); i <= node.Right.Offset(); i++ {
					text[i] = 'x'
				}
			}
		}
		return true
	})
	return string(text), commented
}
