package live

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// asideLimit bounds the moving of connections before they all leave.
const asideLimit = time.Second

// attachment is a session with one of its clients.
type attachment struct {
	session   string
	destroy   string // its destroy-unattached
	groupSize int

	client, pid, term, keyTable string
	activity                    int // Unix seconds
}

var attachmentColumns = table[attachment]{
	text("session_id", func(t *attachment) *string { return &t.session }),
	text("destroy-unattached", func(t *attachment) *string { return &t.destroy }),
	number("session_group_size", func(t *attachment) *int { return &t.groupSize }),
	text("client_termname", func(t *attachment) *string { return &t.term }),
	text("client_name", func(t *attachment) *string { return &t.client }),
	text("client_key_table", func(t *attachment) *string { return &t.keyTable }),
	text("client_pid", func(t *attachment) *string { return &t.pid }),
	// tmux 3.2a crashes on the time of a missing client.
	number("?client_pid,#{client_activity},", func(t *attachment) *int { return &t.activity }),
}

func (t attachment) endsUnattached() bool {
	switch t.destroy {
	case "keep-last":
		return t.groupSize > 1
	case "keep-group":
		return t.groupSize != 1
	}
	return t.destroy == "1" || t.destroy == "on"
}

func (t attachment) isPerson() bool { return t.term != clientTerm }

func attachments(lines []string) (rows []attachment) {
	for _, line := range lines {
		if row := (attachment{}); attachmentColumns.read(line, &row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// leaveWithThePerson leaves once the last person has left a session that has
// destroy-unattached on, which we would otherwise keep alive. It never blocks.
func (c *connection) leaveWithThePerson() {
	if !c.ready.Load() {
		return
	}
	s, ask := c.server, controlmode.Cmd("list-clients", "-t", c.sessionID(), "-F", attachmentColumns.format(false))
	c.conn.Send(controlmode.Request{Commands: []controlmode.Command{ask}, OnReply: func(reply controlmode.Reply, _ error) {
		clients := attachments(reply.Lines())
		personAttached := slices.ContainsFunc(clients, attachment.isPerson)
		if was := c.personAttached.Swap(personAttached); !was || personAttached || !slices.ContainsFunc(clients, attachment.endsUnattached) {
			return
		}
		s.pool.spawn(func() {
			_ = s.exclusively(s.pool.ctx, func(ctx context.Context) error { // A connection that stays is only idle.
				if stranded := stepAside(ctx, c); stranded {
					s.detach(func(other *connection) bool { return other == c })
				}
				return nil
			})
		})
	}})
}

// prepareToLeave makes it safe to detach every connection. The caller holds the lock.
func (s *Server) prepareToLeave(ctx context.Context) {
	connections := s.attached()
	if silent, _ := s.silence(); len(connections) > 0 && silent < suspectAfter {
		ctx, cancel := context.WithTimeout(ctx, asideLimit+2*s.RoundTrip())
		defer cancel()
		stepAside(ctx, connections...)
	}
}

// stepAside moves connections out of sessions that only they keep alive: tmux up to 3.6a crashes if it destroys a session
// under a client that is halfway through detaching. They are stranded if no session would outlast them.
func stepAside(ctx context.Context, connections ...*connection) (stranded bool) {
	format := attachmentColumns.format(false)
	reply, err := connections[0].conn.Do(ctx, controlmode.Cmd("list-sessions", "-F", format), controlmode.Cmd("list-clients", "-F", format))
	if err != nil || len(reply.Blocks) != 2 {
		return false
	}
	clients := attachments(reply.Blocks[1].Lines)
	var lasting []string
	for _, t := range attachments(reply.Blocks[0].Lines) {
		if !t.endsUnattached() || slices.ContainsFunc(clients, func(c attachment) bool { return c.session == t.session && c.isPerson() }) {
			lasting = append(lasting, t.session)
		}
	}
	if len(lasting) == 0 {
		return true
	}
	move := controlmode.Cmd("switch-client", "-E", "-t", lasting[0])
	for _, c := range connections {
		if slices.Contains(lasting, c.sessionID()) {
			continue
		}
		cmds := []controlmode.Command{move}
		if c.deathCrashes.Load() {
			cmds = append(cmds, move) // 3.2a looks for unattached sessions before it counts their clients.
		}
		before := c.server.current(ctx, lasting[0])
		c.steppedAside.Store(true)
		_, _ = c.conn.Do(ctx, cmds...) // A connection that stays is no worse off.
		// The session that we left has ended, and cannot be the current one again.
		c.server.restoreCurrent(ctx, lasting[0], slices.DeleteFunc(before, func(t attachment) bool { return !slices.Contains(lasting, t.session) }))
	}
	return false
}
