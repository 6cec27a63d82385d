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

// connection is one control client. It streams the panes of the session it is attached to.
type connection struct {
	server       *Server
	serial       uint64
	conn         *controlmode.Conn // set before ready
	client       string            // in clientFormat; set by introduce
	pid          int               // the client's; set by introduce
	ready        atomic.Bool
	asked        atomic.Bool // we are detaching it ourselves
	deathCrashes atomic.Bool // see pauseEarly
	spare        atomic.Bool // see moved
	ended        chan struct{}
	outputs      atomic.Uint64 // output events so far, of any pane
	// session is not under mu: Send, which is called with mu held, reports its traffic with it.
	session atomic.Pointer[string]

	personAttached atomic.Bool // see leaveWithThePerson
	steppedAside   atomic.Bool // its last move was ours

	mu      sync.Mutex
	owned   map[string]*Stream // nil once ended
	pausing map[string]bool
}

func newConnection(s *Server) *connection {
	return &connection{server: s, serial: s.connectionsMade.Add(1), ended: make(chan struct{}), owned: map[string]*Stream{}, pausing: map[string]bool{}}
}

func (c *connection) sessionID() string {
	if id := c.session.Load(); id != nil {
		return *id
	}
	return ""
}

// introduce learns where the client has landed.
func (c *connection) introduce(ctx context.Context) (identity, error) {
	c.ready.Store(true)
	asked := time.Now()
	reply, err := c.conn.Do(ctx, controlmode.Cmd("display-message", "-p", "#{pid}\t#{start_time}\t#{version}\t#{session_id}\t"+clientFormat))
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
	c.session.CompareAndSwap(nil, &fields[3])
	c.client = fields[4]
	_, _ = fmt.Sscan(c.client, &c.pid) // Without one, dropDeparted always asks.
	c.server.timeReply(asked)
	return identity{pid: fields[0], started: fields[1], version: version}, nil
}

// reap waits for the connection's end and sets its streams loose.
func (c *connection) reap() {
	<-c.conn.Done()
	cause := c.server.explain(c.conn.Err())
	_ = c.conn.Close() // Only reaps the process; cause says why it ended.
	if !c.asked.Load() {
		c.server.noteLost(c.client)
	}
	c.server.forget(c)
	c.mu.Lock()
	owned := c.owned
	c.owned = nil
	c.mu.Unlock()
	for _, stream := range owned {
		stream.beginGap(c, false)
	}
	if c.asked.Load() {
		cause = nil
	}
	c.announce(Detached, cause)
	close(c.ended)
}

// awaitEnd lets a closed connection leave the model before its work is tried again.
func (c *connection) awaitEnd(ctx context.Context) {
	select {
	case <-c.ended:
	case <-ctx.Done():
	}
}

// own routes a pane's output to its stream.
func (c *connection) own(stream *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owned != nil {
		c.owned[stream.id] = stream
	}
}

func (c *connection) disown(stream *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owned[stream.id] == stream {
		delete(c.owned, stream.id)
	}
}

func (c *connection) owner(pane string) *Stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owned[pane]
}

func (c *connection) streams() []*Stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.owned))
}

// route applies one event to the model. It runs on the reader and never waits for tmux.
func (c *connection) route(event controlmode.Event) {
	switch e := event.(type) {
	case *controlmode.Output:
		c.routeOutput(e)
		return
	case *controlmode.Pause:
		// We fell behind a flood, or another client paused us, as panewire does around a respawn.
		if stream := c.owner(e.Pane); stream != nil && !stream.seeding() && !c.asked.Load() {
			stream.beginGap(c, true)
		}
	case *controlmode.LayoutChange:
		c.relayout(e)
		c.pauseNewPanes()
	case *controlmode.WindowAdd:
		c.pauseNewPanes()
	case *controlmode.WindowClose:
		c.recheckWindow(e.Window)
	case *controlmode.WindowPaneChanged:
		c.recheckWindow(e.Window)
	case *controlmode.SessionWindowChanged:
		// All that swap-window says, though it may take a window away.
		for _, stream := range c.streams() {
			stream.recheck()
		}
	case *controlmode.SessionChanged:
		if was := c.session.Swap(new(e.Session)); was != nil && *was != e.Session {
			c.server.moved(c)
			c.personAttached.Store(false)
			c.leaveWithThePerson()
			c.beginGaps()
			c.pauseNewPanes()
		}
	case *controlmode.ClientDetached, *controlmode.ClientSessionChanged:
		for _, stream := range c.streams() {
			stream.shared.Store(true)
		}
		c.leaveWithThePerson()
	case *controlmode.Gap:
		c.beginGaps()
	}
	c.publish(event)
}

func (c *connection) routeOutput(output *controlmode.Output) {
	c.outputs.Add(1)
	stream := c.owner(output.Pane)
	if stream == nil {
		c.pause(output.Pane)
		return
	}
	shown, end := stream.feed(c, output.Data)
	if stream.fallenBehind(output) {
		stream.beginGap(c, true)
	}
	if shown != nil {
		masked := *output
		masked.Data = shown
		c.server.pool.events.Publish(c.stamp(Event{Wire: controlmode.Clone(&masked), PaneID: output.Pane, Pos: end}))
	}
}

func (c *connection) beginGaps() {
	for _, stream := range c.streams() {
		stream.beginGap(c, true)
	}
}

func (c *connection) recheckWindow(window string) {
	for _, stream := range c.streams() {
		if stream.inWindow(window) {
			stream.recheck()
		}
	}
}

// relayout resizes at once, because the programs' redraws follow in the stream.
func (c *connection) relayout(e *controlmode.LayoutChange) {
	if sizes, err := controlmode.LayoutSizes(e.VisibleLayout); err == nil {
		for pane, size := range sizes {
			if stream := c.owner(pane); stream != nil {
				stream.resize(size)
			}
		}
	}
	c.recheckWindow(e.Window)
}
