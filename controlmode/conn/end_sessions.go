package conn

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/panewire/panewire/controlmode"
)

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
