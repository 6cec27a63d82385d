package stream

import (
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

// ConnectionChange is what happened to one of a server's connections.
type ConnectionChange string

// The changes of a connection.
const (
	Attached ConnectionChange = "attached"
	Detached ConnectionChange = "detached"
	Failed   ConnectionChange = "failed"
)

// Event is one item on a Hub's bus or from a [Follower], without the panes' secrets.
// Exactly one of Wire, Traffic and Connection is set.
type Event struct {
	Time       time.Time
	Serial     uint64            // tells the server's connections apart; 0 for one that failed
	Session    string            // the session of the connection that it happened on
	Wire       controlmode.Event // a notification, or a followed pane's output; the model has already applied it
	Traffic    *controlmode.Traffic
	Connection ConnectionChange
	Err        error // why the connection failed or ended unasked

	PaneID string         // whose output or gap it is
	Pos    transcript.Pos // where that pane's transcript ended once the event was applied

	set    *Set
	source *Stream        // of output that a follower has yet to mask
	from   transcript.Pos // where the transcript ended before it
}

// Owner is that of the Set that the event comes from.
func (e Event) Owner() any { return e.set.owner }

// stamp says when and on which connection an event happened.
func (c *connection) stamp(e Event) Event {
	e.Time, e.set, e.Serial, e.Session = time.Now(), c.set, c.Serial(), c.SessionID()
	return e
}

func (c *connection) publish(notification controlmode.Event) {
	c.set.publish(c.stamp(Event{Wire: c.set.hub.maskNotification(notification)}))
}

func (c *connection) Traffic(line controlmode.Traffic) {
	if bus := &c.set.hub.events; bus.Active() {
		line.Text = c.set.hub.Vault.Secrets().Redact(line.Text)
		bus.Publish(c.stamp(Event{Traffic: new(line)}))
	}
}

func (c *connection) announce(change ConnectionChange, err error) {
	c.set.announce(c.stamp(Event{Connection: change, Err: err}))
}

func (s *Set) announce(e Event) {
	s.hub.Log.Debug().Err(e.Err).Str("host", s.socket.Machine.Name()).Str("socket", s.socket.Path).
		Str("session", e.Session).Msg(string(e.Connection))
	e.Time, e.set = time.Now(), s
	s.publish(e)
}

func (s *Set) publish(e Event) {
	s.hub.events.Publish(e)
	s.followers.publish(e)
}
