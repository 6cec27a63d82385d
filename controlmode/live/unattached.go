package live

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// asideLimit bounds the moving of links before they all leave.
const asideLimit = time.Second

// tenancy is a session with one of its clients.
type tenancy struct {
	session   string
	destroy   string // its destroy-unattached
	groupSize int

	client, pid, term, keyTable string
	activity                    int // Unix seconds
}

var tenancyColumns = table[tenancy]{
	text("session_id", func(t *tenancy) *string { return &t.session }),
	text("destroy-unattached", func(t *tenancy) *string { return &t.destroy }),
	number("session_group_size", func(t *tenancy) *int { return &t.groupSize }),
	text("client_termname", func(t *tenancy) *string { return &t.term }),
	text("client_name", func(t *tenancy) *string { return &t.client }),
	text("client_key_table", func(t *tenancy) *string { return &t.keyTable }),
	text("client_pid", func(t *tenancy) *string { return &t.pid }),
	// tmux 3.2a crashes on the time of a missing client.
	number("?client_pid,#{client_activity},", func(t *tenancy) *int { return &t.activity }),
}

func (t tenancy) endsUnattached() bool {
	switch t.destroy {
	case "keep-last":
		return t.groupSize > 1
	case "keep-group":
		return t.groupSize != 1
	}
	return t.destroy == "1" || t.destroy == "on"
}

func (t tenancy) isPerson() bool { return t.term != clientTerm }

func tenancies(lines []string) (rows []tenancy) {
	for _, line := range lines {
		if row := (tenancy{}); tenancyColumns.read(line, &row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// leaveWithThePerson leaves once the last person has left a session that has
// destroy-unattached on, which we would otherwise keep alive. It never blocks.
func (l *link) leaveWithThePerson() {
	if !l.ready.Load() {
		return
	}
	s, ask := l.server, controlmode.Cmd("list-clients", "-t", l.sessionID(), "-F", tenancyColumns.format(false))
	l.conn.Send(controlmode.Request{Commands: []controlmode.Command{ask}, OnReply: func(reply controlmode.Reply, _ error) {
		clients := tenancies(reply.Lines())
		accompanied := slices.ContainsFunc(clients, tenancy.isPerson)
		if was := l.accompanied.Swap(accompanied); !was || accompanied || !slices.ContainsFunc(clients, tenancy.endsUnattached) {
			return
		}
		s.pool.spawn(func() {
			_ = s.exclusively(s.pool.ctx, func(ctx context.Context) error { // A link that stays is only idle.
				if stranded := stepAside(ctx, l); stranded {
					s.detach(func(other *link) bool { return other == l })
				}
				return nil
			})
		})
	}})
}

// prepareToLeave makes it safe to detach every link. The caller holds the lock.
func (s *Server) prepareToLeave(ctx context.Context) {
	links := s.attached()
	if silent, _ := s.silence(); len(links) > 0 && silent < suspectAfter {
		ctx, cancel := context.WithTimeout(ctx, asideLimit+2*s.RoundTrip())
		defer cancel()
		stepAside(ctx, links...)
	}
}

// stepAside moves links out of sessions that only they keep alive: tmux up to 3.6a crashes if it destroys a session
// under a client that is halfway through detaching. They are stranded if no session would outlast them.
func stepAside(ctx context.Context, links ...*link) (stranded bool) {
	format := tenancyColumns.format(false)
	reply, err := links[0].conn.Do(ctx, controlmode.Cmd("list-sessions", "-F", format), controlmode.Cmd("list-clients", "-F", format))
	if err != nil || len(reply.Blocks) != 2 {
		return false
	}
	clients := tenancies(reply.Blocks[1].Lines)
	var lasting []string
	for _, t := range tenancies(reply.Blocks[0].Lines) {
		if !t.endsUnattached() || slices.ContainsFunc(clients, func(c tenancy) bool { return c.session == t.session && c.isPerson() }) {
			lasting = append(lasting, t.session)
		}
	}
	if len(lasting) == 0 {
		return true
	}
	move := controlmode.Cmd("switch-client", "-E", "-t", lasting[0])
	for _, l := range links {
		if slices.Contains(lasting, l.sessionID()) {
			continue
		}
		cmds := []controlmode.Command{move}
		if l.fragile.Load() {
			cmds = append(cmds, move) // 3.2a looks for unattached sessions before it counts their clients.
		}
		before := l.server.current(ctx, lasting[0])
		l.steppedAside.Store(true)
		_, _ = l.conn.Do(ctx, cmds...) // A link that stays is no worse off.
		// The session that we left has ended, and cannot be the current one again.
		l.server.restoreCurrent(ctx, lasting[0], slices.DeleteFunc(before, func(t tenancy) bool { return !slices.Contains(lasting, t.session) }))
	}
	return false
}
