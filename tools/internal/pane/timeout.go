package pane

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/panewire/panewire/tools/internal/panestate"
)

// timeout is a context whose deadline can move.
type timeout struct {
	context.Context                 // has only the values, so that a derived context takes its error from Err
	life            context.Context //nolint:containedctx // This is a context itself.

	mu          sync.Mutex
	timer       *time.Timer
	due, latest time.Time
	grace       time.Duration
}

type timeoutKey struct{}

// WithTimeout is [context.WithTimeout] for a limit that guards against a frozen tmux. It is not to blame while it
// answers and a pane's processes are starved, so each such sample leaves at least grace.
func WithTimeout(ctx context.Context, limit, grace time.Duration) (context.Context, context.CancelFunc) {
	life, cancel := context.WithCancelCause(ctx)
	t := &timeout{life: life, due: time.Now().Add(limit), grace: grace}
	t.Context = context.WithValue(context.WithoutCancel(ctx), timeoutKey{}, t)
	t.latest, t.timer = t.due.Add(2*panestate.StarvedLimit), time.AfterFunc(limit, func() {
		cancel(context.DeadlineExceeded)
	})
	return t, func() {
		cancel(nil)
		t.timer.Stop()
	}
}

func (t *timeout) Done() <-chan struct{} { return t.life.Done() }

func (t *timeout) Err() error {
	if errors.Is(context.Cause(t.life), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return t.life.Err()
}

// extendTimeout says that it is the pane which takes the time. It does nothing unless ctx comes from [WithTimeout].
func extendTimeout(ctx context.Context) {
	t, ok := ctx.Value(timeoutKey{}).(*timeout)
	if !ok {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if due := time.Now().Add(t.grace); due.After(t.due) && due.Before(t.latest) {
		t.due = due
		t.timer.Reset(t.grace)
	}
}
