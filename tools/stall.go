package tools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// stallSilence passes without output or input before a program's state is read.
	stallSilence = 100 * time.Millisecond
	// promptSilence is enough when the prompt at which the input was typed has come back.
	promptSilence = 15 * time.Millisecond
	// loopSilence is needed of a program that watches its terminal among other things, since it may be waiting for those.
	loopSilence = 600 * time.Millisecond
	// animationTime is how long a full-screen program may keep drawing before it is reported.
	animationTime = time.Second
	// A program can start to read without printing anything, so its state is read this often during silence.
	stallInterval, stallIntervalRemote = 250 * time.Millisecond, time.Second
)

// stallWatch finds out, from terminal and process state, that a program will not go on without input.
type stallWatch struct {
	stream *live.Stream
	began  time.Time

	inFullScreen bool        // the wait began in a full-screen program, so that is no news
	patient      bool        // particular text is expected
	ignoreReads  bool        // waiting for input is no reason to end
	prompt       string      // the prompt that means that the answer is whole
	answered     func() bool // if set and true, waiting for input is left to the quiet rule

	busy        bool // at the last look it was at work, and not waiting for input
	lookedAt    time.Time
	syncedAt    time.Time // see survey
	alternateAt time.Time
}

func newStallWatch(stream *live.Stream) *stallWatch {
	return &stallWatch{stream: stream, began: time.Now()}
}

func (w *stallWatch) check(ctx context.Context, final bool) (stall outcome, again time.Duration) {
	activeAt, alternate := glance(w.stream)
	silence := min(time.Since(w.began), time.Since(activeAt))
	if alternate && !w.inFullScreen {
		return w.checkFullScreen(silence, final)
	}
	w.alternateAt = time.Time{}
	needed, interval := stallSilence, stallInterval
	if isFar(w.stream) {
		interval = stallIntervalRemote
	} else if w.prompt != "" && (silence < promptSilence || look(w.stream).before == w.prompt) {
		needed = promptSilence
	}
	if silence < needed {
		return "", needed - silence
	}
	if wait := min(interval, silence) - time.Since(w.lookedAt); wait > 0 && w.lookedAt.After(activeAt) {
		return "", wait
	}
	w.lookedAt = time.Now()
	state, err := w.inspect(ctx, activeAt, final)
	if now, _ := glance(w.stream); !now.Equal(activeAt) {
		return "", time.Millisecond
	} else if err != nil {
		return "", interval
	}
	stall = w.judge(state, look(w.stream), silence)
	// A prompt that has come back and stood for a round trip needs no second one.
	if confirmed := stall == quiet && isFar(w.stream); stall == "" || (!confirmed && !w.stillSilent(ctx, activeAt)) {
		return "", min(interval, silence)
	}
	return stall, 0
}

func (w *stallWatch) inspect(ctx context.Context, silentSince time.Time, final bool) (host.State, error) {
	if !isFar(w.stream) {
		return inspect(ctx, w.stream)
	}
	limit := inspectLimit
	if final {
		limit = lookLimit(w.stream)
	}
	ctx, cancel := whileSilent(ctx, w.stream, silentSince, limit)
	defer cancel()
	seen := surveyFar(ctx, w.stream)
	w.syncedAt = seen.syncedAt
	return seen.state, errors.Join(seen.unseen, seen.behind)
}

// stillSilent makes sure that nothing printed before the state was read is still on its way.
func (w *stallWatch) stillSilent(ctx context.Context, since time.Time) bool {
	ctx, cancel := context.WithTimeout(ctx, lookLimit(w.stream))
	defer cancel()
	err := w.stream.Sync(ctx)
	activeAt, _ := glance(w.stream)
	return err == nil && activeAt.Equal(since)
}

func (w *stallWatch) checkFullScreen(silence time.Duration, final bool) (outcome, time.Duration) {
	if w.alternateAt.IsZero() {
		w.alternateAt = time.Now()
	}
	needed := stallSilence
	if w.patient {
		needed = loopSilence
	}
	drawn := len(lastRows(w.stream, budget{1, 80})) > 0
	left := animationTime - time.Since(w.alternateAt)
	if drawn {
		left = min(left, needed-silence)
	}
	if left <= 0 || final {
		return fullScreen, 0
	}
	return "", left
}

func (w *stallWatch) judge(state host.State, s sight, silence time.Duration) outcome {
	w.busy = state.Reading == host.NotReading || slices.ContainsFunc(state.Group, func(p host.Process) bool { return p.Running })
	if w.busy || state.Unread {
		return ""
	}
	// A setuid program hides what it waits for, but nothing else turns off echo in line mode after a question.
	if state.Modes.Canonical && !state.Modes.Echo && (state.Reading == host.ReadingTerminal || s.before != "") {
		return passwordPrompt
	}
	if state.Reading != host.ReadingTerminal || w.ignoreReads || isRelay(state, s) {
		return ""
	}
	if w.answered != nil && w.answered() {
		if w.prompt != "" && s.before == w.prompt {
			return quiet
		}
		return ""
	}
	// A server with keyboard shortcuts always watches its terminal, and so says nothing by doing so.
	// There it also takes something to answer, and more time.
	asks := s.alternate || (s.before != "" && (s.paste || w.answered != nil || strings.ContainsAny(s.before[len(s.before)-1:], " >?:$#])")))
	if inLoop := state.ReadSize == 0; inLoop && (!asks || (silence < loopSilence && !s.paste)) {
		return ""
	}
	return awaitingInput
}

func isStall(o outcome) bool { return o == passwordPrompt || o == awaitingInput || o == fullScreen }

// hintFor is the next step after a wait that can be resumed with the named tool.
func hintFor(o outcome, resume string) string {
	switch o {
	case passwordPrompt:
		return "It reads with echo off, as for a password. Answer with send_and_wait (secret: true), then go on with " + resume + "."
	case awaitingInput:
		return "It is waiting for input. Answer with send_and_wait (a pager quits with q) or stop it with interrupt; " + resume + " goes on waiting."
	case fullScreen:
		return "A full-screen program has the pane. Drive it with send_and_wait (a pager quits with q); " + resume + " goes on waiting."
	case timedOut:
		return resume + " goes on waiting, and misses nothing."
	}
	return ""
}

// stallScreen is what someone at the pane would need to see to answer: a full screen, or the end of what was printed since.
func stallScreen(stream *live.Stream, since transcript.Pos) (lines []string) {
	rows := budget{3, 2000}
	stream.View(func(v live.View) {
		if v.Text.Alternate() {
			rows, since = budget{100, 12000}, 0
		}
		if lines = screenSince(v, since); len(lines) == 0 {
			rows.lines, lines = 1, screenSince(v, 0)
		}
	})
	for i, line := range lines {
		lines[i] = strings.TrimRight(shell.WithoutMarks(line), " ")
	}
	lines, _ = rows.tail(lines)
	return lines
}
