package stream

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
)

// connection routes what one control client reports to the streams that it feeds. It is that client's [conn.Receiver].
type connection struct {
	*conn.Connection
	set          *Set
	deathCrashes atomic.Bool   // see pauseEarly
	outputs      atomic.Uint64 // output events so far, of any pane
	respawning   sync.Map      // the panes whose respawn has been sent on it, and not yet answered

	mu      sync.Mutex
	owned   map[string]*Stream // nil once ended
	pausing map[string]bool
}

func connectionOf(c *conn.Connection) *connection { return c.Receiver().(*connection) }

func (c *connection) InUse() bool { return len(c.streams()) > 0 }

func (c *connection) Entered(state conn.State, err error) {
	switch state {
	case conn.Introduced:
		c.pauseEarly(c.set.link.Version())
	case conn.Attached:
		if c.set.link.Connections() == 1 {
			c.set.Recheck() // Panes may have closed while we were away.
		}
		c.announce(Attached, nil)
	case conn.Moved:
		c.beginGaps()
		c.pauseNewPanes()
	case conn.Closing:
		c.pauseAll()
	case conn.Detached:
		c.mu.Lock()
		owned := c.owned
		c.owned = nil
		c.mu.Unlock()
		for _, stream := range owned {
			stream.beginGap(c, false)
		}
		c.announce(Detached, err)
	case conn.Abandoned:
		c.set.followers.publish(c.stamp(Event{Connection: Failed}))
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

// Receive applies one event to the model. It runs on the reader and never waits for tmux.
func (c *connection) Receive(event controlmode.Event) {
	switch e := event.(type) {
	case *controlmode.Output:
		c.routeOutput(e)
		return
	case *controlmode.Notification:
		c.apply(e)
	case *controlmode.Gap:
		c.beginGaps()
	}
	c.publish(event)
}

func (c *connection) apply(e *controlmode.Notification) {
	switch e.Kind {
	case controlmode.Pause:
		// We fell behind a flood, or another client paused us, as panewire does around a respawn.
		// From 3.8, tmux tells of our own pauses too: after the command's block, where it used to be inside.
		_, ours := c.respawning.Load(e.Pane)
		if stream := c.owner(e.Pane); stream != nil && !ours && !stream.seeding() && !c.Leaving() {
			stream.beginGap(c, true)
		}
	case controlmode.LayoutChange:
		c.relayout(e)
		c.pauseNewPanes()
	case controlmode.WindowAdd:
		c.pauseNewPanes()
	case controlmode.WindowClose, controlmode.WindowPaneChanged:
		c.recheckWindow(e.Window)
	case controlmode.SessionWindowChanged:
		// All that swap-window says, though it may take a window away.
		for _, stream := range c.streams() {
			stream.recheck()
		}
	case controlmode.ClientDetached, controlmode.ClientSessionChanged:
		for _, stream := range c.streams() {
			stream.shared.Store(true)
		}
	}
}

func (c *connection) beginGaps() {
	for _, stream := range c.streams() {
		stream.beginGap(c, true)
	}
}

func (c *connection) recheckWindow(window string) {
	for _, stream := range c.streams() {
		if stream.Status().WindowID == window {
			stream.recheck()
		}
	}
}

// relayout resizes at once, because the programs' redraws follow in the stream.
func (c *connection) relayout(e *controlmode.Notification) {
	if sizes, err := controlmode.LayoutSizes(e.Layout); err == nil {
		for pane, size := range sizes {
			if stream := c.owner(pane); stream != nil {
				stream.resize(size)
			}
		}
	}
	c.recheckWindow(e.Window)
}
