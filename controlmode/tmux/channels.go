package tmux

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/slice"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/lazy"
)

// wait-for stalls the connection that runs it, so a channel is waited on by a
// helper: a tmux client of its own. tmux cannot take a waiter back. A killed one
// stays registered and swallows the next signal, and a signal wakes every
// waiter. So a helper outlives a wait that gives up, and the signal that it then
// gets is kept for our next wait.
//
// When a helper has to go, it is signalled if no other waiter shows among the
// machine's processes, and killed otherwise. What cannot be helped: a killed
// helper, also one that dies with us on SIGKILL, swallows the next signal unless
// somebody is waiting for that; a waiter that shows no "wait-for NAME" on its
// command line is woken with ours; and kept signals end with this process.
const (
	maxHelpers     = 64
	maxKeptSignals = 4096
	dismissLimit   = 5 * time.Second // ps is slow on a busy machine
	// leastWait lets a helper start and collect a signal that tmux has kept.
	leastWait = 200 * time.Millisecond
)

var channelPattern = lazy.Regexp(`^[A-Za-z0-9_.:-]{1,128}$`)

// channels holds the helpers of one server. The zero value is ready.
type channels struct {
	mu      sync.Mutex
	helpers []*helper    // oldest first
	kept    []keptSignal // oldest first
}

type keptSignal struct{ channel, epoch string }

// helper is a tmux client that waits on one channel. channels.mu guards its fields.
type helper struct {
	keptSignal
	dismiss   context.CancelFunc
	done      chan struct{}
	dismissed bool // to make room
	ended     bool
	err       error // nil if the channel was signalled
	waits     int
	told      bool // a wait has returned its result
}

func checkChannel(channel string) error {
	if channelPattern().MatchString(channel) {
		return nil
	}
	return fault.Invalid("channel %.200q must be 1 to 128 letters, digits, dots, colons, dashes and underscores",
		channel)
}

// SignalChannel wakes all who wait on a channel. With none, tmux keeps the
// signal for the next to wait, and a second signal then cancels it.
func (s *Commands) SignalChannel(ctx context.Context, channel string) error {
	if err := checkChannel(channel); err != nil {
		return err
	}
	_, err := s.link.Change(ctx, controlmode.Cmd("wait-for", "-S", "--", channel))
	return err
}

// WaitChannel reports whether a channel is signalled within limit.
func (s *Commands) WaitChannel(ctx context.Context, channel string, limit time.Duration) (bool, error) {
	if err := checkChannel(channel); err != nil {
		return false, err
	}
	timeout := time.NewTimer(max(limit, leastWait))
	defer timeout.Stop()
	defer s.link.Hold()()
	reply, err := s.link.Query(ctx, controlmode.Cmd("display-message", "-p", "#{pid}@#{start_time}"))
	if err != nil {
		return false, err
	}
	h, err := s.joinHelper(keptSignal{channel, strings.Join(reply.Lines(), "")})
	if h == nil {
		return err == nil, err
	}
	select {
	case <-h.done:
	case <-timeout.C:
	case <-ctx.Done():
	}
	return s.channels.leave(ctx, h)
}

// joinHelper returns the channel's helper, or nil if a kept signal answers the wait.
func (s *Commands) joinHelper(wanted keptSignal) (*helper, error) {
	c := &s.channels
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.Index(c.kept, wanted); at >= 0 {
		c.kept = slices.Delete(c.kept, at, at+1)
		return nil, nil
	}
	var predecessor *helper
	for _, h := range c.helpers {
		if h.keptSignal == wanted && !h.dismissed {
			h.waits++
			return h, nil
		} else if h.keptSignal == wanted {
			predecessor = h
		}
	}
	if err := c.makeRoom(); err != nil {
		return nil, err
	}
	wantedCtx, dismiss := context.WithCancel(s.workers.Context())
	h := &helper{keptSignal: wanted, dismiss: dismiss, done: make(chan struct{}), waits: 1}
	started := s.workers.Go(func() {
		if predecessor != nil {
			<-predecessor.done // The signal that sees it off is not for us.
		}
		c.finish(h, s.runHelper(wantedCtx, h.channel))
	})
	if !started {
		dismiss()
		return nil, workers.ErrClosed
	}
	c.helpers = append(c.helpers, h)
	return h, nil
}

// makeRoom dismisses the oldest helper that nobody waits on, if there are too many. The caller holds mu.
func (c *channels) makeRoom() error {
	staying := slices.DeleteFunc(slices.Clone(c.helpers), func(h *helper) bool { return h.dismissed })
	if len(staying) < maxHelpers {
		return nil
	}
	at := slices.IndexFunc(staying, func(h *helper) bool { return h.waits == 0 })
	if at < 0 || len(c.helpers) >= 2*maxHelpers {
		return fault.Invalid("%d channels are being waited on, which is the limit; let one of those waits end first",
			maxHelpers)
	}
	staying[at].dismissed = true
	staying[at].dismiss()
	return nil
}

func (c *channels) finish(h *helper, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h.dismiss()
	h.ended, h.err = true, err
	close(h.done)
	c.helpers = slice.Without(c.helpers, h)
	c.keepUntold(h)
}

// leave ends one wait. A signal that came together with the timeout wins.
func (c *channels) leave(ctx context.Context, h *helper) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h.waits--
	if err := ctx.Err(); err != nil || !h.ended {
		c.keepUntold(h)
		return false, err
	}
	h.told = true
	return h.err == nil, h.err
}

// keepUntold keeps a signal that no wait has returned or will. The caller holds mu.
func (c *channels) keepUntold(h *helper) {
	if h.ended && h.err == nil && h.waits == 0 && !h.told {
		c.kept = append(c.kept[max(0, len(c.kept)-maxKeptSignals+1):], h.keptSignal)
	}
}

// runHelper returns nil once the channel is signalled. When wanted ends, it sees the helper off.
func (s *Commands) runHelper(wanted context.Context, channel string) error {
	alive, kill := context.WithCancel(context.WithoutCancel(wanted))
	var farewell sync.WaitGroup
	defer farewell.Wait()
	defer kill()
	farewell.Go(func() {
		select {
		case <-wanted.Done():
			s.wakeHelper(alive, channel)
			kill()
		case <-alive.Done():
		}
	})
	// tmux also wakes its waiters when it exits, and by then it has no session.
	argv := s.socket.Argv("-N", "wait-fo", "--", channel, ";", "list-session", "-F", "#{session_id}")
	out, err := s.socket.Machine.Run(alive, nil, argv...)
	switch {
	case wanted.Err() != nil:
		return workers.ErrClosed
	case err != nil:
		return fault.Unreachable("the wait on channel %q broke off (%w), and a signal may have been missed; "+
			"check the work itself", channel, err)
	case out.Status == 0 && (strings.Contains(out.Stdout, "$") || s.outlivesSessions(wanted)):
		return nil
	}
	return fmt.Errorf("the tmux server ended, or dropped the wait, before channel %q was seen signalled; "+
		"check the work itself", channel)
}

// outlivesSessions reports that the server still runs, as one with exit-empty off does.
func (s *Commands) outlivesSessions(ctx context.Context) bool {
	info, err := s.socket.Probe(ctx)
	return err == nil && info.Sessions == 0
}

// wakeHelper signals the channel if that wakes only our helper, and waits for the helper to end.
func (s *Commands) wakeHelper(alive context.Context, channel string) {
	ctx, cancel := context.WithTimeout(alive, dismissLimit+2*s.socket.Machine.StartTime(s.link.RoundTrip()))
	defer cancel()
	processes, err := s.socket.Machine.Run(ctx, nil, "ps", "-A", "-ww", "-o", "args=")
	waiter := regexp.MustCompile(`(?m)\bwait[-for]* +(-- +)?["']?` + regexp.QuoteMeta(channel) + `([^\w.:-]|$)`)
	found := waiter.FindAllString(processes.Stdout, 2)
	if err != nil || len(found) != 1 || !strings.HasPrefix(found[0], "wait-fo -- ") {
		return
	}
	if _, err := s.socket.RunPlain(ctx, nil, "wait-fo", "-S", "--", channel); err == nil {
		<-ctx.Done()
	}
}
