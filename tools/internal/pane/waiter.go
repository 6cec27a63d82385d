package pane

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/tools/internal/panestate"
)

// LastSync bounds the round trip that lets a result which arrives together with the timeout win.
const LastSync = 500 * time.Millisecond

// Waiter is the one way to wait.
type Waiter struct {
	Output   []*Pane // it wakes when one of these prints or dies
	States   []*Pane // it wakes when the state of one of these changes
	Deadline time.Time
	// Check examines the panes. If it is not done, a positive again is when to check even if
	// nothing happens. Final is set for the last check, at the deadline.
	Check func(final bool) (done bool, again time.Duration)
	// brief skips the round trip before the last check.
	brief bool

	// trouble is set when tmux could not confirm that all output up to the deadline was seen.
	trouble error
}

// Wait reports whether Check was done by the deadline.
func (w *Waiter) Wait(ctx context.Context) (bool, error) {
	wake := make(chan struct{}, 1)
	for _, p := range w.Output {
		defer p.stream.Watch(wake)()
	}
	for _, p := range w.States {
		defer p.watch(wake)()
	}
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		done, again := w.Check(false)
		if done {
			// What is read next must be masked before it is cut, also for a secret from another process.
			together(w.toSync(), func(_ int, p *Pane) { p.stream.SyncSecrets(ctx) })
			return true, nil
		}
		left := time.Until(w.Deadline)
		if left <= 0 {
			w.catchUp(ctx)
			done, _ = w.Check(true)
			return done, ctx.Err()
		}
		timer.Reset(Sooner(left, again))
		select {
		case <-wake:
		case <-timer.C:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// together does something for each of the wait's panes, so that many on a slow link cost one round trip.
func together(panes []*Pane, do func(int, *Pane)) {
	var others sync.WaitGroup
	for i := 1; i < len(panes); i++ {
		others.Go(func() { do(i, panes[i]) })
	}
	if len(panes) > 0 {
		do(0, panes[0])
	}
	others.Wait()
}

// toSync is the panes about which tmux is asked before the wait ends. Output, if it is set, holds all of States.
func (w *Waiter) toSync() []*Pane {
	switch {
	case w.brief:
		return nil
	case w.Output == nil:
		return w.States
	}
	return w.Output
}

func (w *Waiter) catchUp(ctx context.Context) {
	panes := w.toSync()
	current := make([]bool, len(panes))
	together(panes, func(i int, p *Pane) { current[i] = p.CaughtUp(ctx) })
	at := slices.Index(current, false)
	if at < 0 {
		return
	}
	w.trouble = cmp.Or(panes[at].Status().Trouble, panes[at].Server().Host().ErrSilent)
}

// Note says why a timeout may not be the whole truth.
func (w *Waiter) Note() string {
	if w.trouble == nil {
		return ""
	}
	return fmt.Sprintf("Output may be missing: %v.", w.trouble)
}

// CaughtUp reports that tmux has just confirmed that all the pane's output is in. Without
// that, silence may only mean that tmux is stopped or the connection is being made again.
func (p *Pane) CaughtUp(ctx context.Context) bool {
	link := p.Server().Link
	for began := time.Now(); ; {
		limited, cancel := context.WithTimeout(ctx, LastSync+p.Server().Host().StartTime(link.RoundTrip()))
		err := p.Sync(limited)
		slow := err != nil && limited.Err() != nil && ctx.Err() == nil
		cancel()
		// Following a pane that has moved takes several steps, which a busy machine drags out.
		if !slow || !link.Answers(LastSync/2) || time.Since(began) > panestate.StarvedLimit {
			return err == nil
		}
	}
}

// Sooner is the shorter of two delays, where 0 is never.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return b
	}
	return a
}

// AwaitSilence waits until the pane has printed nothing for a while.
func (p *Pane) AwaitSilence(ctx context.Context, silence, atMost time.Duration) error {
	began := time.Now()
	w := Waiter{Output: []*Pane{p}, Deadline: began.Add(atMost), brief: true, Check: func(bool) (bool, time.Duration) {
		status := p.Status()
		left := silence - min(time.Since(began), time.Since(status.OutputAt))
		return left <= 0 || status.Dead, left
	}}
	_, err := w.Wait(ctx)
	return err
}

// AwaitRest is AwaitSilence that also lets a starved program go on printing, where a sample costs no round trip.
func (p *Pane) AwaitRest(ctx context.Context, silence, atMost time.Duration) error {
	if err := p.AwaitSilence(ctx, silence, atMost); err != nil || p.Status().Dead {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, panestate.StarvedLimit)
	defer cancel()
	// Without tmux's answer, what has come so far must do.
	_, _ = p.sampleUntil(limited, sampleOptions{sync: true, atOnce: true}, 0,
		func(s panestate.Sampled) bool { return s.Skipped() || !s.Starved })
	return ctx.Err()
}

// poll waits for a state of the processes, whose changes print nothing, by checking less and less often.
func (p *Pane) poll(ctx context.Context, limit time.Duration, reached func(final bool) bool) (bool, error) {
	began := time.Now()
	return poll(ctx, limit, func(final bool) (done, starved bool) {
		if reached(final) {
			return true, false
		}
		s := p.State()
		return false, s.Starved && s.SampledAt.After(began)
	}, p)
}

// poll also checks when one of the panes prints. It goes on past its limit while the processes are starved.
func poll(
	ctx context.Context, limit time.Duration, reached func(final bool) (done, starved bool), panes ...*Pane,
) (bool, error) {
	const shortest, eager, longest = 100 * time.Microsecond, 10 * time.Millisecond, 100 * time.Millisecond
	began := time.Now()
	var sampledAt time.Time
	w := Waiter{Output: panes, Deadline: began.Add(limit), brief: true}
	w.Check = func(final bool) (bool, time.Duration) {
		waited := time.Since(began)
		pause := min(max(waited/4, shortest), longest)
		if early := pause/2 - time.Since(sampledAt); early > 0 && waited > eager && !final {
			return false, early
		}
		sampledAt = time.Now()
		done, starved := reached(final)
		if waited = time.Since(began); starved {
			w.Deadline = began.Add(min(max(limit, waited+2*longest), limit+panestate.StarvedLimit))
		}
		return done, pause
	}
	return w.Wait(ctx)
}
