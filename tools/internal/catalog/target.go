package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
)

// serverArgs chooses the tmux server. Every tool that speaks to tmux embeds it.
type serverArgs struct {
	SocketName string `json:"socket_name"`
	Host       string `json:"host" hidden:"true"`
}

func (a serverArgs) ChosenServer() (host, socketName string) { return a.Host, a.SocketName }

// sessionArgs chooses a session.
type sessionArgs struct {
	SessionName string `json:"session_name" target:"true"`
	SessionID   string `json:"session_id" target:"true"`
	serverArgs
}

func (a sessionArgs) target() tmux.Target {
	return tmux.Target{SessionID: a.SessionID, SessionName: a.SessionName}
}

// windowArgs chooses a window.
type windowArgs struct {
	WindowID    string    `json:"window_id" target:"true"`
	WindowIndex looseText `json:"window_index" target:"true"`
	sessionArgs
}

func (a windowArgs) target() tmux.Target {
	t := a.sessionArgs.target()
	t.WindowID, t.WindowIndex = a.WindowID, string(a.WindowIndex)
	return t
}

// paneArgs chooses a pane.
type paneArgs struct {
	PaneID   string `json:"pane_id" target:"true"`
	WindowID string `json:"window_id" target:"true"`
	sessionArgs
}

func (a paneArgs) pane() paneArgs { return a }

func (a paneArgs) target() tmux.Target {
	t := a.sessionArgs.target()
	t.PaneID, t.WindowID = a.PaneID, a.WindowID
	return t
}

// ownPaneArgs chooses a pane that must be named, unless it is the client's own shell.
type ownPaneArgs struct {
	PaneID string `json:"pane_id" min:"1"`
	serverArgs
}

func (a ownPaneArgs) pane(c dispatch.Call) (paneArgs, error) {
	if a.PaneID == "" && !c.Config().OwnPane {
		return paneArgs{}, errors.New(`argument "pane_id" is required`)
	}
	return onePaneArgs(a).pane(), nil
}

// server returns the tmux server that the arguments choose, unless it has stopped answering.
func (c *call) server(ctx context.Context, args serverArgs) (*live.Server, error) {
	server, err := c.Panes().Pool.Server(ctx, args.Host, args.SocketName)
	if err == nil {
		err = server.Link.AwaitAnswer(ctx, c.Arrived())
	}
	if err != nil {
		return nil, err
	}
	return server, nil
}

// paneID resolves the arguments to a server and a pane's id.
func (c *call) paneID(ctx context.Context, args paneArgs) (*live.Server, string, error) {
	server, err := c.server(ctx, args.serverArgs)
	if err != nil {
		return nil, "", err
	}
	id, err := server.Tmux.PaneID(ctx, args.target())
	c.target = dispatch.PaneKey{Server: server, ID: id}
	c.Shows(c.target)
	return server, id, err
}

// pane resolves the arguments to a followed pane.
func (c *call) pane(ctx context.Context, args paneArgs) (*pane.Pane, error) {
	server, id, err := c.paneID(ctx, args)
	if err != nil {
		return nil, err
	}
	p, err := c.Panes().Follow(ctx, server, id)
	if err == nil {
		c.Panes().AdoptOnce(ctx, server)
	}
	return p, err
}

// resume brings a known pane up to date, and checks it against any pane that the arguments name.
// What is "the cursor" or "the command".
func (c *call) resume(ctx context.Context, what string, p *pane.Pane, args paneArgs) error {
	server := p.Server()
	c.About(server)
	c.Shows(dispatch.PaneKey{Server: server, ID: p.ID()})
	if err := server.Link.AwaitAnswer(ctx, c.Arrived()); err != nil {
		return err
	}
	if err := p.Sync(ctx); err != nil {
		return err
	}
	if p.Outdated() {
		return fmt.Errorf("%s is from an earlier tmux server, whose panes are gone; leave it out to start afresh", what)
	}
	// With no socket, a plain id is never one of the agents'.
	if args.serverArgs != (serverArgs{}) || args.target() != (tmux.Target{}) && server.Qualifies(ctx) {
		named, err := c.server(ctx, args.serverArgs)
		if err != nil {
			return err
		}
		if named != server {
			return fmt.Errorf("%s belongs to another pane, %s on socket %s; leave it out, or name that socket",
				what, p.ID(), server.SocketName())
		}
	}
	if args.target() == (tmux.Target{}) {
		return nil
	}
	id, err := server.Tmux.PaneID(ctx, args.target())
	if err == nil && id != p.ID() {
		err = fmt.Errorf("%s belongs to another pane, %s and not %s; leave it out to start afresh in %s",
			what, p.ID(), id, id)
	}
	return err
}

// optionalSession resolves the arguments to a server and a session's id, which is empty if they name none.
func (c *call) optionalSession(ctx context.Context, args sessionArgs) (*live.Server, string, error) {
	server, err := c.server(ctx, args.serverArgs)
	if err != nil || args.SessionID+args.SessionName == "" {
		return server, "", err
	}
	session, err := server.Tmux.FindSession(ctx, args.target())
	return server, session.ID, err
}

func sessionByNameOrID(ctx context.Context, server *live.Server, nameOrID string) (tmux.Session, error) {
	session, err := server.Tmux.FindSession(ctx, tmux.Target{SessionName: nameOrID})
	if errors.Is(err, fault.ErrNotFound) && strings.HasPrefix(nameOrID, "$") {
		return server.Tmux.FindSession(ctx, tmux.Target{SessionID: nameOrID})
	}
	return session, err
}
