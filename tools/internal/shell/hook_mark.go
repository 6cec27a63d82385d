package shell

import (
	"strconv"
	"strings"
)

// HookMark is what a shell's hooks print at the start of a command, or at its end and before each prompt.
type HookMark struct {
	// Key names the shell, and is empty in the marks of other terminals' hooks, which any program could print.
	Key    string
	PID    int
	Count  int // it rises with each prompt, which tells a mark from an old one that a program prints again
	End    bool
	Status int    // -1 if none is given
	Text   string // the command, if it is given
	Limits Limits
}

// Limits are the letters with which hooks say what their shell's prompt would misread.
type Limits string

const (
	anyCommand   = "w" // it corrects spelling, ends at the first failure, takes no paste, or is ble.sh
	beyondASCII  = "a"
	severalLines = "1"
)

var hookText = strings.NewReplacer(`\\`, `\`, `\n`, "\n")

// ParseHookMark reads "@KEY;COUNT;C;TEXT" or "@KEY;COUNT;E;STATUS;LIMITS;TEXT", or a whole OSC 133 or 633 sequence.
func ParseHookMark(payload string) (mark HookMark, ok bool) {
	fields := append(strings.SplitN(payload, ";", 4), "", "", "")
	mark.Status = -1
	if fields[0] == "133" || fields[0] == "633" {
		if status, err := strconv.Atoi(fields[2]); err == nil && fields[1] == "D" {
			mark.Status = status
		}
		mark.End = fields[1] != "C"
		return mark, fields[1] == "C" || fields[1] == "D" || fields[1] == "A"
	}
	mark.Key, ok = strings.CutPrefix(fields[0], "@")
	pid, _, _ := strings.Cut(mark.Key, "-")
	mark.PID, _ = strconv.Atoi(pid)
	mark.Count, _ = strconv.Atoi(fields[1])
	text := fields[3]
	if mark.End = fields[2] == "E"; mark.End {
		rest := append(strings.SplitN(text, ";", 3), "", "")
		if status, err := strconv.Atoi(rest[0]); err == nil {
			mark.Status = status
		}
		mark.Limits, text = Limits(rest[1]), rest[2]
	}
	mark.Text = strings.TrimSpace(hookText.Replace(text))
	return mark, ok && mark.PID > 0 && (mark.End || fields[2] == "C")
}
