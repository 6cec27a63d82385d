package pane

import (
	"context"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

const (
	defaultQuiet = 250 * time.Millisecond
	// defaultBusyQuiet applies while the program is seen to be at work, so that more is likely to come.
	defaultBusyQuiet = 1500 * time.Millisecond
	// afterHit lets the rest of a reply follow the line that matched.
	afterHit, afterHitAtMost = 5 * time.Millisecond, 50 * time.Millisecond
)

// Message is input that has been sent, and whose reply can be waited for.
type Message struct {
	Sent
	pane          *Pane
	input         live.Input
	wasFullScreen bool
	command       *commands.Command // the one that was running, or nil
}

// Reply is what a pane has printed since input, and why the wait for it ended.
type Reply struct {
	TextResult
	CommandID string // of the command that the input started, or that has ended since
	Lines     []string
	Omitted   cut.Omitted
	Alternate bool
	Working   bool
	Note      string
	Screen    []string // with an outcome that needs input
}

// Say sends a message.
func (c *Client) Say(ctx context.Context, p *Pane, input live.Input) (m Message, err error) {
	m = Message{pane: p, input: input}
	p.view(func(v live.View) {
		if n := len(p.running); n > 0 {
			m.command = p.running[n-1]
		}
		m.wasFullScreen = v.Text.Alternate()
	})
	m.Sent, err = c.sendMessage(ctx, p, input)
	return m, err
}

// AwaitReply waits for a pattern or, without one, until the pane has answered and gone quiet.
func (c *Client) AwaitReply(ctx context.Context, m Message, expect Expect) (Reply, error) {
	t := m.pane.newTextWait(anchor{m.At, m.Screen}, expect)
	t.needs = &panestate.Wait{Began: t.began, InFullScreen: m.wasFullScreen, Patient: t.Patterns}
	// A job that was sent to the background answers after its shell is back at the prompt.
	t.ignoreReads = t.Patterns && strings.HasSuffix(strings.TrimSpace(m.input.Text), "&")
	if t.wantsAnswer = t.Quiet > 0 || !t.Patterns; t.wantsAnswer {
		t.answer = match.NewScanner(match.AnyOutput(), m.pane.stream, m.At.Pos, nil)
	}
	if t.wantsAnswer && t.Quiet == 0 {
		t.Quiet, t.busyQuiet, t.prompt = defaultQuiet, defaultBusyQuiet, m.Prefix
	}
	note, err := t.wait(ctx)
	if err == nil && t.hit != nil {
		err = m.pane.awaitSilence(ctx, afterHit, afterHitAtMost)
	}
	if err != nil {
		return Reply{}, err
	}
	out := c.reply(t, m.Typed)
	out.Note = phrase.Sentences(out.Note, note)
	if m.wasFullScreen && pastes(m.input.Text) {
		out.Note = phrase.Sentences(out.Note, "The text went as a paste, which an editor inserts as it is; give commands as keys.")
	}
	if m.command != nil {
		if end := m.command.End(); end != nil {
			out.CommandID, out.ExitStatus = m.command.ID, end.Status
		}
	}
	if m.input.Secret {
		out.withhold(m.input.Text)
	}
	return out, nil
}

func (c *Client) reply(t *textWait, typed live.Typed) Reply {
	out := Reply{TextResult: c.result(t), Working: t.working()}
	var page transcript.Page
	var now transcript.Cursor
	t.pane.view(func(v live.View) {
		page = match.Response(v, typed, transcript.Query{MaxLines: c.budget().Lines, MaxBytes: c.budget().Bytes})
		now = v.Text.Now()
		if out.Alternate = v.Text.Alternate(); out.Alternate && (!c.OnlyNews || !out.Outcome.NeedsInput()) {
			changed := screen.Changed(typed.Screen, v.Screen())
			if changed == nil {
				changed = screen.Since(v.Text.Screen(), typed.At.Pos) // Only their look changed, as when a menu's highlight moves.
			}
			page.Lines = append(page.Lines, changed...)
		}
		if out.Outcome == panestate.PaneDied {
			out.Note = lastWordsNote(v.Status)
		} else if out.Outcome.NeedsInput() {
			out.Screen, out.Note = screen.Question(v.Text, typed.At.Pos), guessNote(out.Outcome, t.state)
		}
	})
	out.Lines, out.Omitted = c.budget().Tail(page.Lines)
	out.Omitted = out.Omitted.Plus(cut.Omitted{Lines: page.MissedLines + page.OmittedLines, Bytes: page.MissedBytes + page.OmittedBytes})
	out.LinesMissed, out.Cursor = out.LinesMissed || page.Missed, t.pane.cursor(now)
	c.shown(t.pane, now)
	c.gave(t.pane, typed.At, now)
	out.Screen, out.Note = c.newScreen(t.pane, out.Screen, out.Lines, out.Note)
	return out
}

// withhold covers a secret too short for the pane to remember.
func (r *Reply) withhold(secret string) {
	for part := range strings.FieldsFuncSeq(secret, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(part) >= live.ShortestSecret {
			continue
		}
		r.StopLine = strings.ReplaceAll(r.StopLine, part, live.Redacted)
		for _, lines := range [][]string{r.Lines, r.MatchedLines, r.Screen} {
			for i, line := range lines {
				lines[i] = strings.ReplaceAll(line, part, live.Redacted)
			}
		}
	}
}
