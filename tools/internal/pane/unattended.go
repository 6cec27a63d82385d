package pane

import (
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/screen"
)

// stopTime is how long after a client's Ctrl-C or signal an end is put down to that.
const stopTime = 30 * time.Second

// Now is the position after the pane's last output.
func (p *Pane) Now() (now transcript.Pos) {
	p.text(func(text *transcript.Transcript) { now = text.Now().Pos })
	return now
}

// ReadUpTo is the position up to which the client has been shown the pane's lines.
func (a *Agent) ReadUpTo(p *Pane) transcript.Pos {
	if read := a.positionIn(p).read; read != nil {
		return read.Pos
	}
	return 0
}

// HasReadAll reports that the pane has printed nothing since the client was last shown its lines.
func (a *Agent) HasReadAll(p *Pane) bool { return a.ReadUpTo(p) >= p.Now() }

func (a *Agent) noteStop(p *Pane) { a.update(p, func(at *position) { at.stoppedAt = time.Now() }) }

// HasStopped reports that the client asked a pane's command to stop, shortly before it ended.
func (a *Agent) HasStopped(p *Pane, ended time.Time) bool {
	at := a.positionIn(p).stoppedAt
	return !at.IsZero() && !ended.Before(at) && ended.Sub(at) < stopTime
}

// MarkEndRead records that a result has given the exit status of the pane's own process.
func (p *Pane) MarkEndRead() {
	p.View(func(stream.View) {
		if p.process != nil {
			p.process.MarkRead()
		}
	})
}

// Question samples a command that no call waits for. If it asks for input, it returns how, and its last lines.
func (p *Pane) Question(
	ctx context.Context, cmd *commands.Command,
) (need panestate.Outcome, lines []string, s panestate.State) {
	began := time.Now()
	if s = p.sample(ctx, sampleOptions{}).State; s.Kind != panestate.Asking {
		return "", nil, s
	}
	p.sample(ctx, sampleOptions{sync: true})
	p.View(func(v stream.View) {
		if s = p.result.State; s.Kind == panestate.Asking && cmd.Begun(v.Text) && cmd.End() == nil {
			need, _ = panestate.Wait{Began: began}.Ends(s, time.Now(), true)
			lines = screen.Question(v.Text, cmd.Span(v.Text, transcript.Cursor{}, nil).From.Pos)
		}
	})
	if need != "" {
		p.withholdAnswer(s, false) // A person who is watching may answer first.
	}
	return need, lines, s
}
