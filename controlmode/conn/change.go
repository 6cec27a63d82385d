package conn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
)

// ChangeError tells a change that did not happen from one that may have.
func (l *Link) ChangeError(err error) error {
	err = l.explain(err)
	if errors.Is(err, controlmode.ErrNotSent) {
		return err
	}
	for _, lost := range []error{
		controlmode.ErrTimeout, controlmode.ErrClosed, controlmode.ErrReplyLost,
		context.Canceled, context.DeadlineExceeded,
	} {
		if errors.Is(err, lost) {
			return fault.New(fault.ErrOutcomeUnknown, "outcome unknown: the request was sent but no reply came (%w); "+
				"it was not sent again, so look before you repeat it", err)
		}
	}
	return fault.Refusal(err)
}

// Change runs commands that change tmux, as one line, with no other change and
// no attach or detach under way. The line must not both change a session's
// current window and end that session: tmux crashes on that. A change whose
// reply is lost fails with [ErrOutcomeUnknown].
func (l *Link) Change(ctx context.Context, cmds ...controlmode.Command) (controlmode.Reply, error) {
	return l.change(ctx, false, cmds)
}

// ChangeOrStart is Change that starts a server when there is none.
func (l *Link) ChangeOrStart(ctx context.Context, cmds ...controlmode.Command) (controlmode.Reply, error) {
	return l.change(ctx, true, cmds)
}

func (l *Link) change(
	ctx context.Context, mayStart bool, cmds []controlmode.Command,
) (reply controlmode.Reply, err error) {
	defer l.Hold()()
	choose := func() (*Connection, error) { return l.Connect(ctx, "") }
	err = l.ExclusivelyOn(ctx, choose, func(ctx context.Context, c *Connection) (err error) {
		reply, err = l.changeOn(ctx, c, cmds)
		return err
	})
	if errors.Is(err, fault.ErrNoSessions) || (mayStart && errors.Is(err, fault.ErrNoServer)) {
		return l.changeUnattached(ctx, mayStart, cmds)
	}
	return reply, err
}

// ExclusivelyOn runs work under the lock on the chosen connection,
// and chooses again if that had ended before the work was sent.
func (l *Link) ExclusivelyOn(
	ctx context.Context, choose func() (*Connection, error), work func(context.Context, *Connection) error,
) (err error) {
	for range Attempts {
		var c *Connection
		if c, err = choose(); err != nil {
			return err
		}
		if err = l.Exclusively(ctx, func(ctx context.Context) error { return work(ctx, c) }); !NeverSent(err) {
			break
		}
		c.AwaitEnd(ctx)
	}
	return err
}

// NeverSent reports that the connection had ended before a request left, so that it may be sent on the next.
func NeverSent(err error) bool {
	return errors.Is(err, controlmode.ErrClosed) && errors.Is(err, controlmode.ErrNotSent)
}

func (l *Link) changeOn(ctx context.Context, c *Connection, cmds []controlmode.Command) (controlmode.Reply, error) {
	for _, cmd := range cmds {
		if err := c.checkFloating(ctx, cmd); err != nil {
			return controlmode.Reply{}, fault.Refusal(err)
		}
	}
	if slices.ContainsFunc(cmds, mayEndSession) {
		return l.endSessions(ctx, c, cmds)
	}
	reply, err := c.Do(ctx, cmds...)
	return reply, l.ChangeError(err)
}

func mayEndSession(cmd controlmode.Command) bool {
	return len(cmd) > 0 && (strings.HasPrefix(cmd[0], "kill-") || cmd[0] == "move-window")
}

func (l *Link) changeUnattached(
	ctx context.Context, start bool, cmds []controlmode.Command,
) (reply controlmode.Reply, err error) {
	c := l.socket.Machine.CallerOf(ctx)
	argv := l.socket.ArgvFor(c, "-N")
	err = l.Exclusively(ctx, func(ctx context.Context) (err error) {
		var first []controlmode.Command
		if ctx = c.Bind(ctx); start {
			ctx, argv, first = l.socket.Starting(ctx)
		}
		reply, err = l.socket.Machine.Script(ctx, argv, append(first, cmds...)...)
		return l.ChangeError(err)
	})
	return reply, err
}
