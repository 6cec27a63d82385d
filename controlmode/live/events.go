package live

import (
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

// ConnectionChange is what happened to one of a Server's connections.
type ConnectionChange string

// The changes of a connection.
const (
	Attached ConnectionChange = "attached"
	Detached ConnectionChange = "detached"
	Failed   ConnectionChange = "failed"
)

// Event is one item on a Pool's bus or from a [Follower], without the panes' secrets.
// Exactly one of Wire, Traffic and Connection is set.
type Event struct {
	Time       time.Time
	Server     *Server
	Client     uint64            // tells the Server's connections apart; 0 for one that failed
	Session    string            // the session of the connection that it happened on
	Wire       controlmode.Event // a notification, or a followed pane's output; the model has already applied it
	Traffic    *controlmode.Traffic
	Connection ConnectionChange
	Err        error // why the connection failed or ended unasked

	PaneID string         // whose output or gap it is
	Pos    transcript.Pos // where that pane's transcript ended once the event was applied

	source *Stream        // of output that a follower has yet to mask
	from   transcript.Pos // where the transcript ended before it
}

// Subscribe returns the events of every server from now on. A subscriber that
// falls more than capacity behind gets a counted gap and slows nobody. Each
// connection of a server reports the notifications that tmux sends to all clients.
func (p *Pool) Subscribe(capacity int) *controlmode.Subscription[Event] {
	return p.events.Subscribe(capacity)
}

// stamp says when and on which connection an event happened.
func (c *connection) stamp(e Event) Event {
	e.Time, e.Server, e.Client, e.Session = time.Now(), c.server, c.serial, c.sessionID()
	return e
}

func (c *connection) publish(notification controlmode.Event) {
	c.server.publish(c.stamp(Event{Wire: c.server.pool.maskNotification(notification)}))
}

func (c *connection) traffic(line controlmode.Traffic) {
	if bus := &c.server.pool.events; bus.Active() {
		bus.Publish(c.stamp(Event{Traffic: &controlmode.Traffic{Sent: line.Sent, Text: c.server.pool.Secrets().Redact(line.Text)}}))
	}
}

func (c *connection) announce(change ConnectionChange, err error) {
	c.server.announce(c.stamp(Event{Connection: change, Err: err}))
}

func (s *Server) announce(e Event) {
	s.pool.config.Log.Debug().Err(e.Err).Str("host", s.machine.Name()).Str("socket", s.socket.path).
		Str("session", e.Session).Msg(string(e.Connection))
	e.Time, e.Server = time.Now(), s
	s.publish(e)
}

func (s *Server) publish(e Event) {
	s.pool.events.Publish(e)
	s.followers.publish(e)
}
