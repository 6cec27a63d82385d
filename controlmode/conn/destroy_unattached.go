package conn

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/parse"
)

// asideLimit is how long a silent tmux delays our leaving. One that is only slow could crash if we did not wait.
const asideLimit = 5 * time.Second

// Attachment is a session with one of its clients.
type Attachment struct {
	session   string
	destroy   string // its destroy-unattached
	groupSize int

	client, pid, term, keyTable string
	activity                    int // Unix seconds
}

var attachmentColumns = parse.Table[Attachment]{
	parse.Text("session_id", func(t *Attachment) *string { return &t.session }),
	parse.Text("destroy-unattached", func(t *Attachment) *string { return &t.destroy }),
	parse.Number("session_group_size", func(t *Attachment) *int { return &t.groupSize }),
	parse.Text("client_termname", func(t *Attachment) *string { return &t.term }),
	parse.Text("client_name", func(t *Attachment) *string { return &t.client }),
	parse.Text("client_key_table", func(t *Attachment) *string { return &t.keyTable }),
	parse.Text("client_pid", func(t *Attachment) *string { return &t.pid }),
	// tmux 3.2a crashes on the time of a missing client.
	parse.Number("?client_pid,#{client_activity},", func(t *Attachment) *int { return &t.activity }),
}

func (t Attachment) endsUnattached() bool {
	switch t.destroy {
	case "keep-last":
		return t.groupSize > 1
	case "keep-group":
		return t.groupSize != 1
	}
	return t.destroy == "1" || t.destroy == "on"
}

func (t Attachment) isPerson() bool { return t.term != ClientTerm }

func attachments(lines []string) (rows []Attachment) {
	for _, line := range lines {
		if row := (Attachment{}); attachmentColumns.Read(line, &row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// leaveWithThePerson leaves once the last person has left a session that has
// destroy-unattached on, which we would otherwise keep alive. It never blocks.
func (c *Connection) leaveWithThePerson() {
	if !c.ready.Load() {
		return
	}
	l, ask := c.link, controlmode.Cmd("list-clients", "-t", c.SessionID(), "-F", attachmentColumns.Format(false))
	c.Send(controlmode.Request{Commands: []controlmode.Command{ask}, OnReply: func(reply controlmode.Reply, _ error) {
		clients := attachments(reply.Lines())
		personAttached := slices.ContainsFunc(clients, Attachment.isPerson)
		personLeft := c.personAttached.Swap(personAttached) && !personAttached
		if !personLeft || !slices.ContainsFunc(clients, Attachment.endsUnattached) {
			return
		}
		l.workers.Go(func() {
			// A connection that stays is only idle.
			_ = l.Exclusively(l.workers.Context(), func(ctx context.Context) error {
				if stranded := stepAside(ctx, c); stranded {
					l.detach(func(other *Connection) bool { return other == c })
				}
				return nil
			})
		})
	}})
}

// prepareToLeave makes it safe to detach every connection. The caller holds the lock.
func (l *Link) prepareToLeave(ctx context.Context) {
	connections := l.attached()
	if silent, _ := l.silence(); len(connections) > 0 && silent < asideLimit {
		ctx, cancel := context.WithTimeout(ctx, asideLimit-silent+2*l.RoundTrip())
		defer cancel()
		stepAside(ctx, connections...)
	}
}

// stepAside moves connections out of sessions that only they keep alive: tmux up to 3.6a crashes if it destroys a
// session under a client that is halfway through detaching. They are stranded if no session would outlast them.
func stepAside(ctx context.Context, connections ...*Connection) (stranded bool) {
	format := attachmentColumns.Format(false)
	reply, err := connections[0].Do(ctx,
		controlmode.Cmd("list-sessions", "-F", format), controlmode.Cmd("list-clients", "-F", format))
	if err != nil || len(reply.Blocks) != 2 {
		return false
	}
	clients := attachments(reply.Blocks[1].Lines)
	var lasting []string
	for _, t := range attachments(reply.Blocks[0].Lines) {
		personThere := func(c Attachment) bool { return c.session == t.session && c.isPerson() }
		if !t.endsUnattached() || slices.ContainsFunc(clients, personThere) {
			lasting = append(lasting, t.session)
		}
	}
	if len(lasting) == 0 {
		return true
	}
	lasts := func(c *Connection) bool { return slices.Contains(lasting, c.SessionID()) }
	if moving := slices.DeleteFunc(slices.Clone(connections), lasts); len(moving) > 0 {
		l := moving[0].link
		// The sessions that we leave end, and cannot be the current one again.
		ends := func(t Attachment) bool { return !slices.Contains(lasting, t.session) }
		before := slices.DeleteFunc(l.Current(ctx, lasting[0]), ends)
		l.move(ctx, moving, lasting[0])
		l.restoreCurrent(ctx, lasting[0], before)
	}
	return false
}

// move switches connections to a session, even if ctx has ended: tmux runs what it was sent before it sees them leave.
func (l *Link) move(ctx context.Context, connections []*Connection, session string) {
	cmds := []controlmode.Command{controlmode.Cmd("switch-client", "-E", "-t", session)}
	if !l.Version().AtLeast("3.3") {
		cmds = append(cmds, cmds[0]) // 3.2a looks for unattached sessions before it counts their clients.
	}
	for _, c := range connections {
		c.steppedAside.Store(true)
		_, _ = c.Send(controlmode.Request{Commands: cmds}).Wait(ctx) // A connection that stays is no worse off.
	}
}
