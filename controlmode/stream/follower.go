package stream

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/slice"
	"github.com/panewire/panewire/controlmode/internal/workers"
)

// Follower keeps up with one server: with what tmux announces, and with the panes that are added to it.
// Whoever needs each event reads [Follower.Next]; whoever only reads again after a change calls [Follower.Await].
type Follower struct {
	set    *Set
	wake   chan struct{}
	queue  controlmode.Bus[Event]
	events *controlmode.Subscription[Event] // nil without a backlog
	next   *Event                           // taken from events, and not masked before Next's context ended
	missed int

	mu    sync.Mutex
	panes map[*Stream]func() // how to remove each
}

// NewFollower returns a Follower that keeps up to backlog events for Next, which needs at least one.
// It does not connect. Close it when done.
func (s *Set) NewFollower(backlog int) *Follower {
	f := &Follower{set: s, wake: make(chan struct{}, 1), panes: map[*Stream]func(){}}
	if backlog > 0 {
		f.events = f.queue.Subscribe(backlog)
	}
	s.followers.mu.Lock()
	defer s.followers.mu.Unlock()
	s.followers.all = append(s.followers.all, f)
	return f
}

// Add follows a pane until it closes, and keeps its server connected meanwhile. If the pane is new to the
// Follower, a non-nil start is called with the view that its events continue from: nothing is in both, or in neither.
func (f *Follower) Add(stream *Stream, start func(View)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.panes[stream] != nil {
		return
	}
	unwatch := stream.Watch(f.wake)
	stream.View(func(v View) {
		stream.followers = append(stream.followers, f)
		if start != nil && !v.Status.Gone {
			start(v)
		}
	})
	forget := context.AfterFunc(stream.ctx, func() { f.remove(stream) })
	f.panes[stream] = func() {
		forget()
		unwatch()
		stream.View(func(View) { stream.followers = slice.Without(stream.followers, f) })
	}
}

func (f *Follower) remove(stream *Stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if undo := f.panes[stream]; undo != nil {
		undo()
		delete(f.panes, stream)
	}
}

// Next waits for an event. missed counts those that were dropped just before it, for want of backlog.
//
// The events are each notification, once however many connections report it; each new connection, and the
// end of the last; the output of the added panes; and a [controlmode.Gap] with a PaneID where a pane's
// stream was interrupted and its screen read again.
func (f *Follower) Next(ctx context.Context) (e Event, missed int, err error) {
	if f.next == nil {
		if e, f.missed, err = f.events.Next(ctx); err != nil {
			return e, f.missed, err
		}
		f.next = new(e)
	}
	if e, err = f.mask(ctx, *f.next); err != nil {
		return Event{}, 0, err
	}
	f.next = nil
	return e, f.missed, nil
}

// Await rests for least, and then waits up to most unless an added pane, a connection or the arrangement of the
// panes has changed since it last returned. tmux does not announce every change. It reports false once ctx has ended.
func (f *Follower) Await(ctx context.Context, least, most time.Duration) bool {
	if workers.Sleep(ctx, least) == nil {
		select {
		case <-f.wake:
		case <-time.After(most):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Close ends the following.
func (f *Follower) Close() {
	f.mu.Lock()
	for _, undo := range f.panes {
		undo()
	}
	clear(f.panes)
	f.mu.Unlock()
	f.queue.Close()
	f.set.followers.mu.Lock()
	defer f.set.followers.mu.Unlock()
	f.set.followers.all = slice.Without(f.set.followers.all, f)
}

// followers are those of one Set. The zero value is ready.
type followers struct {
	mu      sync.Mutex
	all     []*Follower
	repeats repeats
}

// publish passes on what a connection reports, other than output.
func (fs *followers) publish(e Event) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if !fs.repeats.isNew(e) {
		return
	}
	wakes := changesArrangement(e)
	for _, f := range fs.all {
		f.queue.Publish(e)
		if wakes {
			workers.Wake(f.wake)
		}
	}
}

// changesArrangement leaves out what a follower's own reading can cause, through a hook or otherwise.
func changesArrangement(e Event) bool {
	n, ok := e.Wire.(*controlmode.Notification)
	return !ok || slices.Contains([]controlmode.Kind{ // The others are gaps, and connections that come or go.
		controlmode.LayoutChange, controlmode.WindowAdd, controlmode.WindowClose, controlmode.WindowRenamed,
		controlmode.WindowPaneChanged, controlmode.SessionRenamed, controlmode.SessionWindowChanged,
		controlmode.SessionsChanged, controlmode.ClientSessionChanged, controlmode.ClientDetached,
	}, n.Kind)
}

// tellFollowers tells the pane's followers what its transcript has just taken in. The caller holds mu.
func (s *Stream) tellFollowers(e Event) {
	e.PaneID, e.Pos = s.id, s.text.Now().Pos
	for _, f := range s.followers {
		f.queue.Publish(s.connection.stamp(e))
	}
}
