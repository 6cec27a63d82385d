package catalog

import (
	"context"
	"errors"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shells"
)

// purposes has the tools that want the program which is open, and not just any shell of the client's.
var purposes = map[string]shells.Purpose{
	"send_keys": shells.ToType, "send_and_wait": shells.ToType,
	"paste_text": shells.ToType, "paste_buffer": shells.ToType,
	"click": shells.ToType, "ask_person": shells.ToType, "interrupt": shells.ToStop,
	"capture_pane": shells.ToRead, "capture_since": shells.ToRead, "wait_for_text": shells.ToRead,
	"snapshot_pane": shells.ToRead, "screenshot_pane": shells.ToRead,
}

func purposeOf(spec dispatch.Spec) shells.Purpose {
	if purpose, listed := purposes[spec.Name]; listed || spec.Tier == dispatch.Readonly {
		return purpose
	}
	return shells.ToChange
}

// withOwnPane makes one of the client's own shells the default target, if it is to have any.
func (c *call) withOwnPane(ctx context.Context, purpose shells.Purpose) context.Context {
	if !c.Config().OwnPane {
		return ctx
	}
	return live.WithDefault(ctx, func(ctx context.Context, server *live.Server) (tmux.Target, error) {
		target, note, err := c.Shells().Target(ctx, c, server, purpose)
		if c.note = phrase.Sentences(c.note, note); errors.Is(err, shells.ErrNoShell) {
			err = fault.Mark(err, fault.ErrNotFound)
		}
		return target, err
	})
}

// ownDirectory is where the new panes of a client with its own shell start, or empty.
// Their session's may be another client's.
func (c *call) ownDirectory(ctx context.Context, server *live.Server) string {
	if !c.Config().OwnPane && c.Config().Directory == "" {
		return ""
	}
	return c.directoryOn(ctx, server)
}

// directoryOn is the client's directory, or empty if the server's machine does not have it.
func (c *call) directoryOn(ctx context.Context, server *live.Server) string {
	dir, err := c.Directory(ctx)
	if err != nil {
		return ""
	}
	return host.Own(server.Host(), dir)
}
