package wait

import (
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

const (
	// With no pattern, a process counts as started after this much silence, or this long in all.
	startQuiet, startAtMost = 500 * time.Millisecond, 2 * time.Second
	// lastWordsTime lets a process that has just printed its failure go on to exit.
	lastWordsTime = 150 * time.Millisecond
)

// ForProcess waits for a process's pattern or its end.
// Without a pattern it waits only a little, unless it is to watch for a stop or for the exit.
func ForProcess(
	ctx context.Context, a *pane.Agent, cmd *commands.Command, expect Expect, watchForStop, untilExit bool,
) (Reply, error) {
	p := a.Of(cmd.Stream)
	var start stream.Typed
	p.View(func(v stream.View) { start.At = cmd.Span(v.Text, transcript.Cursor{}, nil).From })
	t := newTextWait(p, pane.Anchor{At: start.At}, expect)
	t.needs = &panestate.Wait{Began: t.began, Patient: t.Patterns}
	briefly := !t.Patterns && !untilExit
	if briefly {
		if t.Quiet = startQuiet; !watchForStop {
			t.Deadline = t.began.Add(min(startAtMost, time.Until(t.Deadline)))
		}
	}
	note, err := t.wait(ctx)
	// A process that has had no CPU has not had the chance to fail.
	patience := min(startAtMost+panestate.StarvedLimit, expect.Deadline.Sub(t.began))
	seemsStarted := func() bool { return briefly && (t.outcome == "" || t.outcome == panestate.Quiet) }
	for err == nil && seemsStarted() && t.state.Starved && time.Since(t.began) < patience {
		t.outcome, t.Deadline = "", t.began.Add(min(time.Since(t.began)+startQuiet, patience))
		note, err = t.wait(ctx)
	}
	if err == nil && t.outcome == panestate.Stopped {
		err = p.AwaitRest(ctx, lastWordsTime, 2*lastWordsTime)
	} else if err == nil && t.hit != nil {
		err = p.AwaitRest(ctx, 4*afterHit, afterHitAtMost)
	}
	if err != nil {
		return Reply{}, err
	}
	if seemsStarted() {
		t.outcome = panestate.InProgress
	}
	out := readReply(ctx, a, t, start, nil, cmd.Within)
	if out.Outcome == panestate.PaneDied && out.ExitStatus != nil {
		out.Outcome, out.Found = panestate.Exited, untilExit && !t.Patterns
	}
	out.CommandID, out.Note = cmd.ID, phrase.Sentences(out.Note, note)
	return out, nil
}
