package wait

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

const (
	// stopGrace is how long a followed command has to obey each request to stop.
	stopGrace = 2 * time.Second
	// stopRounds bounds how many jobs in a row are stopped, where each makes way for another.
	stopRounds = 5
	// noticeSilence passes before a followed command is said to wait for input.
	noticeSilence = time.Second
)

// Listener receives what a streamed command does, on the goroutine that called Stream. An error stops the command.
type Listener interface {
	Started(paneID string) error
	// Output gets whole lines with their newlines; only the very last may lack one. It must not keep them.
	Output(lines []byte) error
	// Missed reports lost output: that many lines, or an unknown amount if 0.
	Missed(lines int) error
	// Notice is a remark for the person.
	Notice(text string) error
}

// Ending is how a streamed command ended.
type Ending struct {
	// Outcome is exited, interrupted, pane_died or unknown, as for run_command. It is timeout or
	// cancelled if the command had to be stopped.
	Outcome    string `json:"outcome"`
	ExitStatus *int   `json:"exit_status"` // nil if it was not seen
	Note       string `json:"note,omitempty"`
}

// follower passes one command's output on, and sees the command to its end.
type follower struct {
	agent   *pane.Agent
	pane    *pane.Pane
	cmd     *commands.Command
	cutoff  atomic.Pointer[commands.Cutoff] // set when no more output is to be passed on
	wake    chan struct{}
	notices chan string // holds the one that a run can have
}

// Stream hands a command's output to listener until it has ended. When the timeout is up, unless that is 0,
// or ctx ends or listener fails, the command is stopped. A listener that blocks delays neither that nor cleanUp,
// which returns a note.
func Stream(
	ctx context.Context, a *pane.Agent, cmd *commands.Command,
	timeout time.Duration, listener Listener, cleanUp func() string,
) Ending {
	f := &follower{
		agent: a, pane: a.Of(cmd.Stream), cmd: cmd, wake: make(chan struct{}, 1), notices: make(chan string, 1),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan Ending, 1)
	go func() {
		ending := f.supervise(ctx, timeout)
		ending.Note = phrase.Sentences(ending.Note, cleanUp())
		ended <- ending
	}()
	if f.pass(ctx, listener) != nil {
		stop()
	}
	return <-ended
}

func (f *follower) pass(ctx context.Context, listener Listener) error {
	defer f.pane.Stream().Watch(f.wake)()
	err := listener.Started(f.pane.ID())
	if err == nil && f.cmd.Note != "" {
		err = listener.Notice(f.cmd.Note)
	}
	var lines lineReader
	for err == nil {
		from, known := lines.from, 0
		for read := false; !read || known != len(f.pane.Stream().Secrets()); read = true {
			lines.from, known = from, len(f.pane.Stream().Secrets())
			f.pane.View(func(v stream.View) { lines.next(v.Text, f.cmd, f.cutoff.Load()) })
			f.pane.Stream().SyncSecrets(ctx) // Another process may have typed one.
		}
		if lines.missed {
			err = listener.Missed(lines.missedLines)
		}
		if err == nil && len(lines.text) > 0 {
			err = listener.Output(lines.text)
		}
		if err != nil || lines.last {
			break
		}
		select {
		case <-f.wake:
		case notice := <-f.notices:
			err = listener.Notice(notice)
		}
	}
	return err
}

// lineReader reads a command's lines, each when the cursor has left it.
type lineReader struct {
	from transcript.Cursor

	text        []byte
	missed      bool
	missedLines int
	last        bool
}

func (l *lineReader) next(text *transcript.Transcript, cmd *commands.Command, cutoff *commands.Cutoff) {
	span := cmd.Span(text, l.from, cutoff)
	l.from, l.text, l.last = span.From, l.text[:0], cutoff != nil || cmd.End() != nil
	// The Line of a cursor moves on with each finished line, so it stands still at the one being written.
	finished := text.CursorAt(l.from.Pos).Line
	l.missed, l.missedLines = text.Scan(l.from, span.To, func(line []byte, after transcript.Cursor) bool {
		if after.Line == finished && !l.last {
			return false
		}
		l.text = append(append(l.text, line...), '\n')
		l.from, finished = after, after.Line
		return true
	})
	// A loss stays ahead of the cursor until a line after it is finished, and is told just before that line.
	l.missed = l.missed && (len(l.text) > 0 || l.last)
	l.text = append(l.text, text.Secrets().Redact(strings.Join(span.Rest, "\n"))...)
}

func (f *follower) supervise(ctx context.Context, timeout time.Duration) Ending {
	defer f.cutOff()
	needs, told := panestate.Wait{Began: time.Now()}, false
	w := pane.Waiter{
		States: []*pane.Pane{f.pane}, Deadline: needs.Began.Add(pane.Sooner(timeout, 100*365*24*time.Hour)),
	}
	w.Check = func(final bool) (bool, time.Duration) {
		s := f.pane.State()
		if left := noticeSilence - time.Since(s.ActiveAt); f.cmd.End() != nil || final || told || left > 0 {
			return f.cmd.End() != nil, left
		}
		need, again := f.agent.NeedForInput(f.pane, f.cmd, needs, false)
		if told = need != ""; told {
			f.notices <- f.notice(s.Screen)
		}
		return false, again
	}
	_, err := w.Wait(ctx)
	if end := f.cmd.End(); end != nil {
		return Ending{Outcome: string(end.Outcome), ExitStatus: end.Status, Note: end.Note}
	}
	ending := Ending{Outcome: string(panestate.TimedOut)}
	if err != nil {
		ending.Outcome = string(panestate.Cancelled)
	}
	if err := f.stop(context.WithoutCancel(ctx)); err != nil {
		ending.Note = fmt.Sprintf("The command may still be running: %v.", err)
	}
	return ending
}

// notice matters because the question is on an unfinished line or another screen, which are not passed on.
func (f *follower) notice(line panestate.Screen) string {
	notice := "The command seems to be waiting for input"
	if line.Before != "" && !line.Alternate {
		notice += fmt.Sprintf(" at %q", cut.First(line.Before, 200))
	}
	return fmt.Sprintf("%s. Answer it in pane %s of the tmux on %s.", notice, f.pane.ID(), f.pane.Server().SocketPath())
}

// cutOff ends the output here, unless it has ended.
func (f *follower) cutOff() {
	f.pane.View(func(v stream.View) {
		if f.cmd.End() == nil && f.cutoff.Load() == nil {
			f.cutoff.Store(new(f.cmd.CutoffAt(v.Text.Now(), v.Text.Unsettled(), !f.cmd.Begun(v.Text))))
		}
	})
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *follower) stop(ctx context.Context) error {
	if !f.cmd.Process {
		f.cutOff() // What follows is the echo of Ctrl-C, the shell's remarks and its prompt.
	}
	for range stopRounds {
		out, err := f.agent.Stop(ctx, f.pane, pane.Stop{Grace: stopGrace, SignalsOnly: f.cmd.Process})
		switch kind := f.pane.State().Kind; {
		case err != nil:
			return err
		case out.Outcome == panestate.Unknown || out.Outcome == panestate.StillRunning:
			reason, _, _ := strings.Cut(strings.TrimSuffix(out.Note, "."), ". ")
			return errors.New(reason)
		case out.Outcome == panestate.Idle || kind == panestate.Prompt || kind == panestate.Dead:
			return nil
		}
	}
	return errors.New("each job that was stopped made way for another")
}
