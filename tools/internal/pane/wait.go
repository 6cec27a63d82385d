package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// lastLook bounds the round trip that lets a result which arrives together with the timeout win.
const lastLook = 500 * time.Millisecond

// waiter is the one way to wait.
type waiter struct {
	output   []*Pane // it wakes when one of these prints or dies
	states   []*Pane // it wakes when the state of one of these changes
	deadline time.Time
	// check looks at the panes. If it is not done, a positive again is when to look even if
	// nothing happens. Final is set for the last look, at the deadline.
	check func(final bool) (done bool, again time.Duration)
	// brief skips the round trip before the last look.
	brief bool

	// trouble is set when tmux could not confirm that all output up to the deadline was seen.
	trouble error
}

// wait reports whether check was done by the deadline.
func (w *waiter) wait(ctx context.Context) (bool, error) {
	wake := make(chan struct{}, 1)
	for _, p := range w.output {
		defer p.stream.Watch(wake, nil)()
	}
	for _, p := range w.states {
		defer p.watch(wake)()
	}
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		done, again := w.check(false)
		if done {
			w.syncSecrets(ctx)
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
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// syncSecrets lets what is read next be masked before it is cut, also for a secret from another process.
func (w *waiter) syncSecrets(ctx context.Context) {
	if w.brief {
		return
	}
	var syncs sync.WaitGroup
	for _, p := range slices.Concat(w.output, w.states) {
		syncs.Go(func() { p.stream.SyncSecrets(ctx) })
	}
	syncs.Wait()
}

func (w *waiter) catchUp(ctx context.Context) {
	panes := w.output
	if w.brief {
		return
	} else if panes == nil {
		panes = w.states
	}
	// Together, so that many panes on a slow link cost one round trip.
	current := make([]bool, len(panes))
	var syncs sync.WaitGroup
	for i, p := range panes {
		syncs.Go(func() { current[i] = p.caughtUp(ctx) })
	}
	syncs.Wait()
	at := slices.Index(current, false)
	if at < 0 {
		return
	}
	if w.trouble = panes[at].Status().Trouble; w.trouble == nil && panes[at].remote() {
		w.trouble = errors.New("tmux is not answering, or the ssh link is down")
	} else if w.trouble == nil {
		w.trouble = errors.New("tmux is not answering")
	}
}

// note says why a timeout may not be the whole truth.
func (w *waiter) note() string {
	if w.trouble == nil {
		return ""
	}
	return fmt.Sprintf("Output may be missing: %v.", w.trouble)
}

// caughtUp reports that tmux has just confirmed that all the pane's output is in. Without
// that, silence may only mean that tmux is stopped or the connection is being made again.
func (p *Pane) caughtUp(ctx context.Context) bool {
	limit := lastLook
	if p.remote() {
		limit += time.Second + 4*p.Server().Link.RoundTrip()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return p.Sync(ctx) == nil
}

// sooner is the shorter of two delays, where 0 is never.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return b
	}
	return a
}

// awaitSilence waits until the pane has printed nothing for a while.
func (p *Pane) awaitSilence(ctx context.Context, silence, atMost time.Duration) error {
	began := time.Now()
	w := waiter{output: []*Pane{p}, deadline: began.Add(atMost), brief: true, check: func(bool) (bool, time.Duration) {
		status := p.Status()
		left := silence - min(time.Since(began), time.Since(status.OutputAt))
		return left <= 0 || status.Dead, left
	}}
	_, err := w.wait(ctx)
	return err
}

// poll waits for a state of the processes, whose changes print nothing, by looking less and less often.
func (p *Pane) poll(ctx context.Context, limit time.Duration, reached func(final bool) bool) (bool, error) {
	const shortest, eager, longest = 100 * time.Microsecond, 10 * time.Millisecond, 100 * time.Millisecond
	began := time.Now()
	var lookedAt time.Time
	w := waiter{output: []*Pane{p}, deadline: began.Add(limit), brief: true, check: func(final bool) (bool, time.Duration) {
		waited := time.Since(began)
		pause := min(max(waited/4, shortest), longest)
		if early := pause/2 - time.Since(lookedAt); early > 0 && waited > eager && !final {
			return false, early
		}
		lookedAt = time.Now()
		return reached(final), pause
	}}
	return w.wait(ctx)
}
