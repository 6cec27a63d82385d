package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// link is one control client. It streams the panes of the session it is attached to.
type link struct {
	server  *Server
	serial  uint64
	conn    *controlmode.Conn // set before ready
	client  string            // in clientFormat; set by introduce
	ready   atomic.Bool
	asked   atomic.Bool // we are detaching it ourselves
	fragile atomic.Bool // see pauseEarly
	spare   atomic.Bool // see moved
	ended   chan struct{}
	outputs atomic.Uint64 // output events so far, of any pane
	// session is not under mu: Send, which is called with mu held, reports its traffic with it.
	session atomic.Pointer[string]

	accompanied  atomic.Bool // see leaveWithThePerson
	steppedAside atomic.Bool // its last move was ours

	mu      sync.Mutex
	owned   map[string]*Stream // nil once ended
	pausing map[string]bool
}

func newLink(s *Server) *link {
	return &link{server: s, serial: s.linksMade.Add(1), ended: make(chan struct{}), owned: map[string]*Stream{}, pausing: map[string]bool{}}
}

func (l *link) sessionID() string {
	if id := l.session.Load(); id != nil {
		return *id
	}
	return ""
}

// introduce learns where the client has landed.
func (l *link) introduce(ctx context.Context) (identity, error) {
	l.ready.Store(true)
	asked := time.Now()
	reply, err := l.conn.Do(ctx, controlmode.Cmd("display-message", "-p", "#{pid}\t#{start_time}\t#{version}\t#{session_id}\t"+clientFormat))
	if err != nil {
		return identity{}, err
	}
	fields := controlmode.SplitFields(append(reply.Lines(), "")[0])
	if len(fields) != 5 {
		return identity{}, fail(ErrUnreachable, "tmux gave an unexpected answer: %q", reply.Lines())
	}
	version, err := controlmode.ParseVersion(fields[2])
	if err != nil {
		return identity{}, fmt.Errorf("reading the server's version: %w", err)
	}
	l.session.CompareAndSwap(nil, &fields[3])
	l.client = fields[4]
	l.server.timeReply(asked)
	return identity{pid: fields[0], started: fields[1], version: version}, nil
}

// reap waits for the connection's end and sets its streams loose.
func (l *link) reap() {
	<-l.conn.Done()
	cause := l.server.explain(l.conn.Err())
	_ = l.conn.Close() // Only reaps the process; cause says why it ended.
	if !l.asked.Load() {
		l.server.noteLost(l.client)
	}
	l.server.forget(l)
	l.mu.Lock()
	owned := l.owned
	l.owned = nil
	l.mu.Unlock()
	for _, stream := range owned {
		stream.unlink(l, false)
	}
	if l.asked.Load() {
		cause = nil
	}
	l.announce(Detached, cause)
	close(l.ended)
}

// awaitEnd lets a closed connection leave the model before its work is tried again.
func (l *link) awaitEnd(ctx context.Context) {
	select {
	case <-l.ended:
	case <-ctx.Done():
	}
}

// own routes a pane's output to its stream.
func (l *link) own(stream *Stream) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owned != nil {
		l.owned[stream.id] = stream
	}
}

func (l *link) disown(stream *Stream) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owned[stream.id] == stream {
		delete(l.owned, stream.id)
	}
}

func (l *link) owner(pane string) *Stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.owned[pane]
}

func (l *link) streams() []*Stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.owned))
}

// route applies one event to the model. It runs on the reader and never waits for tmux.
func (l *link) route(event controlmode.Event) {
	switch e := event.(type) {
	case *controlmode.Output:
		l.routeOutput(e)
		return
	case *controlmode.Pause:
		// We fell behind a flood, or another client paused us, as panewire does around a respawn.
		if stream := l.owner(e.Pane); stream != nil && !stream.seeding() && !l.asked.Load() {
			stream.unlink(l, true)
		}
	case *controlmode.LayoutChange:
		l.relayout(e)
		l.pauseNewPanes()
	case *controlmode.WindowAdd:
		l.pauseNewPanes()
	case *controlmode.WindowClose:
		l.recheckWindow(e.Window)
	case *controlmode.WindowPaneChanged:
		l.recheckWindow(e.Window)
	case *controlmode.SessionWindowChanged:
		// All that swap-window says, though it may take a window away.
		for _, stream := range l.streams() {
			stream.recheck()
		}
	case *controlmode.SessionChanged:
		if was := l.session.Swap(new(e.Session)); was != nil && *was != e.Session {
			l.server.moved(l)
			l.accompanied.Store(false)
			l.leaveWithThePerson()
			l.unlinkAll()
			l.pauseNewPanes()
		}
	case *controlmode.ClientDetached, *controlmode.ClientSessionChanged:
		l.leaveWithThePerson()
	case *controlmode.Gap:
		l.unlinkAll()
	}
	l.publish(event)
}

func (l *link) routeOutput(output *controlmode.Output) {
	l.outputs.Add(1)
	stream := l.owner(output.Pane)
	if stream == nil {
		l.pause(output.Pane)
		return
	}
	concealed, end := stream.feed(l, output.Data)
	if stream.fallenBehind(output) {
		stream.unlink(l, true)
	}
	if bus := &l.server.pool.events; bus.Active() {
		if concealed {
			output = &controlmode.Output{Pane: output.Pane, Data: []byte(Redacted)}
		}
		bus.Publish(l.stamp(Event{Wire: controlmode.Clone(output), PaneID: output.Pane, Pos: end}))
	}
}

func (l *link) unlinkAll() {
	for _, stream := range l.streams() {
		stream.unlink(l, true)
	}
}

func (l *link) recheckWindow(window string) {
	for _, stream := range l.streams() {
		if stream.inWindow(window) {
			stream.recheck()
		}
	}
}

// relayout resizes at once, because the programs' redraws follow in the stream.
func (l *link) relayout(e *controlmode.LayoutChange) {
	if sizes, err := controlmode.LayoutSizes(e.VisibleLayout); err == nil {
		for pane, size := range sizes {
			if stream := l.owner(pane); stream != nil {
				stream.resize(size)
			}
		}
	}
	l.recheckWindow(e.Window)
}
