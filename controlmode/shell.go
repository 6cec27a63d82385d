package controlmode

import "strings"

// ShellWord returns text as one literal word for a POSIX shell, such as the one
// that run-shell and pipe-pane start. Those expand formats first; see [EscapeFormat].
func ShellWord(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
