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
	claims       = "k" // it answers ClaimKey
	hosts        = "h" // it takes commands from a file
)

// Hosted reports a shell that panewire started, and that takes a [Handover].
func (l Limits) Hosted() bool { return strings.Contains(string(l), hosts) }

// ClaimKey goes before a command that is pasted as itself. It is Ctrl-Alt-Shift-F4, since fish takes only real keys.
const ClaimKey = "\x1b[1;8S"

// Notice is a mark with which a shell's hooks say anything else than that a command starts or ends.
type Notice struct {
	Key   string
	Count int
	Kind  NoticeKind
	Text  string
}

// NoticeKind is the letter of a Notice.
type NoticeKind string

// The kinds.
const (
	Claimed  NoticeKind = "K" // ClaimKey was pressed at this prompt
	Ready    NoticeKind = "R" // the line editor waits for a new command
	Saved    NoticeKind = "S" // the shell has written its [Report]
	Declined NoticeKind = "T" // the text is a handover's id, a semicolon, and what is typed in its way
	Jobs     NoticeKind = "J" // the text lists processes that earlier commands have left
	Crashed  NoticeKind = "F" // the text is the status of a part of the command that a signal seems to have killed
	Exiting  NoticeKind = "X" // the command has ended the shell
)

// ParseNotice reads "@KEY;COUNT;KIND;TEXT".
func ParseNotice(payload string) (Notice, bool) {
	fields := strings.SplitN(payload, ";", 4)
	if len(fields) < 4 || len(fields[2]) != 1 || !strings.Contains("KRSTJFX", fields[2]) {
		return Notice{}, false
	}
	key, ours := strings.CutPrefix(fields[0], "@")
	count, err := strconv.Atoi(fields[1])
	return Notice{key, count, NoticeKind(fields[2]), fields[3]}, ours && err == nil
}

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
