package pane

import (
	"context"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/screen"
)

// Query chooses lines of a pane. With neither From nor Command it is the screen, or all that is kept for a Grep.
type Query struct {
	From    *transcript.Cursor
	Command *commands.Command
	Grep    *screen.Grep
	Within  cut.Budget
	Head    bool
}

// Page is the answer to a Query.
type Page struct {
	transcript.Page
	Cursor               string
	Respawned, Alternate bool
	Status               stream.Status
	Note                 string
}

// text lends out the transcript, for as long as read runs.
func (p *Pane) text(read func(*transcript.Transcript)) {
	p.stream.View(func(v stream.View) { read(v.Text) })
}

// Read returns lines that are in the transcript already.
func (a *Agent) Read(ctx context.Context, p *Pane, q Query) (out Page, err error) {
	var span screen.Span
	var from transcript.Cursor
	if q.From != nil {
		from = *q.From
	}
	fresh := q.From == nil && q.Command == nil
	p.View(func(v stream.View) {
		switch {
		case q.Command != nil:
			span = q.Command.Span(v.Text, from, nil)
		case fresh && q.Grep == nil:
			span = screen.Visible(v.Text)
		default:
			span = screen.After(v.Text, from)
		}
		out = Page{
			Respawned: !fresh && v.Status.RespawnedAt > span.From.Pos, Alternate: v.Text.Alternate(), Status: v.Status,
		}
		if q.Grep == nil {
			out.Page = span.Read(v.Text, q.Within, q.Head)
			out.Missed = out.Missed && !fresh // An old gap says nothing about the screen as it is.
		}
	})
	if q.Grep != nil {
		if out.Page, err = q.Grep.Search(ctx, span, p.text); err != nil {
			return Page{}, err
		}
		out.Missed = out.Missed || fresh && out.Status.Partial
	}
	if q.Command != nil && q.Command.Began.IsZero() {
		end := q.Command.End()
		out.Note, out.Missed = end.Note, end.Output.Missed
	} else if q.Command == nil {
		out.Note = LastWordsNote(out.Status)
	}
	if q.Command != nil {
		out.Missed = out.Missed || span.From.Pos == 0 && out.Status.Partial // It began before the pane was followed.
	}
	if out.Cursor = p.Cursor(out.Next); out.Status.Dead {
		p.MarkEndRead()
	}
	a.MarkRead(p, out.Next)
	if q.Grep == nil && out.OmittedBytes == 0 {
		a.MarkDelivered(p, span.From, out.Next)
	}
	return out, nil
}
