package controlmode

import "strings"

var formatEscaper = strings.NewReplacer("#", "#{a:35}", ",", "#,", "}", "#}")

// EscapeFormat returns a format that expands to text, alone or as a branch or
// operand inside #{...}. Use it for arguments that tmux expands, such as names
// and start directories, where #(...) would otherwise run a shell command.
//
// display-message also passes its format through strftime, so double each "%"
// for that command.
func EscapeFormat(text string) string {
	// Doubling "#" is not enough: tmux keeps "##[" as it is.
	return formatEscaper.Replace(text)
}

// Field returns a format that prints a variable, such as "window_name", on one
// line and without tabs, whatever it holds. Join fields with tabs, and read them
// with [SplitFields]. The tmux client must run with -u.
func Field(variable string) string {
	// Backslashes are hidden too, so that any in the reply are tmux's own
	// escapes, which differ between versions.
	return "#{s/!/!e/;s/\n/!n/;s/\t/!t/;s/\\\\/!b/:" + variable + "}"
}

// SplitFields splits a line at tabs and decodes each [Field]. Plain #{...}
// fields may be mixed in where the value is an id, a number, flags or a layout.
func SplitFields(line string) []string {
	fields := strings.Split(line, "\t")
	if hasEscapes(line) {
		for i, field := range fields {
			if hasEscapes(field) {
				fields[i] = decodeField(field)
			}
		}
	}
	return fields
}

func hasEscapes(s string) bool {
	return strings.IndexByte(s, '!') >= 0 || strings.IndexByte(s, '\\') >= 0
}

func decodeField(field string) string {
	out := make([]byte, 0, len(field))
	for field != "" {
		b, width := unescape(field)
		out, field = append(out, b), field[width:]
	}
	return string(out)
}

// unescape returns the first byte that s stands for, and the length of its spelling.
func unescape(s string) (b byte, width int) {
	var letters, meanings string
	switch {
	case len(s) < 2:
	case s[0] == '!':
		letters, meanings = "entb", "!\n\t\\"
	case s[0] == '\\':
		if len(s) >= 4 && isOctal(s[1], s[2], s[3]) {
			return octal(s[1], s[2], s[3]), 4
		}
		letters, meanings = "abfrv$", "\a\b\f\r\v$"
	}
	if letters != "" {
		if i := strings.IndexByte(letters, s[1]); i >= 0 {
			return meanings[i], 2
		}
	}
	return s[0], 1
}
