package panestate

import (
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
)

const (
	// LongestTyped is the longest text that is typed; longer text goes as a paste.
	LongestTyped = 200
	// LongestLine bounds what is remembered of a line that has not been entered.
	LongestLine = 1 << 20
)

// SentLine is what a client has put on a pane's line, by which its own text is told from a person's.
type SentLine struct {
	Prefix  string // what stood before the cursor when Text began
	Text    string // typed since; after Enter, the end of the line that it entered
	Open    bool   // the client has left something on the line
	Entered bool
	Command string // the last line that it entered at a shell's prompt
	RanAt   time.Time

	at time.Time
}

// Keystrokes is input as a [SentLine] needs to know it.
type Keystrokes struct {
	At          time.Time
	Text        string // empty for a secret
	Entered     bool
	Interrupted bool // they end in Ctrl-C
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
	if l.Entered && s.AwaitsNextLine() {
		var above, last string
		for _, row := range rows() {
			if text := Squeezed(row.Text); text != "" {
				above, last = last, text
			}
		}
		return l.Text != "" && strings.Contains(above+last, l.Text)
	}
	before, text, tail := Squeezed(s.Screen.Before), Squeezed(l.Text), lineTail(l.Text)
	long := len(l.Text) > LongestTyped || strings.Contains(l.Text, "\n")
	return l.Open && (before == Squeezed(l.Prefix)+text ||
		text != "" && Squeezed(s.Typed()) == text ||
		long && tail != "" && strings.HasSuffix(before, tail))
}

// Step takes input, the state in which it was sent, and whether the line was the client's own then. It reports
// that the input has stayed on a line that is being edited. Unless it shows as its text, Echoed must follow.
func (l *SentLine) Step(k Keystrokes, before Sampled, own bool) (editing bool) {
	// Behind a relay, earlier text may not have come back yet.
	lagging := before.Kind == Relay && k.At.Sub(l.at) < PromptGrace
	if !l.Open || !own && !lagging {
		l.Prefix, l.Text = before.Screen.Before, ""
	}
	if l.Text += k.Text; len(l.Text) > LongestLine {
		l.Text = strings.Clone(l.Text[len(l.Text)-2*LongestTyped:])
	}
	if l.at, l.Entered, l.Open = k.At, k.Entered, !k.Entered && !k.Interrupted; l.Open {
		return own || before.Empty || before.Kind == Prompt || before.inREPL(before.Processes)
	}
	if l.Entered && (before.Kind == Prompt || before.Kind == Starting || before.Foreground.Shell) {
		l.Command, l.RanAt = strings.Clone(cut.First(l.Text, 4096)), k.At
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
