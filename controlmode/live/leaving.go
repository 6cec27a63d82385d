package live

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// leaveLimit is how long the clients of a session that we have ended get to leave.
const leaveLimit = time.Second

// endSessions runs a change that may end sessions, and sees off the clients that were attached to them, ours
// or not. They must be gone before the lock is released, as their leaving is announced to all clients.
func (s *Server) endSessions(ctx context.Context, l *link, cmds []controlmode.Command) (controlmode.Reply, error) {
	clients := controlmode.Cmd("list-clients", "-F", "#{client_pid}")
	sessions := controlmode.Cmd("list-sessions", "-F", "#{session_id}")
	reply, err := l.conn.Do(ctx, slices.Concat([]controlmode.Command{clients}, cmds, []controlmode.Command{sessions, clients})...)
	end := len(reply.Blocks) - 2
	// When no session is left, the last listing fails.
	if end <= len(cmds) {
		return controlmode.Reply{}, s.changeError(err)
	}
	before, left, after := reply.Blocks[0].Lines, reply.Blocks[end].Lines, reply.Blocks[end+1].Lines
	s.detach(func(l *link) bool { return !slices.Contains(left, l.sessionID()) })

	ctx, cancel := context.WithTimeout(ctx, leaveLimit)
	defer cancel()
	for _, client := range before {
		if pid, err := strconv.Atoi(client); err == nil && !slices.Contains(after, client) {
			_ = s.machine.WaitExit(ctx, pid) // Best effort, like the lock.
		}
	}
	return controlmode.Reply{Blocks: reply.Blocks[1:end]}, nil
}

// leaveWithThePerson leaves once the last person has left a session that has
// destroy-unattached on, which we would otherwise keep alive. It never blocks.
func (l *link) leaveWithThePerson() {
	if !l.ready.Load() {
		return
	}
	ask := controlmode.Cmd("list-clients", "-t", l.sessionID(), "-F", "#{destroy-unattached}\t#{client_termname}")
	l.conn.Send(controlmode.Request{Commands: []controlmode.Command{ask}, OnReply: func(reply controlmode.Reply, _ error) {
		var doomed, accompanied bool
		for _, line := range reply.Lines() {
			option, term, _ := strings.Cut(line, "\t")
			doomed, accompanied = option == "1" || option == "on", accompanied || term != clientTerm
		}
		if was := l.accompanied.Swap(accompanied); was && !accompanied && doomed {
			l.stepAside()
		}
	}})
}

// stepAside leaves a doomed session for another. tmux crashes if it destroys a session under a client
// that is halfway through detaching, so that is only for the last session, which takes the server with it.
func (l *link) stepAside() {
	s := l.server
	cmds := []controlmode.Command{controlmode.Cmd("switch-client", "-E", "-n")}
	if l.fragile.Load() {
		// 3.2a looks for unattached sessions before it counts their clients, so it takes a second switch, to the same place.
		cmds = append(cmds, controlmode.Cmd("switch-client", "-E"))
	}
	s.pool.spawn(func() {
		_ = s.exclusively(s.pool.ctx, func(ctx context.Context) error { // A link that stays is only idle.
			if _, err := l.conn.Do(ctx, cmds...); err != nil {
				s.detach(func(other *link) bool { return other == l })
			}
			return nil
		})
	})
}
