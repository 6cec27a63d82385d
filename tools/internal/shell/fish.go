package shell

import (
	"fmt"
	"strings"
)

var fishQuotes = spelling{"'", func(c byte) (string, bool) {
	switch {
	case c == '\'' || c == '\\':
		return `\` + string(rune(c)), true
	case c == '\n' || c == '\t':
		return backslashEscape(c), false
	case !printable(rune(c)):
		return fmt.Sprintf(`\X%02x`, c), false
	default:
		return string(rune(c)), true
	}
}}

// fishChildScript makes "fish -c" run its next argument. Given the command
// itself, fish 3.6 exits with 0 after a syntax error.
const fishChildScript = `'eval "true;$argv"'`

// fishText is the wrapper for fish. "builtin" gets past functions and
// abbreviations, and fish cannot redirect its own output for good.
func fishText(c WrapRequest, start, end string, subshell, returning bool) string {
	command, run := c.Text, "builtin eval %s"
	switch {
	case subshell:
		run = "command fish -c " + fishChildScript + " %s"
	case returning:
		run = `builtin source (builtin printf '%%s\n' %s|psub)`
	case strings.ContainsAny(command, "<>"):
		// eval returns 0 if nothing ran, even when a redirection failed.
		command = "true;" + command
	}
	// Only a function can print and then restore the status.
	mark := func(format string) string {
		return `builtin eval "function _pw;functions -e _pw;builtin printf '` + strings.Replace(format,
			"%d", "$status", 1) + `';return $status;end;_pw"`
	}
	line := func(word string) string { return mark(start) + "; " + fmt.Sprintf(run, word) + "; " + mark(end) }
	if file := c.stored(command); file != "" {
		return line(fmt.Sprintf("(begin;command cat %s;and command rm %[1]s;or echo false;end|string collect)",
			fishQuotes.word(file)))
	}
	pieces := fishQuotes.pieces(command)
	if len(pieces) == 1 {
		return line(pieces[0])
	}

	// fish redraws all of an unfinished command at each space, in quadratic time.
	// So finished commands collect a long one in a list, erased before it runs.
	// The list is counted, since Ctrl-C may have cost it a piece.
	list := "_pw" + c.ID
	var b strings.Builder
	for _, piece := range pieces {
		fmt.Fprintf(&b, "set -ga %s %s\r ", list, piece)
	}
	joined := fmt.Sprintf("(string join -- '' $%s|string collect;set -e %[1]s)", list)
	fmt.Fprintf(&b, "if set -q %s[%d]; %s; else; set -e %[1]s; end", list, len(pieces), line(joined))
	return b.String()
}
