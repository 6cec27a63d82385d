package debugsock

import (
	"context"
	"errors"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
)

const (
	busCapacity = 8192
	keptTraffic = 2048 // lines that wait for one viewer
	lineBytes   = 1024
	outputBytes = 256

	opening, closing = "begin", "end" // end the markers
)

// errUnconnected is why only the default socket and the agents' are asked without a connection: connecting can crash
// tmux.
var errUnconnected = errors.New("not connected until a call uses this socket")

// query runs a viewer's own command between two markers. They keep it out of the traffic, where
// polling would bury what the agent did.
func (v *viewer) query(ctx context.Context, server *live.Server, cmds ...controlmode.Command) ([]string, error) {
	v.mu.Lock()
	home := v.home
	v.mu.Unlock()
	if server != home && !server.IsAgents() && server.Link.Connections() == 0 {
		return nil, errUnconnected
	}
	mark := func(which string) controlmode.Command {
		return controlmode.Cmd("display-message", "-p", v.marker()+which)
	}
	reply, err := server.Link.Query(conn.OnlyReading(ctx),
		append(append([]controlmode.Command{mark(opening)}, cmds...), mark(closing))...)
	if lines := reply.Lines(); err == nil && len(lines) >= 2 {
		return lines[1 : len(lines)-1], nil
	}
	return nil, err
}

// tap turns the bus into one viewer's traffic.
type tap struct {
	viewer *viewer
	events *controlmode.Subscription[stream.Event]
	marked map[connection]bool // a viewer's reply is passing
}

type connection struct {
	server  *live.Server
	session string
}

func (v *viewer) newTap() *tap {
	return &tap{viewer: v, events: v.pool.Streams.Subscribe(busCapacity), marked: map[connection]bool{}}
}

func (t *tap) drain() {
	ended, cancel := context.WithCancel(context.Background())
	cancel() // Next then returns what it has without waiting
	for range busCapacity {
		event, missed, err := t.events.Next(ended)
		if err != nil {
			return
		}
		if missed > 0 {
			clear(t.marked)
		}
		t.viewer.addTraffic(event, t.isOwn(event), missed)
	}
}

// isOwn reports whether a viewer caused an event. Where that is in doubt, the event shows.
func (t *tap) isOwn(e stream.Event) bool {
	on, marker := connection{live.ServerOf(e), e.Session}, t.viewer.marker()
	inside := t.marked[on]
	switch line := e.Traffic; {
	case line != nil && line.Sent && strings.Contains(line.Text, marker):
		return true
	case line == nil || line.Sent:
		inside = false
	case line.Text == marker+opening:
		t.marked[on] = true
		return true
	case line.Text == marker+closing:
		inside = true
	case !strings.HasPrefix(line.Text, "can't find "): // after which tmux skips the closing marker
		return inside
	}
	delete(t.marked, on)
	return inside
}

func (v *viewer) addTraffic(e stream.Event, own bool, missed int) {
	if own && missed == 0 {
		return
	}
	line := describeEvent(e)
	v.mu.Lock()
	defer v.mu.Unlock()
	if missed > 0 {
		// A frame has one gap, before its lines.
		v.pending.MissedTraffic += missed + len(v.pending.Traffic)
		v.pending.Traffic = nil
	}
	if own {
		return
	}
	v.sample.count(e)
	if len(v.pending.Traffic) == keptTraffic {
		v.pending.Traffic = v.pending.Traffic[1:]
		v.pending.MissedTraffic++
	}
	v.pending.Traffic = append(v.pending.Traffic, line)
}

func (s *Sample) count(e stream.Event) {
	switch wire := e.Wire.(type) {
	case *controlmode.Output:
		s.OutputBytes += len(wire.Data)
	case *controlmode.Gap:
		s.Gaps++
	}
	if e.Connection == stream.Detached && e.Err != nil {
		s.Gaps++
	}
}

func describeEvent(e stream.Event) Traffic {
	line := Traffic{Time: e.Time, Socket: labelOf(live.ServerOf(e)), Session: e.Session}
	output, isOutput := e.Wire.(*controlmode.Output)
	switch {
	case isOutput:
		line.Direction, line.Excerpt = Output, excerptOf(output.Data, outputBytes)
		line.Text = "%output " + output.Pane + " " + line.Text
	case e.Wire != nil:
		line.Direction, line.Excerpt = Notification, excerptOf(e.Wire.String(), lineBytes)
	case e.Traffic != nil && e.Traffic.Sent:
		line.Direction, line.Excerpt = Command, excerptOf(e.Traffic.Text, lineBytes)
	case e.Traffic != nil:
		line.Direction, line.Excerpt = Reply, excerptOf(e.Traffic.Text, lineBytes)
	case e.Err != nil:
		line.Direction, line.Excerpt = Connection, excerptOf(string(e.Connection)+": "+e.Err.Error(), lineBytes)
	default:
		line.Direction, line.Text = Connection, string(e.Connection)
	}
	return line
}
