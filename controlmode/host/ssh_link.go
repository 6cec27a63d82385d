package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// After a failed login the next one waits, twice as long each time. Refusals wait
// longest, since a host may ban an address that keeps being refused.
const (
	firstPause, longestPause               = 250 * time.Millisecond, 5 * time.Second
	firstRefusedPause, longestRefusedPause = 2 * time.Second, time.Minute
)

// link is one attempt at a master. Its fields are set before ready is closed.
type link struct {
	ready  chan struct{}
	master *shell
	err    error
	pause  time.Duration // how long err stands
	endsAt time.Time     // of the pause
}

// stands reports whether callers must still use this attempt, or take its failure as theirs.
func (l *link) stands() bool {
	switch {
	case !isClosed(l.ready):
		return true
	case l.err != nil:
		return time.Now().Before(l.endsAt)
	}
	return !isClosed(l.master.exited)
}

// failure is why a finished attempt failed, or nil.
func (l *link) failure() error {
	if left := time.Until(l.endsAt); l.err != nil && left > 0 {
		return fmt.Errorf("%w; no new login is tried for %v", l.err, (left + time.Second - 1).Truncate(time.Second))
	}
	return l.err
}

// currentLink returns the master, or the attempt at one.
func (r *remote) currentLink() *link {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lastPause time.Duration
	if last := r.link; last != nil {
		if last.stands() {
			return last
		}
		lastPause = last.pause
	}
	l := &link{ready: make(chan struct{})}
	r.link = l
	if !r.children.Go(func() { r.holdMaster(l, lastPause) }) {
		l.err = errClosed
		close(l.ready)
	}
	return l
}

func (r *remote) holdMaster(l *link, lastPause time.Duration) {
	if l.master, l.err = r.openShell(r.children.Context(), "auto"); errors.Is(l.err, ErrLink) {
		l.pause = nextPause(lastPause, l.err)
		l.endsAt = time.Now().Add(l.pause)
	}
	close(l.ready)
	if l.err == nil {
		l.master.drain()
	}
}

func nextPause(last time.Duration, cause error) time.Duration {
	if errors.Is(cause, errLogin) || errors.Is(cause, errHostKey) {
		return min(max(2*last, firstRefusedPause), longestRefusedPause)
	}
	return min(max(2*last, firstPause), longestPause)
}

// awaitLink returns a master that has logged in.
func (r *remote) awaitLink(ctx context.Context) (*link, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := r.currentLink()
	select {
	case <-l.ready:
		return l, l.failure()
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w (no login yet: %w)", r.linkError(errUnreachable, ""), ctx.Err())
	}
	return nil, ctx.Err()
}

// command does not wait for a master that is still logging in, and then connects by itself.
func (r *remote) command(env, argv []string) *exec.Cmd {
	if l := r.currentLink(); isClosed(l.ready) && l.err != nil {
		return &exec.Cmd{Path: "ssh", Err: l.failure()}
	}
	return r.ssh(r.children.Context(), "no", loginLine(commandScript(env, argv)))
}
