package pane

import (
	"cmp"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

// Report is a command's result, or its state so far.
type Report struct {
	commands.Output
	Outcome     panestate.Outcome
	Status      *int
	Host        string // where it ran, or where the shell is that it has opened
	MayStillRun bool
	Note        string
	Screen      []string // with an outcome that needs input

	// If lines were omitted: whether some have left the transcript, and how many if that is known.
	Lost      bool
	LostLines int
}

// Report describes a command as it is. Need is what it is waiting for, if that is known.
func (a *Agent) Report(cmd *commands.Command, need panestate.Outcome, onlyNew bool) Report {
	if cmd.Entry != nil {
		return a.reportRecorded(cmd)
	}
	p := a.Of(cmd.Stream)
	out := Report{Outcome: need, Host: cmd.Host, MayStillRun: true}
	var end *commands.End
	var rows []string
	var span screen.Span
	var before delivered
	if onlyNew {
		before = a.positionIn(p).delivered
	}
	p.View(func(v stream.View) {
		span = cmd.Span(v.Text, transcript.Cursor{}, nil)
		if out.Output = before.rest(v.Text, cmd, span); out.Omitted.Any() {
			out.Lost, out.LostLines = v.Text.Scan(span.From, span.To,
				func([]byte, transcript.Cursor) bool { return false })
		}
		if span.From.Pos == 0 && v.Status.Partial && !before.hasStartOf(span) {
			// It began before the pane was followed.
			out.Missed, out.Lost, out.LostLines = true, true, 0
		}
		switch end = cmd.End(); {
		case end != nil:
			out.Outcome, out.Status, out.MayStillRun, out.Note = end.Outcome, end.Status, end.Suspended, end.Note
			out.Host = cmp.Or(end.Host, out.Host)
			rows = screen.Until(v.Text.Screen(), end.At.Pos)
		case out.Outcome == panestate.IsStuck:
			out.Note = stuckNote(p.result.State.Stuck)
		case out.Outcome != "":
			out.Screen, out.Note = screen.Question(v.Text, span.From.Pos), GuessNote(out.Outcome, p.result.State)
			out.Lines = screen.Unpadded(v.Text, slices.Clone(out.Lines))
			if v.Text.Drawn() && out.HeadLines == 0 {
				out.Lines = screen.TrimBlank(out.Lines)
			}
		case !cmd.Begun(v.Text):
			out.Outcome, out.Note = panestate.TimedOut, "It was typed but has not started; capture_pane shows why."
		default:
			out.Outcome = panestate.TimedOut
		}
	})
	// A secret may have been learnt since they were cut.
	out.Lines = p.stream.Secrets().RedactLines("", slices.Clone(out.Lines), "")
	out.Screen, out.Note = a.NewScreen(p, out.Screen, out.Lines,
		phrase.Sentences(cmd.Note, cmd.Why, out.Note, before.note(span)))
	a.MarkDelivered(p, span.From, span.End)
	if end != nil {
		cmd.MarkRead()
		a.Advance(p, Anchor{At: end.At, Screen: rows})
		a.MarkRead(p, end.At)
	}
	return out
}

// NeedForInput returns a command's need for input, if that is new. One that the client has been told of is not,
// until the deadline, since a person may be about to answer it.
func (a *Agent) NeedForInput(
	p *Pane, cmd *commands.Command, needs panestate.Wait, final bool,
) (need panestate.Outcome, again time.Duration) {
	var s panestate.State
	var begun bool
	p.View(func(v stream.View) { s, begun = p.result.State, cmd.Begun(v.Text) })
	if need, again = needs.Ends(s, time.Now(), final); need == "" || !begun || cmd.End() != nil {
		return "", again
	}
	p.withholdAnswer(s, false) // A person who is watching may answer before they are asked to.
	a.update(p, func(at *position) {
		if at.needToldAt.Equal(s.ActiveAt) && !final {
			need = ""
		}
		at.needToldAt, at.asking = s.ActiveAt, cmd
	})
	return need, 0
}

// LastWordsNote warns that tmux drops what a process prints just before its pane closes.
func LastWordsNote(status stream.Status) string {
	switch {
	case status.ServerGone:
		return serverGoneNote
	case status.Gone && status.ExitStatus == nil:
		return "The pane has closed, and tmux may have dropped its last output; start_process keeps it."
	}
	return ""
}

// GuessNote owns up to a need for input that the system did not confirm.
func GuessNote(need panestate.Outcome, s panestate.State) string {
	if need == panestate.AwaitingInput && s.Relayed {
		return "It is probably waiting: its reads cannot be seen from here, but it has been silent after that text."
	}
	if need == panestate.AwaitingInput && !s.Reading {
		return "It is probably waiting: " +
			"this system does not show reads, but the program has stood still after that text."
	}
	return ""
}
