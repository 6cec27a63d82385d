package parse

import (
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

// Unescape undoes the C-style escapes of tmux's show-* commands, in text whose own backslashes are doubled.
func Unescape(text string) string {
	const letters, meanings = "abfnrtvs0", "\a\b\f\n\r\t\v \x00"
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(text, `\`)
		out.WriteString(plain)
		if !found || rest == "" {
			return out.String()
		}
		b, width := rest[0], 1
		if n, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8); err == nil && len(rest) >= 3 {
			b, width = byte(n), 3
		} else if at := strings.IndexByte(letters, b); at >= 0 {
			b = meanings[at]
		}
		out.WriteByte(b)
		text = rest[width:]
	}
}

var escapedVariable = lazy.Regexp(`\\+\$[A-Za-z_{]`)

// MendDollars removes the backslash that tmux 3.4 puts before every $name that
// it prints. In quoted text $name has one already, so an even number gives it away.
func MendDollars(text string) string {
	return escapedVariable().ReplaceAllStringFunc(text, func(match string) string { return match[1-len(match)%2:] })
}

// Unquote reads a value as show-options prints it. Strings are one quoted word.
// Keys and commands are printed as they are, and come back so.
func Unquote(printed string) string {
	printed = MendDollars(printed)
	last := len(printed) - 1
	if last > 0 && printed[0] == printed[last] && (printed[0] == '"' || printed[0] == '\'') {
		return Unescape(printed[1:last])
	}
	dangling := (len(printed)-len(strings.TrimRight(printed, `\`)))%2 == 1
	if dangling || strings.Contains(printed, " ") {
		return printed
	}
	return Unescape(printed)
}
