package tools

import (
	"context"
	"errors"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
)

var captureSince = define(spec{
	name: "capture_since", tier: Readonly, core: true, openWorld: true,
	description: "Tail a pane: each line printed since cursor (the screen if none), and the next cursor. " +
		"Or read one command's whole output, or grep either.",
}, handleCaptureSince)

type sinceInput struct {
	Cursor    string `json:"cursor" target:"true"`
	CommandID string `json:"command_id" target:"true"`
	Grep      string `json:"grep" private:"true" doc:"regular expression; with no cursor, searches all that is kept"`
	Context   int    `json:"context" min:"0" max:"1000" doc:"lines around each grep hit"`
	Keep      string `json:"keep" default:"tail" enum:"tail,head" doc:"head pages: call again while more"`
	MaxLines  int    `json:"max_lines" default:"500" min:"1"`
	MaxBytes  int    `json:"max_bytes" default:"32000" min:"1" max:"1048576"`
	paneArgs
}

type sinceResult struct {
	PaneID          string   `json:"pane_id"`
	Cursor          string   `json:"cursor"`
	More            bool     `json:"more" terse:"true"`
	LinesMissed     bool     `json:"lines_missed" terse:"true"`
	MissedCount     int      `json:"lines_missed_count,omitempty"`
	Truncated       bool     `json:"truncated" terse:"true"`
	TruncatedLines  int      `json:"truncated_lines" terse:"true"`
	TruncatedBytes  int      `json:"truncated_bytes" terse:"true"`
	MatchCount      *int     `json:"match_count,omitempty"`
	Respawned       bool     `json:"respawned,omitempty"`
	AlternateScreen bool     `json:"alternate_screen,omitempty"`
	PaneDead        bool     `json:"pane_dead,omitempty"`
	ExitStatus      *int     `json:"exit_status,omitempty"`
	ElapsedSeconds  float64  `json:"elapsed_seconds"`
	Note            string   `json:"note,omitempty"`
	Lines           []string `json:"lines"`
}

// reading is a stretch of a pane's lines.
type reading struct {
	stream *live.Stream
	query  transcript.Query
	// after follows the transcript's lines: rows of a full-screen program, or a command's unfinished last line.
	after []string
	end   transcript.Cursor // the cursor once everything has been read
}

func handleCaptureSince(ctx context.Context, c *call, in sinceInput) (sinceResult, error) {
	finder, err := newGrep(in)
	if err != nil {
		return sinceResult{}, err
	}
	r, cmd, err := c.openReading(ctx, in)
	if err != nil {
		return sinceResult{}, err
	}
	out := sinceResult{PaneID: r.stream.PaneID()}
	r.query.Head, r.query.MaxLines, r.query.MaxBytes = in.Keep == "head", in.MaxLines, in.MaxBytes
	var page transcript.Page
	r.stream.View(func(v live.View) {
		fresh := in.Cursor == "" && cmd == nil
		r.bound(v, cmd, fresh, finder != nil)
		out.LinesMissed = fresh && finder != nil && v.Status.Partial
		out.Respawned = !fresh && v.Status.RespawnedAt > r.query.From.Pos
		out.AlternateScreen, out.PaneDead, out.ExitStatus = v.Text.Alternate(), v.Status.Dead, v.Status.ExitStatus
		out.Note = lastWordsNote(v.Status, cmd == nil)
		if finder == nil {
			page = r.read(v)
			// An old gap says nothing about the screen as it is.
			page.Missed = page.Missed && !fresh
		}
	})
	if finder != nil {
		if page, err = finder.search(ctx, r); err != nil {
			return sinceResult{}, err
		}
		out.MatchCount = &finder.matches
	}
	c.client.terminal.shown(r.stream, page.Next)
	out.Lines, out.Cursor, out.More = page.Lines, cursorFor(r.stream, page.Next), page.More
	out.LinesMissed, out.MissedCount = out.LinesMissed || page.Missed, page.MissedLines
	out.TruncatedLines, out.TruncatedBytes = page.OmittedLines, page.OmittedBytes
	out.Truncated = page.OmittedLines > 0 || page.OmittedBytes > 0
	out.ElapsedSeconds = seconds(time.Since(c.started))
	return out, nil
}

// openReading finds the pane by cursor, command or target, and brings it up to date.
func (c *call) openReading(ctx context.Context, in sinceInput) (r reading, cmd *command, err error) {
	if in.CommandID != "" {
		if cmd, err = c.findCommand(in.CommandID); err != nil {
			return r, nil, err
		}
	}
	switch {
	case in.Cursor != "":
		if r.stream, r.query.From, err = c.openCursor(in.Cursor); err != nil {
			return r, nil, err
		}
		if cmd != nil && cmd.stream != r.stream {
			return r, nil, errors.New("the cursor belongs to another pane than the command; leave it out to read the command's output from its start")
		}
		err = c.resume(ctx, "the cursor", r.stream, in.paneArgs)
	case cmd != nil:
		r.stream = cmd.stream
		err = c.resume(ctx, "the command", r.stream, in.paneArgs)
	default:
		if r.stream, err = c.stream(ctx, in.paneArgs); err == nil {
			err = r.stream.Sync(ctx)
		}
	}
	return r, cmd, err
}

// bound fixes where the reading starts and ends.
func (r *reading) bound(v live.View, cmd *command, fresh, whole bool) {
	r.end = v.Text.Now()
	if cmd != nil {
		cmd.bound(r)
		return
	}
	r.query.To = r.end.Pos
	if v.Text.Alternate() {
		r.after = screenSince(v, r.query.From.Pos)
	}
	if !fresh || whole {
		return
	}
	r.query.From = r.end
	for _, row := range v.Text.Screen() {
		if row.Changed > 0 && row.Changed <= r.query.From.Pos && !v.Text.Alternate() {
			r.query.From = v.Text.CursorAt(row.Changed - 1)
		}
	}
}

func (r *reading) read(v live.View) transcript.Page {
	page := v.Text.Read(r.query)
	if page.More {
		return page
	}
	within := budget{r.query.MaxLines, r.query.MaxBytes}
	if r.query.Head && len(page.Lines) > 0 && len(r.after) > 0 {
		if _, cut := within.head(append(page.Lines, r.after...)); cut.any() {
			page.More = true
			return page
		}
	}
	page.Next = r.end
	if len(r.after) > 0 {
		keep := within.tail
		if r.query.Head {
			keep = within.head
		}
		var cut omitted
		page.Lines, cut = keep(append(page.Lines, r.after...))
		page.OmittedLines, page.OmittedBytes = page.OmittedLines+cut.lines, page.OmittedBytes+cut.bytes
	}
	return page
}
