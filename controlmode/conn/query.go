package conn

import (
	"context"
	"errors"
	"slices"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/socket"
)

// QueryPane is query for commands that fail when the pane is missing.
func (l *Link) QueryPane(ctx context.Context, paneID string, cmds ...controlmode.Command) (controlmode.Reply, error) {
	reply, err := l.QueryAttached(ctx, cmds...)
	return reply, fault.AboutPane(paneID, err)
}

// MustExist stops a line at a missing session, window or pane, which several commands would let pass.
func MustExist(id string) controlmode.Command { return controlmode.Cmd("has-session", "-t", id) }

// ask runs a query. An environment stays out of the traffic, where it would come before its credentials are known.
func (c *Connection) ask(ctx context.Context, cmds []controlmode.Command) (controlmode.Reply, error) {
	showsEnvironment := func(cmd controlmode.Command) bool { return cmd[0] == "show-environment" }
	if ctx.Err() == nil && slices.ContainsFunc(cmds, showsEnvironment) {
		return c.Send(controlmode.Request{Commands: cmds, Secret: true}).Wait(ctx)
	}
	return c.Do(ctx, cmds...)
}

// Info asks the server about itself, without opening a lasting connection.
func (l *Link) Info(ctx context.Context) (socket.Info, error) {
	if c := l.Connected(""); c != nil {
		reply, err := c.Do(ctx, controlmode.Cmd("list-sessions", "-F", "#{session_id}"))
		if !errors.Is(err, controlmode.ErrClosed) {
			return socket.Info{Version: l.Version(), Sessions: len(reply.Lines())}, err
		}
	}
	return l.socket.Probe(ctx)
}

// Query runs commands that change nothing, as one line. It repeats them when
// the connection ends under them. At most one of them may print text that a
// pane controls. On a server with no session, the reply is a single block.
func (l *Link) Query(ctx context.Context, cmds ...controlmode.Command) (controlmode.Reply, error) {
	reply, err := l.QueryAttached(ctx, cmds...)
	if errors.Is(err, fault.ErrNoSessions) {
		reply, err = l.socket.Machine.Script(ctx, l.socket.Argv("-N"), cmds...)
		return reply, fault.Refusal(err)
	}
	return reply, err
}

// QueryAttached is Query on a connection, so it fails on a server with no session.
func (l *Link) QueryAttached(ctx context.Context, cmds ...controlmode.Command) (reply controlmode.Reply, err error) {
	var plain plainQuery
	unattached := l.ReadsUnattached(ctx)
	if unattached {
		plain, unattached = newPlainQuery(cmds)
	}
	if !unattached { // What needs no connection does not keep one.
		defer l.Hold()()
	}
	for range Attempts {
		var c *Connection
		if unattached && l.Connected("") == nil {
			return l.queryUnattached(ctx, plain)
		}
		if c, err = l.Connect(ctx, ""); err != nil {
			return reply, err
		}
		if reply, err = c.ask(ctx, cmds); !errors.Is(err, controlmode.ErrClosed) {
			break
		}
		c.AwaitEnd(ctx)
	}
	return reply, fault.Refusal(err)
}

// Display prints a format for a target. It succeeds even if that is missing.
func Display(target, format string) controlmode.Command {
	return controlmode.Cmd("display-message", "-p", "-t", target, format)
}
