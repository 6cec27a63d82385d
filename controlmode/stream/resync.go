package stream

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/internal/workers"
)

const (
	// blindInterval is how often tmux is asked about a watched pane whose process cannot be seen.
	blindInterval = time.Second
	longestRetry  = 5 * time.Second
)

// processState is what is known of the end of a pane's process. tmux says
// nothing of it under remain-on-exit, and its subscriptions can crash it when a
// session is killed, so the process is watched on its own machine.
type processState struct {
	stop     context.CancelFunc
	blind    bool // the process cannot be watched from here
	exited   bool // it has ended, though tmux may not know yet
	dead     bool // tmux says that it has ended
	remains  bool // its pane stays when it ends
	reported bool // its wrapper has given the exit status
}

// trackProcess starts on a new process. The caller holds mu.
func (s *Stream) trackProcess(pid int) {
	if s.process.stop != nil {
		s.process.stop()
	}
	ctx, stop := context.WithCancel(s.ctx)
	s.process = processState{stop: stop}
	s.set.hub.Workers.Go(func() {
		err := s.set.socket.Machine.WaitExit(ctx, pid)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil {
			s.process.blind, s.process.exited = err != nil, err == nil
			s.recheck()
		}
	})
}

// recheck has resync compare the stream with tmux. It never blocks.
func (s *Stream) recheck() { workers.Wake(s.kick) }

// resync keeps the stream true between calls, until the pane closes.
func (s *Stream) resync() {
	var retry time.Duration
	for {
		var due <-chan time.Time
		if retry > 0 {
			due = time.After(retry)
		}
		select {
		case <-s.ctx.Done():
			return
		case <-s.kick:
		case <-due:
		}
		var err error
		if s.wanted() {
			err = s.sync(s.ctx)
		} else {
			s.retireIfClosed()
		}
		retry = s.nextRetry(retry, err)
		// A failure kicks too, which must not keep tmux busy.
		if err != nil && workers.Sleep(s.ctx, max(retry, conn.ReattachDelay)) == nil && retry > 0 {
			s.recheck()
		}
	}
}

// wanted is false once we were detached and nobody waits: then we stay away until the next call.
func (s *Stream) wanted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connection != nil || s.resume || len(s.watchers) > 0
}

// retireIfClosed frees a stream that lost its pane together with its connection. It never connects to find out.
func (s *Stream) retireIfClosed() {
	c := s.set.link.Connected("")
	if c == nil {
		return
	}
	reply, err := c.Do(s.ctx, conn.Display(s.id, "#{pane_id}"))
	if err == nil && !slices.Contains(reply.Lines(), s.id) {
		s.retire(false)
	}
}

// nextRetry is how long to wait before looking again unprompted, or 0 for not at all.
func (s *Stream) nextRetry(last time.Duration, err error) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resume = s.resume && err == nil
	return s.process.retry(last, err != nil, len(s.watchers) > 0)
}

func (p processState) retry(last time.Duration, failed, watched bool) time.Duration {
	dying := p.exited && !p.dead
	switch {
	case failed && watched:
		return min(max(2*last, conn.ReattachDelay), longestRetry)
	case dying && last < blindInterval:
		return min(max(4*last, time.Millisecond), blindInterval)
	case watched && !p.dead && (dying || p.blind):
		return blindInterval
	}
	return 0
}
