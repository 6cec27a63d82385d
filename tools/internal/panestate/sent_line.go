package panestate

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
)

// longestLine bounds what is remembered of a line that has not been entered.
const longestLine = 1 << 20

// inertKeys only erase, move or redraw, and so leave an empty line empty.
// Should a person have bound one to insert text, that text counts as theirs.
var inertKeys = strings.Fields("c-u c-k c-w c-l c-a c-e bspace dc delete left right home end")

// SentLine is what a client has put on a pane's line, by which its own text is told from a person's.
type SentLine struct {
	Prefix  string // what stood before the cursor when Text began
	Text    string // typed since; after Enter, the end of the line that it entered
	Open    bool   // the client has left something on the line
	Entered bool

	at      time.Time
	command string // the last line that it entered at a shell's prompt
	ranAt   time.Time
}

// Keystrokes is input as a [SentLine] needs to know it.
type Keystrokes struct {
	At          time.Time
	Text        string // empty for a secret
	Secret      bool
	Keys        []string // that follow the text
	Entered     bool
	Interrupted bool // they end in Ctrl-C
}

// addNothing reports that they cannot put anything on an empty line.
func (k Keystrokes) addNothing() bool {
	return k.Text == "" && !k.Secret &&
		!slices.ContainsFunc(k.Keys, func(key string) bool { return !slices.Contains(inertKeys, strings.ToLower(key)) })
}

// Squeezed is text without its white space, which a line editor may draw in any way.
func Squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// lineTail is enough of a text's last line to know it by.
func lineTail(text string) string {
	const enough = 30
	text = Squeezed(text[strings.LastIndexByte(text, '\n')+1:])
	return text[max(0, len(text)-enough):]
}

// IsAllOf reports that the line holds only what the client has sent. Rows gives the screen, if that is needed.
func (l SentLine) IsAllOf(s State, rows func() []transcript.ScreenLine) bool {
	if l.Entered && s.awaitsNextLine() {
		var above, last string
		for _, row := range rows() {
			if text := Squeezed(row.Text); text != "" {
				above, last = last, text
			}
		}
		return l.Text != "" && strings.Contains(above+last, l.Text)
	}
	before, text, tail := Squeezed(s.Screen.Before), Squeezed(l.Text), lineTail(l.Text)
	long := len(l.Text) > longestTyped || strings.Contains(l.Text, "\n")
	return l.Open && (before == Squeezed(l.Prefix)+text ||
		text != "" && Squeezed(s.Typed()) == text ||
		long && tail != "" && strings.HasSuffix(before, tail))
}

// Step takes input, the state in which it was sent, and whether the line was the client's own then. It reports
// that the input has stayed on a line that is being edited. Unless it shows as its text, Echoed must follow.
func (l *SentLine) Step(k Keystrokes, before Sampled, own bool) (editing bool) {
	if !l.Open && before.Empty && before.Kind == Prompt && !before.Processes.Modes.Canonical && k.addNothing() {
		l.Text, l.Entered = "", false
		return false
	}
	// Earlier text may not have come back yet, and behind a relay only a part of it.
	lagging := !before.Unechoed.IsZero() || before.Kind == Relay && k.At.Sub(l.at) < PromptGrace
	if !l.Open || !own && !lagging {
		l.Prefix, l.Text = before.Screen.Before, ""
	}
	if l.Text += k.Text; len(l.Text) > longestLine {
		l.Text = strings.Clone(l.Text[len(l.Text)-2*longestTyped:])
	}
	if l.at, l.Entered, l.Open = k.At, k.Entered, !k.Entered && !k.Interrupted; l.Open {
		return own || before.Empty || before.Kind == Prompt || before.inREPL()
	}
	if l.Entered && (before.Kind == Prompt || before.Kind == Starting || before.Foreground.Shell) {
		l.command, l.ranAt = strings.Clone(cut.First(l.Text, 4096)), k.At
	}
	if l.Text = strings.Clone(lineTail(strings.TrimRight(l.Text, "\r\n"))); l.Text == "" && own {
		l.Text = lineTail(before.Screen.Before)
	}
	return false
}

// Echoed takes the state after the echo. Only the screen tells what a key such as Up or Tab has made of the line.
func (l *SentLine) Echoed(s Sampled) {
	if s.Line() != LineBusy {
		l.Prefix, l.Text, l.Open = s.Screen.Before, "", !s.Empty
	}
}

// Started reports that the client's last command started a job, whose age was read at a time.
func (l SentLine) Started(job Foreground, readAt time.Time) bool {
	const tick = 50 * time.Millisecond // The system counts an age coarsely.
	name := job.Name
	if len(job.Args) > 0 {
		name = path.Base(job.Args[0])
	}
	delay := readAt.Sub(l.ranAt) - job.Age
	return delay > -tick && delay < enterTime && name != "" && strings.Contains(l.command, name)
}
