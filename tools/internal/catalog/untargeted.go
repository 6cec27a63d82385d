package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shell"
)

// extent is how much a tool changes of what is around its default pane.
type extent int

const (
	onePane extent = iota
	wholeWindow
	wholeSession
	onlyAdds
)

var extents = map[string]extent{
	"rename_window": wholeWindow, "resize_window": wholeWindow, "move_window": wholeWindow,
	"select_layout": wholeWindow, "select_pane": wholeWindow, "resize_pane": wholeWindow,
	"rename_session": wholeSession, "select_window": wholeSession, "set_option": wholeSession,
	"create_window": onlyAdds, "start_process": onlyAdds,
}

// withMadePane keeps a change with no target to what panewire made. A read means the same pane, so that it sees what
// the input caused, and only failing that the person's. A client's own shell takes the place of all this.
func (c *call) withMadePane(ctx context.Context, spec dispatch.Spec) context.Context {
	reach := extents[spec.Name]
	if c.Config().OwnPane || reach == onlyAdds {
		return ctx
	}
	return live.WithDefault(ctx, func(ctx context.Context, server *live.Server) (tmux.Target, error) {
		panes, err := listMade(ctx, server)
		if len(panes) == 0 {
			return tmux.Target{}, err
		}
		at := c.defaultPane(ctx, server, panes)
		if at < 0 && spec.Tier == dispatch.Readonly {
			return panes[max(0, slices.IndexFunc(panes, func(p listedPane) bool { return p.active }))].Target, nil
		}
		if at < 0 || slices.ContainsFunc(panes, func(p listedPane) bool {
			shared := reach == wholeWindow && p.WindowID == panes[at].WindowID ||
				reach == wholeSession && p.SessionID == panes[at].SessionID
			return shared && !c.Panes().Made(ctx, server, p.PaneID)
		}) {
			return tmux.Target{}, untargetedError(ctx, server)
		}
		return panes[at].Target, nil
	})
}

type listedPane struct {
	tmux.Target
	active bool // its session's current pane
	marked bool // as made by panewire, which happens a moment after its birth
	agents bool // in the agents' session, where each client has its own
}

// listMade lists every pane, in the order of the sessions' names.
func listMade(ctx context.Context, server *live.Server) (panes []listedPane, err error) {
	reply, err := server.Link.Query(ctx, controlmode.Cmd("list-panes", "-a", "-F",
		"#{session_id} #{window_id} #{pane_id} #{&&:#{window_active},#{pane_active}} "+
			"#{?"+pane.MakerOption+",1,0} #{?@panewire,1,0}"))
	if err != nil {
		if sessions, listErr := server.Tmux.Sessions(ctx); listErr == nil && len(sessions) == 0 {
			return nil, nil
		}
	}
	for _, line := range reply.Lines() {
		if f := strings.Fields(line); len(f) == 6 {
			panes = append(panes, listedPane{
				tmux.Target{SessionID: f[0], WindowID: f[1], PaneID: f[2]}, f[3] == "1", f[4] == "1", f[5] == "1",
			})
		}
	}
	return panes, err
}

// defaultPane is the first session's current pane if panewire made it,
// or else the client's first that is no job, or -1.
func (c *call) defaultPane(ctx context.Context, server *live.Server, panes []listedPane) int {
	owned := func(p listedPane) bool {
		return c.Panes().Owns(server, p.PaneID) || p.marked && c.Panes().Reclaim(ctx, server, p.PaneID)
	}
	at := slices.IndexFunc(panes, func(p listedPane) bool { return p.active })
	if at >= 0 && (panes[at].marked && !panes[at].agents || owned(panes[at])) {
		return at
	}
	return slices.IndexFunc(panes, func(p listedPane) bool {
		if !owned(p) {
			return false
		}
		started, err := server.Tmux.Expand(ctx, p.PaneID, "#{pane_start_command}")
		_, job := shell.ProcessID(started)
		return err == nil && !job
	})
}

func untargetedError(ctx context.Context, server *live.Server) error {
	const mostListed = 20
	panes, err := server.Tmux.Panes(ctx, "")
	if err != nil {
		return err
	}
	var list strings.Builder
	for _, p := range panes[:min(len(panes), mostListed)] {
		fmt.Fprintf(&list, "\n%s in window %s of session %s: %s",
			p.ID, p.WindowID, oneWord(p.SessionName), oneWord(p.Command))
	}
	if len(panes) > mostListed {
		fmt.Fprintf(&list, "\nand %d more", len(panes)-mostListed)
	}
	return fault.NotFound("nothing was done: no target was given, and the default would be a person's. "+
		"Name the pane, window or session, or make your own with create_session. The panes are:%s", &list)
}

// firstPane makes a shell in the agents' session, for a client that has no pane.
func (c *call) firstPane(ctx context.Context, args serverArgs) (*pane.Pane, error) {
	server, err := c.server(ctx, args)
	if err != nil {
		return nil, err
	}
	var made tmux.Session
	create := func(name string) (_ tmux.Session, err error) {
		made, err = c.newSession(ctx, server, name, program(nil))
		return made, err
	}
	home, err := server.Tmux.Home(ctx, create)
	if err != nil && made.ID == "" && ctx.Err() == nil {
		home, err = server.Tmux.Home(ctx, create) // Another process may have made it meanwhile.
	}
	if err == nil && made.ID == "" {
		flags := []string{"-d"}
		if dir := c.directoryOn(ctx, server); dir != "" {
			flags = append(flags, directoryFlag(dir)...)
		}
		var window tmux.Window
		window, err = c.openWindow(ctx, server, home, program(nil), flags)
		made.ActivePane = window.ActivePane
	}
	if err != nil {
		return nil, err
	}
	return c.Panes().Follow(ctx, server, made.ActivePane)
}
