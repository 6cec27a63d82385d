package wait

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cells"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

const (
	replyHighlights = 8
	// defaultBusyQuiet applies while the program is seen to be at work, so that more is likely to come.
	defaultBusyQuiet = 1500 * time.Millisecond
	// afterHit lets the rest of a reply follow the line that matched.
	afterHit, afterHitAtMost = 5 * time.Millisecond, 50 * time.Millisecond
)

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

	// These are for a program that draws.
	ChangedRows       []int // the rows that the last of Lines are
	CursorAt          *cells.Point
	Highlights        []cells.Span
	HighlightsOmitted int
}

// ForReply waits for a pattern or, without one, until the pane has answered and gone quiet.
func ForReply(ctx context.Context, a *pane.Agent, m pane.Message, expect Expect) (Reply, error) {
	t := newTextWait(m.Pane, pane.Anchor{At: m.At, Screen: m.Screen}, expect)
	t.needs = &panestate.Wait{Began: t.began, InFullScreen: m.WasFullScreen, Patient: t.Patterns}
	// A job that was sent to the background answers after its shell is back at the prompt.
	t.ignoreReads = t.Patterns && strings.HasSuffix(strings.TrimSpace(m.Input.Text), "&")
	if t.wantsAnswer = t.Quiet > 0 || !t.Patterns; t.wantsAnswer {
		t.answer = match.NewScanner(match.AnyOutput(), m.Pane.Stream(), m.At.Pos, nil)
	}
	if m.Silent {
		t.outputAfter = m.Time
	}
	if t.wantsAnswer && t.Quiet == 0 {
		t.Quiet, t.busyQuiet, t.prompt = panestate.DefaultQuiet, defaultBusyQuiet, m.Prefix
	}
	if m.Login && !t.Patterns {
		m.Pane.AwaitLogin(ctx, t.Deadline)
	}
	note, err := t.wait(ctx)
	if err == nil && t.hit != nil {
		err = m.Pane.AwaitRest(ctx, afterHit, afterHitAtMost)
	}
	if err != nil {
		return Reply{}, err
	}
	out := readReply(ctx, a, t, m.Typed, m.Before, a.Budget())
	out.Note = phrase.Sentences(out.Note, note)
	if m.WasFullScreen && m.Input.Bracketed {
		out.Note = phrase.Sentences(out.Note,
			"The text went as a paste, which an editor inserts as it is; give commands as keys, or with paste: never.")
	}
	if m.Command != nil {
		if end := m.Command.End(); end != nil {
			out.CommandID, out.ExitStatus = m.Command.ID, end.Status
			m.Command.MarkRead()
		}
	}
	if out.On != m.FarHost {
		out.Note = phrase.Sentences(out.Note, "The shell is now on "+pane.Where(m.Pane.Server(), out.On)+".")
	}
	if m.Input.Secret {
		out.withhold(m.Input.Text)
	}
	return out, nil
}

// readReply reads what has come since some input. Before is what the program had drawn then, or nil.
func readReply(
	ctx context.Context, a *pane.Agent, t *textWait, typed stream.Typed, before *pane.Display, within cut.Budget,
) Reply {
	out := Reply{TextResult: textResult(a, t), Working: t.working()}
	var page transcript.Page
	var now transcript.Cursor
	var repainted []string
	t.pane.View(func(v stream.View) {
		page = match.Response(v, typed, transcript.Query{
			MaxLines: within.Lines, MaxBytes: within.Bytes, LongestLine: within.LongestLine,
		})
		now = v.Text.Now()
		if out.Alternate = v.Text.Alternate(); out.Alternate {
			repainted = screen.Since(v.Text.Screen(), typed.At.Pos)
		}
		if out.Outcome == panestate.PaneDied {
			out.Note = pane.LastWordsNote(v.Status)
		} else if out.Outcome.NeedsInput() {
			out.Screen, out.Note = screen.Question(v.Text, typed.At.Pos), pane.GuessNote(out.Outcome, t.state)
		}
	})
	lines := page.Lines
	switch after, err := t.pane.Drawing(ctx); {
	case err != nil:
		out.Note = phrase.Sentences(out.Note, fmt.Sprintf("The cursor and highlights could not be read: %v.", err))
		fallthrough
	case after == nil || after.Alternate != out.Alternate:
		lines = append(lines, tmux.TrimRows(repainted)...)
	default:
		if lines = tmux.TrimRows(lines); !a.OnlyNew || out.Screen == nil {
			lines = out.withChangedRows(lines, before, after)
		}
		out.CursorAt = &cells.Point{Row: after.CursorY, Column: after.CursorX}
		out.Highlights, out.HighlightsOmitted = after.Grid.Selections(replyHighlights, out.ChangedRows)
	}
	out.Lines, out.Omitted = within.Tail(lines)
	out.ChangedRows = out.ChangedRows[max(0, len(out.ChangedRows)-len(out.Lines)):]
	out.Omitted = out.Omitted.Plus(cut.Omitted{
		Lines: page.MissedLines + page.OmittedLines, Bytes: page.MissedBytes + page.OmittedBytes,
	})
	out.LinesMissed, out.Cursor = out.LinesMissed || page.Missed, t.pane.Cursor(now)
	a.MarkRead(t.pane, now)
	a.MarkDelivered(t.pane, typed.At, now)
	out.Screen, out.Note = a.NewScreen(t.pane, out.Screen, out.Lines, out.Note)
	return out
}

// withChangedRows adds a full-screen program's changed rows to the lines printed on the main screen.
func (r *Reply) withChangedRows(printed []string, before, after *pane.Display) []string {
	var old cells.Grid
	same := before != nil && before.Alternate == after.Alternate
	switch {
	case after.Alternate:
	case same && after.Mouse && before.History == after.History:
		printed = nil // It has the main screen to itself, as dialog does, and nothing has scrolled away.
	default:
		return printed
	}
	if same {
		old = before.Grid
	}
	r.ChangedRows = after.Grid.ChangedSince(old)
	switch {
	case len(r.ChangedRows) == 0:
		r.Note = phrase.Sentences(r.Note, "No row of the screen changed.")
	case len(printed) == 0:
		r.Note = phrase.Sentences(r.Note, "The lines are the changed rows.")
	default:
		r.Note = phrase.Sentences(r.Note, fmt.Sprintf("The changed rows are the last %s.",
			phrase.Count(len(r.ChangedRows), "line")))
	}
	for _, y := range r.ChangedRows {
		printed = append(printed, after.Grid.Rows[y].String())
	}
	return printed
}

// withhold covers a secret too short for the pane to remember.
func (r *Reply) withhold(hidden string) {
	for part := range strings.FieldsFuncSeq(hidden, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if part = strings.TrimSpace(part); part == "" || len(part) >= secret.Shortest {
			continue
		}
		r.StopLine = strings.ReplaceAll(r.StopLine, part, transcript.Redacted)
		for i, span := range r.Highlights {
			r.Highlights[i].Text = strings.ReplaceAll(span.Text, part, transcript.Redacted)
		}
		for _, lines := range [][]string{r.Lines, r.MatchedLines, r.Screen} {
			for i, line := range lines {
				lines[i] = strings.ReplaceAll(line, part, transcript.Redacted)
			}
		}
	}
}
