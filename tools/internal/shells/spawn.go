package shells

import (
	"context"
	"errors"
	"slices"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
)

// placeholder holds a new server's first pane until its configuration can be read.
// It becomes a shell should we be killed.
var placeholder = []string{"--", "/bin/sh", "-c", `read -r _; exec "$SHELL" -l`}

// NewSession makes a detached session with tmux's flags, and starts tmux if need be.
func (c *Owner) NewSession(ctx context.Context, server *live.Server, flags []string, p Program) (tmux.Session, error) {
	l, err := c.Launch(ctx, server, "", p)
	args, configured := l.Args(), !errors.Is(err, fault.ErrNoServer)
	if !configured {
		args = placeholder
	} else if err != nil {
		return tmux.Session{}, err
	}
	session, err := server.Tmux.NewSession(ctx, slices.Concat(flags, args)...)
	if err == nil && !configured {
		ctx = context.WithoutCancel(ctx)
		if l, err = c.Launch(ctx, server, session.ID, p); err == nil {
			err = server.Tmux.Respawn(ctx, session.ActivePane, append([]string{"-k"}, l.Args()...)...)
		}
	}
	if err == nil {
		c.panes.Own(server, session.ActivePane)
	}
	return session, l.Failed(ctx, err)
}

// NewWindow makes a window in a session, with tmux's flags.
func (c *Owner) NewWindow(
	ctx context.Context, server *live.Server, sessionID string, flags []string, p Program,
) (tmux.Window, error) {
	l, err := c.Launch(ctx, server, sessionID, p)
	if err != nil {
		return tmux.Window{}, err
	}
	window, err := server.Tmux.NewWindow(ctx, slices.Concat([]string{"-t", sessionID + ":"}, flags, l.Args())...)
	if err == nil {
		c.panes.Own(server, window.ActivePane)
	}
	return window, l.Failed(ctx, err)
}

// Split makes a pane beside another, with tmux's flags.
func (c *Owner) Split(
	ctx context.Context, server *live.Server, paneID string, flags []string, p Program,
) (tmux.Pane, error) {
	l, err := c.Launch(ctx, server, paneID, p)
	if err != nil {
		return tmux.Pane{}, err
	}
	born, err := server.Tmux.SplitPane(ctx, slices.Concat([]string{"-d", "-t", paneID}, flags, l.Args())...)
	if err == nil {
		c.panes.Own(server, born.ID)
	}
	return born, l.Failed(ctx, err)
}
