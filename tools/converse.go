package tools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/match"
)

var sendAndWait = define(spec{
	name: "send_and_wait", tier: Mutating, core: true, ordered: true, openWorld: true, destructive: true,
	description: "Talk to a REPL, prompt, debugger or editor: send text, then keys, then Enter, and get the reply without its echo " +
		"once a pattern shows or the pane goes quiet.",
}, handleSendAndWait)

const (
	// Longer text goes as a paste.
	longestTyped = 200
	// Chat-style programs take an Enter that comes right behind a paste as part of it.
	afterPaste, afterPasteAtMost = 60 * time.Millisecond, 2 * time.Second
	defaultQuiet                 = 250 * time.Millisecond
	// defaultBusyQuiet applies while the program is seen to be at work, so that more is likely to come.
	defaultBusyQuiet = 1500 * time.Millisecond
	// afterHit lets the rest of a reply follow the line that matched.
	afterHit, afterHitAtMost = 5 * time.Millisecond, 50 * time.Millisecond
)

type converseInput struct {
	Text  string   `json:"text" private:"true" doc:"literal"`
	Keys  []string `json:"keys" private:"true" max:"10000" doc:"named keys: Escape, Down, C-d"`
	Enter bool     `json:"enter" default:"true"`
	patternArgs
	QuietMS int     `json:"quiet_ms" min:"0" max:"3600000"`
	Timeout float64 `json:"timeout" default:"30" min:"0"`
	Secret  bool    `json:"secret" doc:"keep text out of logs and results"`
	paneArgs
}

// reply is the result of a tool that causes output and waits for it.
type reply struct {
	heard
	TruncatedLines   int      `json:"truncated_lines,omitempty"`
	TruncatedBytes   int      `json:"truncated_bytes,omitempty"`
	AlternateScreen  bool     `json:"alternate_screen,omitempty"`
	ElapsedSeconds   float64  `json:"elapsed_seconds"`
	EffectiveTimeout float64  `json:"effective_timeout"`
	Hint             string   `json:"hint,omitempty"`
	Note             string   `json:"note,omitempty"`
	Lines            []string `json:"lines"`
	Screen           []string `json:"screen,omitempty"`
}

func handleSendAndWait(ctx context.Context, c *call, in converseInput) (reply, error) {
	if in.Text == "" && len(in.Keys) == 0 && !in.Enter {
		return reply{}, errors.New("there is nothing to send; give text or keys, or use wait_for_text only to wait")
	}
	set, err := in.compile(false)
	if err != nil {
		return reply{}, err
	}
	limit := c.limit(in.Timeout)
	var stream *live.Stream
	var typed live.Typed
	var wasFullScreen bool
	if err := c.within(ctx, limit, func(ctx context.Context) (err error) {
		if stream, err = c.stream(ctx, in.paneArgs); err == nil {
			stream.View(func(v live.View) { wasFullScreen = v.Text.Alternate() })
			typed, err = c.say(ctx, stream, in)
		}
		return err
	}); err != nil {
		return reply{}, err
	}
	c.release()
	c.waiting(limit, in.Patterns)

	l := listen(stream, anchor{typed.At, typed.Screen}, set, in.patternArgs)
	in.configure(l, typed, wasFullScreen)
	note, err := l.wait(ctx, c.started.Add(limit))
	if err == nil && l.hit != nil {
		err = settle(ctx, stream, afterHit, afterHitAtMost)
	}
	if err != nil {
		return reply{}, err
	}
	out := c.reply(l, typed, limit)
	out.Note = sentences(leftModeNote(typed), out.Note, note)
	if out.Outcome == quiet && l.stalls.busy {
		out.Hint = "It is silent but still at work; capture_since with this cursor reads what follows."
	}
	if wasFullScreen && in.pasted() {
		out.Note = sentences(out.Note, "The text went as a paste, which an editor inserts as it is; give commands as keys.")
	}
	if in.Secret {
		out.withhold(in.Text)
	}
	return out, nil
}

// pasted reports whether the text goes as a paste. An escape could end one early, and tmux cannot paste NUL.
func (in converseInput) pasted() bool {
	return (len(in.Text) > longestTyped || strings.Contains(in.Text, "\n")) && !strings.ContainsAny(in.Text, "\x00\x1b")
}

// say sends the input, and returns where it began.
func (c *call) say(ctx context.Context, stream *live.Stream, in converseInput) (live.Typed, error) {
	input := live.Input{Text: in.Text, Keys: in.Keys, Secret: in.Secret}
	if in.Enter {
		input.Keys = append(slices.Clip(in.Keys), "Enter")
	}
	if !in.pasted() || readsLines(ctx, stream) {
		return c.send(ctx, stream, input)
	}
	keys := live.Input{Keys: input.Keys}
	if err := keys.Check(); err != nil {
		return live.Typed{}, err
	}
	typed, err := c.send(ctx, stream, live.Input{Text: in.Text, Bracketed: true, Secret: in.Secret})
	if err != nil || len(keys.Keys) == 0 {
		return typed, err
	}
	// With the text in place the keys must follow, or half a message would wait in the pane.
	ctx = context.WithoutCancel(ctx)
	if typed.Modes == nil || !typed.Modes.Canonical {
		err = settle(ctx, stream, afterPaste, afterPasteAtMost)
	}
	if err == nil {
		_, err = stream.Send(ctx, keys)
	}
	if err != nil {
		err = errors.New("the text was pasted, but the keys after it failed: " + err.Error())
	}
	return typed, err
}

// readsLines reports a terminal in line mode, where the answer to one line would overtake an Enter that is sent apart.
// A far host is not asked, which would cost a round trip.
func readsLines(ctx context.Context, stream *live.Stream) bool {
	if isFar(stream) || look(stream).paste {
		return false
	}
	modes, err := stream.Server().Host().Terminal(ctx, stream.Status().TTY)
	return err == nil && modes.Canonical
}

// configure says what ends the wait besides a pattern.
func (in converseInput) configure(l *listener, typed live.Typed, wasFullScreen bool) {
	l.quiet = time.Duration(in.QuietMS) * time.Millisecond
	l.stalls = newStallWatch(l.stream)
	l.stalls.inFullScreen, l.stalls.patient = wasFullScreen, l.patterns
	// A job that was sent to the background answers after its shell is back at the prompt.
	l.stalls.ignoreReads = l.patterns && strings.HasSuffix(strings.TrimSpace(in.Text), "&")
	if l.quiet == 0 && l.patterns {
		return
	}
	l.answer = match.NewScanner(match.AnyOutput(), l.stream, typed.At.Pos, nil)
	if l.quiet == 0 {
		l.quiet, l.busyQuiet, l.stalls.prompt = defaultQuiet, defaultBusyQuiet, typed.Prefix
	}
	// A program that has answered and waits for more is the quiet that was asked for.
	l.stalls.answered = func() bool {
		answered, _ := l.answered(false)
		return answered
	}
}

// settle waits until a pane has printed nothing for a while.
func settle(ctx context.Context, stream *live.Stream, silence, atMost time.Duration) error {
	began := time.Now()
	w := waiter{streams: []*live.Stream{stream}, deadline: began.Add(atMost), brief: true, check: func(bool) (bool, time.Duration) {
		status := stream.Status()
		left := silence - min(time.Since(began), time.Since(status.OutputAt))
		return left <= 0 || status.Dead, left
	}}
	_, err := w.wait(ctx)
	return err
}

// reply gathers what a pane has printed since input, and why the wait for it ended.
func (c *call) reply(l *listener, typed live.Typed, limit time.Duration) reply {
	out := reply{heard: l.report(c.client.terminal), EffectiveTimeout: seconds(limit)}
	var page transcript.Page
	var here anchor
	l.stream.View(func(v live.View) {
		page = match.Response(v, typed, transcript.Query{MaxLines: defaultMaxLines, MaxBytes: defaultMaxBytes})
		here = anchor{v.Text.Now(), v.Screen()}
		out.Note = lastWordsNote(v.Status, out.Outcome == paneDied)
		if out.AlternateScreen = v.Text.Alternate(); out.AlternateScreen {
			changed := changedRows(typed.Screen, here.screen)
			if changed == nil {
				changed = screenSince(v, typed.At.Pos) // Only their look changed, as when a menu's highlight moves.
			}
			page.Lines = append(page.Lines, changed...)
		}
	})
	lines, cut := defaultBudget.tail(page.Lines)
	out.Lines, out.TruncatedLines, out.TruncatedBytes = lines, page.MissedLines+page.OmittedLines+cut.lines, page.MissedBytes+page.OmittedBytes+cut.bytes
	out.LinesMissed = out.LinesMissed || page.Missed
	out.Cursor = cursorFor(l.stream, here.at)
	c.client.terminal.shown(l.stream, here.at)
	if out.Hint = hintFor(out.Outcome, "wait_for_text"); isStall(out.Outcome) {
		out.Screen = stallScreen(l.stream, typed.At.Pos)
	}
	out.ElapsedSeconds = seconds(time.Since(c.started))
	return out
}

// changedRows is the rows that are not blank and differ from what stood in their place.
func changedRows(before, after []string) (changed []string) {
	for i, row := range after {
		if strings.TrimSpace(row) != "" && (i >= len(before) || before[i] != row) {
			changed = append(changed, strings.TrimRight(row, " "))
		}
	}
	return changed
}

// withhold covers a secret too short for the pane to remember.
func (r *reply) withhold(secret string) {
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
