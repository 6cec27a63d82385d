package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
)

// sessionArgs chooses a session.
type sessionArgs struct {
	SessionName string `json:"session_name" target:"true"`
	SessionID   string `json:"session_id" target:"true"`
	serverArgs
}

func (a sessionArgs) target() live.Target {
	return live.Target{SessionID: a.SessionID, SessionName: a.SessionName}
}

// windowArgs chooses a window.
type windowArgs struct {
	WindowID    string    `json:"window_id" target:"true"`
	WindowIndex looseText `json:"window_index" target:"true"`
	sessionArgs
}

func (a windowArgs) target() live.Target {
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

func (a paneArgs) target() live.Target {
	t := a.sessionArgs.target()
	t.PaneID, t.WindowID = a.PaneID, a.WindowID
	return t
}

// paneID resolves the arguments to a server and a pane's id.
func (c *call) paneID(ctx context.Context, args paneArgs) (*live.Server, string, error) {
	server, err := c.server(ctx, args.serverArgs)
	if err != nil {
		return nil, "", err
	}
	id, err := server.PaneID(ctx, args.target())
	return server, id, err
}

// stream resolves the arguments to a followed pane.
func (c *call) stream(ctx context.Context, args paneArgs) (*live.Stream, error) {
	server, id, err := c.paneID(ctx, args)
	if err != nil {
		return nil, err
	}
	return server.Stream(ctx, id)
}

// optionalSession resolves the arguments to a server and a session's id, which is empty if they name none.
func (c *call) optionalSession(ctx context.Context, args sessionArgs) (*live.Server, string, error) {
	server, err := c.server(ctx, args.serverArgs)
	if err != nil || args.SessionID+args.SessionName == "" {
		return server, "", err
	}
	session, err := server.FindSession(ctx, args.target())
	return server, session.ID, err
}

func sessionByNameOrID(ctx context.Context, server *live.Server, nameOrID string) (live.Session, error) {
	session, err := server.FindSession(ctx, live.Target{SessionName: nameOrID})
	if errors.Is(err, live.ErrNotFound) && strings.HasPrefix(nameOrID, "$") {
		return server.FindSession(ctx, live.Target{SessionID: nameOrID})
	}
	return session, err
}
