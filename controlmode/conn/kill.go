package conn

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/socket"
)

// KillServer ends the tmux server and waits until it has gone.
func (l *Link) KillServer(ctx context.Context) error {
	return l.Exclusively(ctx, func(ctx context.Context) error {
		if _, err := l.socket.Probe(ctx); errors.Is(err, fault.ErrNoServer) {
			return fault.New(fault.ErrNoServer, "nothing was killed: no tmux server is running on socket %s", l.socket)
		}
		// A server lingers for as long as a control client has unread output.
		l.detach(func(*Connection) bool { return true })
		out, err := l.socket.Machine.RunBriefly(ctx, nil, l.socket.Argv("-N", "kill-serve")...)
		if err != nil {
			return l.ChangeError(err)
		}
		if !l.awaitExit(ctx) {
			return fault.New(fault.ErrOutcomeUnknown, "outcome unknown: "+
				"tmux was told to exit and is still there after %s; check with get_server_info. %s",
				socket.AnswerLimit, strings.TrimSpace(out.Stderr))
		}
		l.observer.Emptied(true)
		return nil
	})
}

func (l *Link) awaitExit(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, socket.AnswerLimit)
	defer cancel()
	for pause := time.Millisecond; workers.Sleep(ctx, pause) == nil; pause = min(2*pause, ReattachDelay) {
		if _, err := l.socket.Probe(ctx); errors.Is(err, fault.ErrNoServer) {
			return true
		}
	}
	return false
}

// clientExitLimit is how long the clients of a session that we have ended get to leave.
const clientExitLimit = time.Second

// endSessions runs a change that may end sessions, and sees off the clients that were attached to them, ours
// or not. They must be gone before the lock is released, as their leaving is announced to all clients.
func (l *Link) endSessions(ctx context.Context, c *Connection, cmds []controlmode.Command) (controlmode.Reply, error) {
	clients := controlmode.Cmd("list-clients", "-F", "#{client_pid}")
	sessions := controlmode.Cmd("list-sessions", "-F", "#{session_id}")
	line := slices.Concat([]controlmode.Command{clients}, cmds, []controlmode.Command{sessions, clients})
	reply, err := c.Do(ctx, line...)
	end := len(reply.Blocks) - 2
	// When no session is left, the last listing fails.
	if end <= len(cmds) {
		return controlmode.Reply{}, l.ChangeError(err)
	}
	before, left, after := reply.Blocks[0].Lines, reply.Blocks[end].Lines, reply.Blocks[end+1].Lines
	l.detach(func(c *Connection) bool { return !slices.Contains(left, c.SessionID()) })

	ctx, cancel := context.WithTimeout(ctx, clientExitLimit)
	defer cancel()
	for _, client := range before {
		if pid, err := strconv.Atoi(client); err == nil && !slices.Contains(after, client) {
			_ = l.socket.Machine.WaitExit(ctx, pid) // Best effort, like the lock.
		}
	}
	return controlmode.Reply{Blocks: reply.Blocks[1:end]}, nil
}
