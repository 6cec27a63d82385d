package shell

import (
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/transcript"
)

// maxID keeps the wrapper's share of a physical line small.
const maxID = 32

// markFormats returns the printf formats of the start mark and of the
// end mark, which takes the status. Their echo holds no ESC, so it is no mark.
func markFormats(d Dialect, id string) (start, end string) {
	head := escape(d) + "]" + strconv.Itoa(transcript.MarkOSC) + ";" + id
	return head + `\a`, head + `;%d\a`
}

func escape(d Dialect) string {
	if d == Dash || d == Unknown {
		return `\33`
	}
	return `\e`
}

// ParseMark reads the payload of a mark: "ID" at the start of a command and
// "ID;STATUS" at its end.
func ParseMark(payload string) (id string, status int, end, ok bool) {
	id, digits, end := strings.Cut(payload, ";")
	if !validID(id) {
		return "", 0, false, false
	}
	if !end {
		return id, 0, false, true
	}
	// Not 8 bits: ksh reports a signal as 256 and its number.
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return "", 0, false, false
	}
	return id, int(number), true, true
}

func validID(id string) bool {
	return id != "" && len(id) <= maxID && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

var typedMark = lazy.Regexp(`(\{ \\eval "\\printf '[^']*\]7770;.*?2>&- &&:|` +
	`builtin eval "function _pw;.*?;end;_pw")(; ?)?|` +
	`;\} always \{ |;\}$|"\$\(s=\$\? c=|;\[ "\$\(\\printf.*126\)';\\exit \$s\)"`)

// WithoutMarks shortens the echo of a wrapped command to the part that runs it.
func WithoutMarks(line string) string {
	if strings.Contains(line, farPrefix) {
		line = farEcho().ReplaceAllString(line, "")
	}
	if !strings.Contains(line, "]"+strconv.Itoa(transcript.MarkOSC)+";") {
		return line
	}
	return strings.TrimSuffix(typedMark().ReplaceAllString(line, ""), "; ")
}
