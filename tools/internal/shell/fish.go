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
func fishText(command string, marks Marks, subshell bool) string {
	runner := "builtin eval"
	if subshell {
		runner = "command fish -c " + fishChildScript
	} else if strings.ContainsAny(command, "<>") {
		// eval returns 0 if nothing ran, even when a redirection failed.
		command = "true;" + command
	}
	start, end := markFormats(Fish, marks)
	line := func(word string) string {
		return fmt.Sprintf("builtin printf '%s'; %s %s; builtin printf '%s' $status", start, runner, word, end)
	}
	pieces := fishQuotes.pieces(command)
	if len(pieces) == 1 {
		return line(pieces[0])
	}

	// fish redraws all of an unfinished command at each space, in quadratic time.
	// So finished commands collect a long one in a list, erased before it runs.
	// The list is counted, since Ctrl-C may have cost it a piece.
	list := "_pw" + marks.ID
	var b strings.Builder
	for _, piece := range pieces {
		fmt.Fprintf(&b, "set -ga %s %s\r ", list, piece)
	}
	joined := fmt.Sprintf("(string join -- '' $%s|string collect;set -e %[1]s)", list)
	fmt.Fprintf(&b, "if set -q %s[%d]; %s; else; set -e %[1]s; end", list, len(pieces), line(joined))
	return b.String()
}
