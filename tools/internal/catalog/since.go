package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/screen"
)

type sinceInput struct {
	Cursor    string `json:"cursor" target:"true"`
	CommandID string `json:"command_id" target:"true"`
	Grep      string `json:"grep" private:"true" doc:"regular expression; with no cursor, searches all that is kept"`
	Context   int    `json:"context" min:"0" max:"1000" doc:"lines around each grep hit"`
	Keep      string `json:"keep" default:"tail" enum:"tail,head" doc:"head pages: call again while more"`
	tailArgs
	paneArgs
}

type sinceResult struct {
	PaneID          string   `json:"pane_id"`
	On              string   `json:"on,omitempty"`
	Cursor          string   `json:"cursor"`
	More            bool     `json:"more" terse:"true"`
	LinesMissed     bool     `json:"lines_missed" terse:"true"`
	MissedCount     int      `json:"lines_missed_count,omitempty"`
	Truncated       bool     `json:"truncated" terse:"true" usual:"*"`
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

func captureSince(ctx context.Context, c *call, in sinceInput) (sinceResult, error) {
	query, err := in.query()
	if err != nil {
		return sinceResult{}, err
	}
	page, p, err := in.read(ctx, c, &query)
	out := sinceResult{
		Cursor: page.Cursor, More: page.More, LinesMissed: page.Missed, MissedCount: page.MissedLines,
		Truncated:      page.OmittedLines > 0 || page.OmittedBytes > 0,
		TruncatedLines: page.OmittedLines, TruncatedBytes: page.OmittedBytes,
		Respawned: page.Respawned, AlternateScreen: page.Alternate,
		PaneDead: page.Status.Dead, ExitStatus: page.Status.ExitStatus,
		ElapsedSeconds: c.elapsed(), Note: page.Note, Lines: page.Lines,
	}
	if p != nil {
		out.PaneID, out.On = p.ID(), p.State().Far.Host
	}
	if query.Command != nil {
		out.On = query.Command.Host
	}
	if query.Grep != nil {
		out.MatchCount = &query.Grep.Matches
	}
	return out, err
}

func (in sinceInput) query() (pane.Query, error) {
	query := pane.Query{Within: cut.Budget{Lines: in.MaxLines, Bytes: in.MaxBytes}, Head: in.Keep == "head"}
	if in.Grep == "" {
		if in.Context > 0 {
			return query, errors.New("context counts lines around each hit of grep, which is missing; " +
				"give grep, or leave context out")
		}
		return query, nil
	}
	pattern, err := regexp.Compile(in.Grep)
	if err != nil {
		return query, fmt.Errorf("grep is not a valid regular expression (RE2: no lookaround or backreferences): %w",
			err)
	}
	query.Grep = &screen.Grep{Pattern: pattern, Context: in.Context, Within: query.Within, Head: query.Head}
	return query, nil
}

// read asks the transcript, and the record for a command of which the transcript lacks what is wanted.
// The pane is nil if only the record was asked.
func (in sinceInput) read(ctx context.Context, c *call, query *pane.Query) (page pane.Page, p *pane.Pane, err error) {
	id, inRecord := pane.CommandOfCursor(in.Cursor)
	if in.CommandID != "" || inRecord {
		if query.Command, err = c.command(ctx, cmp.Or(in.CommandID, id), in.serverArgs); err != nil {
			return page, nil, err
		}
	}
	cmd := query.Command
	if cmd == nil || cmd.Entry == nil && !inRecord {
		if p, err = in.locate(ctx, c, query); err == nil {
			page, err = c.Panes().Read(ctx, p, *query)
		}
		lacks := page.Missed && (query.Head || query.Grep != nil || page.OmittedLines == 0)
		if cmd == nil || in.Cursor != "" || !lacks && !cmd.Stream.Outdated() {
			return page, p, err
		}
	}
	recorded, failure := c.Panes().Commands.FromRecord(ctx, cmd.ID)
	if recorded == nil && inRecord {
		return page, nil, cmp.Or(failure, errors.New("the cursor's command is no longer in the record; leave it out"))
	} else if recorded == nil {
		return page, p, err
	}
	if p != nil && p.Outdated() {
		p = nil // Its id may name another pane by now.
	}
	*query, _ = in.query() // A search keeps its state.
	query.Command = recorded
	page, err = c.Panes().ReadRecorded(ctx, *query, in.Cursor)
	return page, p, err
}

// locate finds the pane by cursor, command or target, and brings it up to date.
func (in sinceInput) locate(ctx context.Context, c *call, query *pane.Query) (p *pane.Pane, err error) {
	switch cmd := query.Command; {
	case in.Cursor != "":
		if p, query.From, err = c.Panes().OpenCursor(in.Cursor); err != nil {
			return nil, err
		}
		if cmd != nil && c.Panes().Of(cmd.Stream) != p {
			return nil, errors.New("the cursor belongs to another pane than the command; " +
				"leave it out to read the command's output from its start")
		}
		return p, c.resume(ctx, "the cursor", p, in.paneArgs)
	case cmd != nil:
		p = c.Panes().Of(cmd.Stream)
		return p, c.resume(ctx, "the command", p, in.paneArgs)
	}
	if p, err = c.pane(ctx, in.paneArgs); err != nil {
		return nil, err
	}
	return p, p.Sync(ctx)
}
