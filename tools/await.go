package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
)

const (
	// lastLook bounds the round trip that lets a result which arrives together with the timeout win.
	lastLook = 500 * time.Millisecond
	// A wait with a shorter timeout still gets this long to reach tmux.
	leastToConnect       = 2 * time.Second
	leastToConnectRemote = 20 * time.Second
)

// waiter is the one way to wait: it wakes on a pane's output and status, and leaves any asking of tmux to its check.
type waiter struct {
	streams  []*live.Stream
	deadline time.Time
	// check looks at the panes. If it is not done, a positive again is when to look even if
	// nothing happens. Final is set for the last look, at the deadline.
	check func(final bool) (done bool, again time.Duration)
	// also, when closed, causes a look.
	also <-chan struct{}
	// brief skips the round trip before the last look.
	brief bool

	// trouble is set when tmux could not confirm that all output up to the deadline was seen.
	trouble error
}

// wait reports whether check was done by the deadline.
func (w *waiter) wait(ctx context.Context) (bool, error) {
	wake := make(chan struct{}, 1)
	for _, stream := range w.streams {
		defer stream.Watch(wake, nil)()
	}
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		done, again := w.check(false)
		if done {
			return true, nil
		}
		left := time.Until(w.deadline)
		if left <= 0 {
			w.catchUp(ctx)
			done, _ = w.check(true)
			return done, ctx.Err()
		}
		timer.Reset(sooner(left, again))
		select {
		case <-wake:
		case <-timer.C:
		case <-w.also:
			w.also = nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

func (w *waiter) catchUp(ctx context.Context) {
	if w.brief {
		return
	}
	// Together, so that many panes on a slow link cost one round trip.
	current := make([]bool, len(w.streams))
	var syncs sync.WaitGroup
	for i, stream := range w.streams {
		syncs.Go(func() { current[i] = caughtUp(ctx, stream) })
	}
	syncs.Wait()
	at := slices.Index(current, false)
	if at < 0 {
		return
	}
	if w.trouble = w.streams[at].Status().Trouble; w.trouble == nil && isFar(w.streams[at]) {
		w.trouble = errors.New("tmux is not answering, or the ssh link is down")
	} else if w.trouble == nil {
		w.trouble = errors.New("tmux is not answering")
	}
}

// caughtUp reports that tmux has just confirmed that all the pane's output is in. Without
// that, silence may only mean that tmux is stopped or the connection is being made again.
func caughtUp(ctx context.Context, stream *live.Stream) bool {
	ctx, cancel := context.WithTimeout(ctx, lookLimit(stream))
	defer cancel()
	return stream.Sync(ctx) == nil
}

// syncer serves one look at many panes, which waits out a silent tmux only once.
type syncer struct{ silent bool }

func (s *syncer) caughtUp(ctx context.Context, stream *live.Stream) bool {
	if s.silent {
		return false
	}
	began := time.Now()
	current := caughtUp(ctx, stream)
	s.silent = !current && time.Since(began) >= lastLook
	return current
}

// note says why a timeout may not be the whole truth.
func (w *waiter) note() string {
	if w.trouble == nil {
		return ""
	}
	return fmt.Sprintf("Output may be missing: %v.", w.trouble)
}

// sooner is the shorter of two delays, where 0 is never.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return b
	}
	return a
}

// within runs the steps that lead up to a wait, so that a frozen tmux cannot keep the call past its timeout.
func (c *call) within(ctx context.Context, limit time.Duration, prepare func(context.Context) error) error {
	limit = max(limit, leastToConnect)
	if len(c.service.config.Live.Hosts) > 0 {
		limit = max(limit, leastToConnectRemote)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := prepare(limited)
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, live.ErrOutcomeUnknown):
	case limited.Err() != nil && errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("tmux did not answer in %s, so nothing was sent; it may be stopped or overloaded, so try again once it runs", limit)
	case errors.Is(err, controlmode.ErrTimeout) && !errors.Is(err, live.ErrUnreachable):
		return fmt.Errorf("nothing was sent to the pane: %w", err)
	}
	return err
}
