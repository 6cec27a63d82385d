package panestate

import (
	"fmt"
	"strings"
	"time"
)

// LineObservation is what is known of the line that input is about to go to.
type LineObservation struct {
	Sampled
	Final   bool // the deadline has come
	Lagging bool // tmux was not asked whether all output is in, which only a full-screen program makes needless
	OwnLine bool // it holds only what the client, or an earlier one of its directory, has sent
	Made    bool // panewire made the pane
	Entered bool // the client's last input ended in Enter
}

// JudgeLine is a step of the wait, since began, for a line that takes input. If it is done and the line
// is not clear, a [Probe] has the last word.
func JudgeLine(o LineObservation, began time.Time) (line Line, done bool) {
	blankRelay := o.Kind == Relay && o.Command == "" && o.Screen.Before == ""
	switch line = o.Line(); {
	case o.Kind == Dead:
		return LineClear, true // Sending says why it cannot.
	case line == LineBusy, (!o.Fresh || o.Starved || o.Lagging && o.Kind != FullScreen) && !o.Final:
		return line, false
	case o.InTransit && o.Entered && o.Kind == Prompt && !o.Final:
		return line, false // It is about to leave this prompt.
	case o.Now.Sub(o.EndedAt) < PromptGrace && !o.Final && (o.Kind == Starting || line == LineHidden || blankRelay):
		return line, false // The prompt is yet to be drawn, and would pass for the input's echo.
	case line == LineClear, o.OwnLine, line == LineAway && o.Entered, o.Made && line > LineUnfamiliar:
		return LineClear, true
	}
	stands := o.stands() || o.SampledAt.Sub(began) >= BusyGrace // A background job may never let it.
	return line, line < LineBusy && stands && !o.echoDue(PromptGrace)
}

// MayHideTyping reports, without a sample, that a shell could hold a person's text. Made is as in [LineObservation].
func (s State) MayHideTyping(made bool) bool {
	line := s.Screen
	return !line.Alternate && (s.Command == "" || line.Before != "") && (!made || line.textAfterSign())
}

// Probe settles the doubt about an unfamiliar or hidden prompt, and changes nothing:
// Left and Right move the cursor only over typed text.
type Probe struct {
	Before Sampled
	Line   Line

	pressed      int
	moved, stale bool
}

// Key is the next to press, or empty when the probe is over.
func (p *Probe) Key() string {
	switch {
	case p.Line != LineUnfamiliar && p.Line != LineHidden:
	case p.Before.Kind == Prompt && p.Before.Processes.Modes.Canonical: // With no line editor, the keys would be text.
	case p.pressed == 0:
		return "Left"
	// At the left edge, where a hidden prompt leaves the cursor, only the way back shows.
	case p.pressed == 1 && (p.moved || p.stale || p.Line == LineHidden):
		return "Right"
	}
	return ""
}

// Step takes the state once a key has been echoed.
func (p *Probe) Step(s Sampled) {
	late := p.pressed == 0 && p.Line == LineHidden && s.Screen.Before != "" // Left has not drawn that prompt.
	p.pressed++
	p.moved = p.moved || s.Screen.Before != p.Before.Screen.Before
	p.stale = p.stale || late || !s.Fresh || s.Kind != p.Before.Kind
}

// Result takes whether a new line has begun since the first key. Learnt says that the line is an [EmptyPrompt].
func (p *Probe) Result(lineEnded bool) (line Line, learnt bool) {
	switch {
	case p.pressed == 0 || p.stale || lineEnded:
		return p.Line, false
	case p.moved:
		return LineTyped, false
	}
	return LineClear, p.Line == LineUnfamiliar
}

// DescribeLine says why a line that is not clear takes no input. Typed is [State.Typed] without secrets.
func (s State) DescribeLine(paneID string, line Line, typed string) string {
	switch {
	case s.awaitsNextLine():
		return "someone has half typed a command of several lines in pane " + paneID
	case strings.TrimSpace(typed) != "" && line == LineTyped:
		return fmt.Sprintf("someone has half typed %q in pane %s", typed, paneID)
	case strings.TrimSpace(typed) != "":
		return fmt.Sprintf("someone may have half typed %q in pane %s", typed, paneID)
	case line == LineBusy || line == LineAway:
		return fmt.Sprintf("the shell in pane %s is busy, and may hold a half typed line that it has not shown", paneID)
	}
	return fmt.Sprintf("output hides the prompt in pane %s, where someone may have half typed a line", paneID)
}
