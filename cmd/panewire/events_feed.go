package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
)

// Nothing announces a tmux server, so while there is none it is looked for, less and less often.
const firstScan, slowestScan = 50 * time.Millisecond, time.Second

// feed writes the events of one server, and follows its panes.
type feed struct {
	server *live.Server
	out    *eventWriter
	wanted *eventsCommand
	events *stream.Follower
	// qualified is set for the agents' server beside the default one. Its ids get their letter.
	qualified bool

	state, reason string // as last written
	scannedAt     time.Time
	retry         time.Duration     // until the next scan that nothing prompts; 0 is never
	unfinished    map[string][]byte // the start of a character, by pane
	unfollowed    map[string]bool   // the panes that the last look could not follow
}

func (f *feed) header(kind string, at time.Time) serverHeader {
	return serverHeader{header{Type: kind, Time: at}, f.server.Host().Name()}
}

func (f *feed) name(id string) string {
	if f.qualified {
		return live.AgentsID(id)
	}
	return id
}

// run ends without an error when ctx does.
func (f *feed) run(ctx context.Context) error {
	f.events, f.unfinished = f.server.Streams.NewFollower(eventBacklog), map[string][]byte{}
	defer f.events.Close()
	for err := f.scan(ctx); ctx.Err() == nil; err = f.step(ctx) {
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) step(ctx context.Context) error {
	wait := ctx
	if f.retry > 0 {
		var cancel context.CancelFunc
		wait, cancel = context.WithDeadline(ctx, f.scannedAt.Add(f.retry))
		defer cancel()
		if wait.Err() != nil {
			return f.scan(ctx)
		}
	}
	e, missed, err := f.events.Next(wait)
	if err != nil {
		return nil // It is time to scan, or to end.
	}
	if missed > 0 {
		if err := f.gap(missed, "", "the reader fell behind"); err != nil {
			return err
		}
	}
	switch wire := e.Wire.(type) {
	case nil:
		if e.Connection != stream.Detached {
			return nil
		}
		clear(f.unfinished)
		if err := f.setState("disconnected", "the connection ended"); err != nil {
			return err
		}
		return f.scan(ctx)
	case *controlmode.Output:
		return f.output(wire, e.Time)
	case *controlmode.Gap:
		return f.gap(0, e.PaneID, wire.Reason)
	}
	n := notificationOf(e.Wire.(*controlmode.Notification)) // A follower gets nothing else.
	n.SessionID, n.WindowID, n.PaneID = f.name(n.SessionID), f.name(n.WindowID), f.name(n.PaneID)
	err = f.out.write(&notificationEvent{f.header(n.kind, e.Time), n})
	if err == nil && n.mayBringPanes() && e.Time.After(f.scannedAt) {
		err = f.scan(ctx)
	}
	return err
}

func (f *feed) gap(missed int, paneID, reason string) error {
	if paneID != "" {
		delete(f.unfinished, paneID)
	} else {
		clear(f.unfinished)
		// Scanning at once would make a feed that is behind fall further behind.
		f.retry = cmp.Or(f.retry, slowestScan)
	}
	return f.out.write(&gapEvent{f.header("gap", time.Time{}), missed, f.name(paneID), reason})
}

func (f *feed) setState(state, reason string) error {
	// That the agents have no tmux is not reported until they have had one.
	unseen := f.qualified && len(f.wanted.Pane) == 0 && f.state == "" && state == "disconnected"
	if unseen || state == f.state && reason == f.reason {
		return nil
	}
	f.state, f.reason = state, reason
	return f.out.write(&connectionEvent{f.header("connection", time.Time{}), state, f.server.SocketPath(), reason})
}

// scan connects if need be, and follows the panes that are new. What is wrong at the very first scan is fatal.
func (f *feed) scan(ctx context.Context) error {
	first := f.scannedAt.IsZero()
	f.scannedAt = time.Now()
	panes, err := f.server.Tmux.Panes(ctx, "")
	first = first && (!f.qualified || len(f.wanted.Pane) > 0 || err == nil)
	if ctx.Err() != nil || first && err != nil && !errors.Is(err, fault.ErrNoServer) {
		return errors.Join(err, ctx.Err())
	}
	retry := min(max(2*f.retry, firstScan), slowestScan)
	if err != nil || len(panes) == 0 {
		f.retry, f.unfollowed = retry, nil
		if err != nil && !errors.Is(err, fault.ErrNoServer) {
			return f.setState("disconnected", err.Error())
		}
		return f.setState("disconnected", "no tmux session is running")
	}
	for _, id := range f.wanted.Pane {
		if first && !slices.ContainsFunc(panes, func(p tmux.Pane) bool { return p.ID == id }) {
			return fmt.Errorf("pane %s does not exist; panewire call list_panes shows those that do", f.name(id))
		}
	}
	events, err := f.followAll(ctx, panes, first)
	if err != nil {
		return err
	}
	switch {
	case len(f.unfollowed) > 0:
		f.retry = retry
	case f.missesSplits(panes):
		f.retry = slowestScan
	default:
		f.retry = 0
	}
	// Whoever has read "connected" can rely on every pane being followed, or named by a gap that comes next.
	if err := f.setState("connected", ""); err != nil || len(events) == 0 {
		return err
	}
	return f.out.write(events...)
}
