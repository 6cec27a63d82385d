package catalog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
)

// forAgents is the environment of the agents' session. A program's own variable wins over PAGER and its configuration.
var forAgents = spawnArgs{SuppressPersistentHistory: true, Environment: map[string]string{
	"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat",
	"PSQL_PAGER": "cat", "BAT_PAGER": "cat", "AWS_PAGER": "",
}}

// withOwnPane makes the client's own shell the default target, if it is to have one. A readonly tool never makes it.
func (c *call) withOwnPane(ctx context.Context, tier dispatch.Tier) context.Context {
	if !c.Config().OwnPane {
		return ctx
	}
	return live.WithDefault(ctx, func(ctx context.Context, server *live.Server) (live.Target, error) {
		dir, err := c.Directory(ctx)
		if err != nil {
			return live.Target{}, fmt.Errorf("your own shell has no directory, so give pane_id: %w", err)
		}
		how := pane.OwnShell{MayAdopt: c.Config().Safety > dispatch.Readonly}
		if tier > dispatch.Readonly {
			how.Open = func(ctx context.Context, sessionID, name string) (live.Session, error) {
				return c.openOwnShell(ctx, server, sessionID, name, nameFlag("-n", filepath.Base(dir)))
			}
		}
		target, adopted, err := c.Panes().OwnShell(ctx, server, how)
		c.Panes().SetOwnShell(server, target.PaneID)
		if adopted {
			c.note = movedNote(ctx, server, target, c.ownDirectory(ctx, server))
		}
		if errors.Is(err, pane.ErrNoShell) {
			err = noShellError{err}
		}
		return target, err
	})
}

// noShellError is handled as any target that does not exist.
type noShellError struct{ error }

func (noShellError) Is(target error) bool { return target == live.ErrNotFound }

func (c *call) openOwnShell(ctx context.Context, server *live.Server, sessionID, sessionName string, flags []string) (live.Session, error) {
	if sessionID != "" {
		window, err := c.openWindow(ctx, server, sessionID, append(flags, "-d"))
		return live.Session{ID: sessionID, ActiveWindow: window.ID, ActivePane: window.ActivePane}, err
	}
	environment, _ := forAgents.environmentFlags() // They are constants.
	return c.newSession(ctx, server, sessionName, slices.Concat(flags, environment, []string{"-x", "120", "-y", "40"})...)
}

// ownDirectory is where the new panes of a client with its own shell start, or empty. Their session's may be another client's.
func (c *call) ownDirectory(ctx context.Context, server *live.Server) string {
	if !c.Config().OwnPane && c.Config().Directory == "" || server.Host().Remote() {
		return ""
	}
	dir, _ := c.Directory(ctx)
	return dir
}

// movedNote tells a client that the shell which it has taken over is not where it would expect.
func movedNote(ctx context.Context, server *live.Server, target live.Target, dir string) string {
	found, err := server.FindPane(ctx, target)
	if resolved, _ := filepath.EvalSymlinks(dir); err != nil || found.Path == resolved {
		return ""
	}
	return "This shell is from before you came, and was left in " + oneWord(found.Path) + "."
}
