package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/keyname"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/screen"
	"github.com/panewire/panewire/tools/internal/wait"
)

type sendAndWaitInput struct {
	Text  *string  `json:"text" private:"true" doc:"literal"`
	Keys  []string `json:"keys" private:"true" max:"10000" doc:"named keys: Escape, Down, C-d"`
	Enter *bool    `json:"enter" doc:"default: only after text with no keys"`
	patternArgs
	QuietMS int     `json:"quiet_ms" min:"0" max:"3600000"`
	Timeout float64 `json:"timeout" default:"30" min:"0"`
	Secret  bool    `json:"secret" doc:"mask text"`
	Paste   string  `json:"paste" default:"auto" enum:"auto,always,never"`
	paneArgs

	note string // [call.note], if it was the plan that found the pane
}

// reply is the result of a tool that causes output and waits for it.
type reply struct {
	wait.TextResult
	CommandID         string          `json:"command_id,omitempty" doc:"The command that was started, or that has ended with exit_status"`
	TruncatedLines    int             `json:"truncated_lines,omitempty"`
	TruncatedBytes    int             `json:"truncated_bytes,omitempty"`
	AlternateScreen   bool            `json:"alternate_screen,omitempty"`
	ElapsedSeconds    float64         `json:"elapsed_seconds"`
	EffectiveTimeout  float64         `json:"effective_timeout"`
	Hint              string          `json:"hint,omitempty"`
	Note              string          `json:"note,omitempty"`
	CursorX           *int            `json:"cursor_x,omitempty" doc:"With a program that draws its screen"`
	CursorY           *int            `json:"cursor_y,omitempty"`
	ChangedRows       []int           `json:"changed_rows,omitempty" doc:"The screen rows, from 0, that the last of lines are"`
	Highlights        []highlightSpan `json:"highlights,omitempty"`
	HighlightsOmitted int             `json:"highlights_omitted,omitempty"`
	Lines             []string        `json:"lines"`
	Screen            []string        `json:"screen,omitempty"`
}

func (r reply) Brief() string {
	r.MatchedLines = screen.Besides(r.MatchedLines, r.Lines)
	return schema.Brief(&r)
}

func (c *call) reply(r wait.Reply, limit time.Duration) reply {
	out := reply{
		TextResult: r.TextResult, CommandID: r.CommandID,
		TruncatedLines: r.Omitted.Lines, TruncatedBytes: r.Omitted.Bytes,
		AlternateScreen: r.Alternate, ElapsedSeconds: c.elapsed(), EffectiveTimeout: phrase.Seconds(limit),
		Hint: hintFor(r.Outcome, "wait_for_text"),
		Note: phrase.Sentences(c.note, r.Note), Lines: r.Lines, Screen: r.Screen,
		ChangedRows: r.ChangedRows, Highlights: highlightSpans(r.Highlights), HighlightsOmitted: r.HighlightsOmitted,
	}
	if r.CursorAt != nil {
		out.CursorX, out.CursorY = &r.CursorAt.Column, &r.CursorAt.Row
	}
	if r.Outcome == panestate.Quiet && r.Working {
		out.Hint = "It is silent but still at work; capture_since with this cursor reads what follows."
	}
	return out
}

func (in sendAndWaitInput) input() stream.Input {
	if in.Text == nil && len(in.Keys) == 0 && in.Enter == nil {
		return stream.Input{}
	}
	input := stream.Input{Text: *cmp.Or(in.Text, new("")), Secret: in.Secret}
	for _, key := range in.Keys {
		key, _ = keyname.Translate(key)
		input.Keys = append(input.Keys, key)
	}
	return withEnter(input, in.Enter)
}

func sendAndWait(ctx context.Context, c *call, in sendAndWaitInput) (reply, error) {
	input := in.input()
	c.note = in.note
	if input.Text == "" && len(input.Keys) == 0 {
		return reply{}, errors.New("there is nothing to send; " +
			"give text, or keys such as Enter, or use wait_for_text only to wait")
	}
	return c.sendAndAwait(ctx, in.paneArgs, in.patternArgs, in.QuietMS, in.Timeout,
		func(ctx context.Context, p *pane.Pane) (pane.Message, error) {
			return c.Panes().Say(ctx, p, input, panestate.Paste(in.Paste))
		})
}

// sendAndAwait has send give a pane input, and waits for the reply.
func (c *call) sendAndAwait(ctx context.Context, target paneArgs, patterns patternArgs, quietMS int, timeout float64,
	send func(context.Context, *pane.Pane) (pane.Message, error),
) (reply, error) {
	limit := c.Config().Limit(timeout)
	expect, err := patterns.expect(c.Started().Add(limit), quietMS, false)
	if err != nil {
		return reply{}, err
	}
	var sent pane.Message
	if err := c.within(ctx, limit, func(ctx context.Context) error {
		p, err := c.pane(ctx, target)
		if err == nil {
			sent, err = send(ctx, p)
		}
		return err
	}); err != nil {
		return reply{}, err
	}
	c.Release()
	c.Waiting(limit, patterns.Patterns)
	answer, err := wait.ForReply(ctx, c.Panes(), sent, expect)
	answer.Note = phrase.Sentences(sentNote(sent.Sent), answer.Note,
		patterns.literalNote(answer.TextResult), c.shortened(answer.Outcome, timeout))
	return c.reply(answer, limit), err
}
