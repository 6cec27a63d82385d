package wait

import (
	"context"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// goneTime is how long text must stay off the screen, since a program may erase it only to draw it again.
const goneTime = 150 * time.Millisecond

// checkGone reads the screen, and returns how much longer the patterns must stay away if they are.
func (t *textWait) checkGone() time.Duration {
	if t.showing() != "" {
		t.seen, t.goneAt = true, time.Time{}
		return 0
	}
	if t.goneAt.IsZero() {
		t.goneAt = time.Now()
	}
	return goneTime - time.Since(t.goneAt)
}

// confirmGone ends the wait once tmux has confirmed that the screen is up to date.
func (t *textWait) confirmGone(ctx context.Context, tmuxSilent *bool) (bool, time.Duration) {
	if !t.caughtUp(ctx, tmuxSilent) {
		return false, pane.LastSync
	}
	if t.checkGone(); t.goneAt.IsZero() {
		return false, time.Millisecond
	}
	return t.end(panestate.Gone, t.goneAt)
}

// showing is the first line on the screen that has one of Gone's patterns, or empty.
func (t *textWait) showing() string {
	var rows []string
	t.pane.Stream().View(func(v stream.View) { rows = v.Screen() })
	for i := range rows {
		if found, _ := t.Gone.Matches(rows[i : i+1]); found {
			return rows[i]
		}
	}
	return ""
}

// goneNote says what a wait for patterns to go would otherwise leave to be guessed.
func (t *textWait) goneNote() string {
	if t.Gone == nil {
		return ""
	}
	if line := t.showing(); line != "" && t.outcome != panestate.Gone {
		return "Still on the screen: " + cut.First(strings.TrimSpace(line), 200)
	} else if !t.seen {
		return "The patterns were not on the screen at any time during this wait."
	}
	return ""
}
