package conn

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// State is a step in the life of a connection.
type State int

// The states, in order. A connection that never gets to Attached ends with Abandoned.
const (
	Introduced State = iota // its session and the server's version are known
	Attached                // the Link has it
	Moved                   // tmux has put it in another session
	Closing                 // it is about to be closed by us
	Detached
	Abandoned
)

// Receiver takes what one connection reports. No method may wait for tmux, since most run on the connection's reader.
type Receiver interface {
	Receive(controlmode.Event)
	Traffic(controlmode.Traffic)
	TraceReply(controlmode.Reply) []string
	// Entered tells of a state. err says why the connection ended unasked.
	Entered(state State, err error)
	// InUse reports that output is wanted from the connection.
	InUse() bool
}

// Connection is one control client. It streams the panes of the session it is attached to.
type Connection struct {
	*controlmode.Conn // set before ready

	link     *Link
	receiver Receiver
	serial   uint64
	client   string // in clientFormat; set by introduce
	pid      int    // the client's; set by introduce
	ended    chan struct{}

	session        atomic.Pointer[string]
	ready          atomic.Bool
	asked          atomic.Bool // we are detaching it ourselves
	spare          atomic.Bool // see moved
	personAttached atomic.Bool // see leaveWithThePerson
	steppedAside   atomic.Bool // its last move was ours
}

// Receiver is what [Observer.Open] returned for the connection.
func (c *Connection) Receiver() Receiver { return c.receiver }

// Serial tells the connections of a Link apart.
func (c *Connection) Serial() uint64 { return c.serial }

// Ready reports that the connection can be sent requests. Its first events come before that.
func (c *Connection) Ready() bool { return c.ready.Load() }

// Leaving reports that we are detaching the connection ourselves.
func (c *Connection) Leaving() bool { return c.asked.Load() }

// deliver hands an event to the receiver, after noting what concerns the connection itself. It runs on the reader.
func (c *Connection) deliver(event controlmode.Event) {
	if n, ok := event.(*controlmode.Notification); ok {
		c.note(n)
	}
	c.receiver.Receive(event)
}

func (c *Connection) note(n *controlmode.Notification) {
	switch n.Kind {
	case controlmode.SessionChanged:
		if was := c.session.Swap(new(n.Session)); was != nil && *was != n.Session {
			c.link.moved(c)
			c.personAttached.Store(false)
			c.leaveWithThePerson()
			c.receiver.Entered(Moved, nil)
		}
	case controlmode.ClientDetached, controlmode.ClientSessionChanged:
		c.leaveWithThePerson()
	}
}

// SessionID is the session that the connection is attached to.
func (c *Connection) SessionID() string {
	if id := c.session.Load(); id != nil {
		return *id
	}
	return ""
}

// introduce learns where the client has landed.
func (c *Connection) introduce(ctx context.Context) (identity, error) {
	c.ready.Store(true)
	asked := time.Now()
	const format = identityFormat + "\t#{session_id}\t" + clientFormat
	reply, err := c.Do(ctx, controlmode.Cmd("display-message", "-p", format))
	if err != nil {
		return identity{}, err
	}
	found, fields, err := readIdentity(append(reply.Lines(), "")[0], 2)
	if err != nil {
		return found, err
	}
	c.session.CompareAndSwap(nil, &fields[0])
	c.client = fields[1]
	_, _ = fmt.Sscan(c.client, &c.pid) // Without one, dropDeparted always asks.
	c.link.TimeReply(asked)
	return found, nil
}

// reap waits for the connection's end.
func (c *Connection) reap() {
	<-c.Done()
	cause := c.link.explain(c.Err())
	_ = c.Close() // Only reaps the process; cause says why it ended.
	if !c.asked.Load() && !c.link.socket.Machine.Exited(c.pid) {
		c.link.noteLost(c.client)
	}
	c.link.forget(c)
	if c.asked.Load() {
		cause = nil
	}
	c.receiver.Entered(Detached, cause)
	close(c.ended)
}

// AwaitEnd lets a closed connection leave the model before its work is tried again.
func (c *Connection) AwaitEnd(ctx context.Context) {
	select {
	case <-c.ended:
	case <-ctx.Done():
	}
}
