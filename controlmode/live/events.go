package live

import (
	"time"

	"github.com/panewire/panewire/controlmode"
)

// ConnectionChange is what happened to one of a Server's connections.
type ConnectionChange string

// The changes of a connection.
const (
	Attached ConnectionChange = "attached"
	Detached ConnectionChange = "detached"
	Failed   ConnectionChange = "failed"
)

// Event is one item on a Pool's bus. Exactly one of Wire, Traffic and Connection is set.
type Event struct {
	Time       time.Time
	Server     *Server
	Client     uint64            // tells the Server's connections apart; 0 for one that failed
	Session    string            // the session of the connection that it happened on
	Wire       controlmode.Event // a notification, or a followed pane's output; the model has already applied it
	Traffic    *controlmode.Traffic
	Connection ConnectionChange
	Err        error // why the connection failed or ended unasked
}

// Subscribe returns the events of every server from now on. A subscriber that
// falls more than capacity behind gets a counted gap and slows nobody. Each
// connection of a server reports the notifications that tmux sends to all clients.
func (p *Pool) Subscribe(capacity int) *controlmode.Subscription[Event] {
	return p.events.Subscribe(capacity)
}

func (l *link) publish(event controlmode.Event) {
	if bus := &l.server.pool.events; bus.Active() {
		if renamed, ok := event.(*controlmode.WindowRenamed); ok {
			shown := *renamed
			shown.Name, event = l.server.pool.streams.redact(shown.Name), &shown
		}
		bus.Publish(Event{Time: time.Now(), Server: l.server, Client: l.serial, Session: l.sessionID(), Wire: controlmode.Clone(event)})
	}
}

func (l *link) traffic(line controlmode.Traffic) {
	if bus := &l.server.pool.events; bus.Active() {
		shown := controlmode.Traffic{Sent: line.Sent, Text: l.server.pool.streams.redact(line.Text)}
		bus.Publish(Event{Time: time.Now(), Server: l.server, Client: l.serial, Session: l.sessionID(), Traffic: &shown})
	}
}

func (l *link) announce(change ConnectionChange, err error) {
	l.server.announce(Event{Connection: change, Client: l.serial, Session: l.sessionID(), Err: err})
}

func (s *Server) announce(e Event) {
	s.pool.config.Log.Debug().Err(e.Err).Str("host", s.machine.Name()).Str("socket", s.socket.path).
		Str("session", e.Session).Msg(string(e.Connection))
	e.Time, e.Server = time.Now(), s
	s.pool.events.Publish(e)
}
