package shells

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// group is a client's own shells on one server. The workspace's lock guards it.
type group struct {
	server  *live.Server
	context *clientContext
	order   fifo.Queues[struct{}] // of the commands that have yet to get a shell

	shells  []*ownShell   // the main one first
	current *ownShell     // that got the latest command or input
	changed chan struct{} // closed and replaced when a shell may have become free
	notices []string      // for the next answer
	refusal refusal
}

// ownShell is one of them.
type ownShell struct {
	made    chan struct{} // closed when its pane is set, or it has failed
	pane    *pane.Pane
	session string
	adopted bool // another process made it
	pid     int

	taken bool
	guest bool // it takes no handover, so no other shell could stand in for it
	run   run

	reading  chan struct{} // holds a token while its report is read
	reported shell.Report  // with what it has been given since
	saved    int           // which report that was
}

// run is a shell's latest command.
type run struct {
	cmd      *commands.Command
	number   int  // in the context; 0 once its changes have been taken over
	opens    bool // by its text, it opens another shell
	inner    bool // it ran inside such a one
	keepsDir bool // it was given a directory, for itself only
}

func (r run) running() bool { return r.cmd != nil && r.cmd.End() == nil }

func (w *workspace) groupOn(server *live.Server) *group {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.groups[server] == nil {
		w.groups[server] = &group{server: server, context: w.contextOn(server.Host()), changed: make(chan struct{})}
	}
	return w.groups[server]
}

func (w *workspace) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// wake is called with mu held.
func (g *group) wake() {
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *group) add() *ownShell {
	sh := &ownShell{made: make(chan struct{}), reading: make(chan struct{}, 1)}
	g.shells = append(g.shells, sh)
	return sh
}

func (g *group) notice(text string) {
	if !slices.Contains(g.notices, text) {
		g.notices = append(g.notices[max(0, len(g.notices)-3):], text)
	}
}

func (g *group) takeNotices() string {
	text := strings.Join(g.notices, " ")
	g.notices = nil
	return text
}

// living returns the shells whose panes have been made.
func (c *Owner) living(g *group) (shells []*ownShell) {
	c.locked(func() {
		shells = slices.DeleteFunc(slices.Clone(g.shells), func(sh *ownShell) bool { return sh.pane == nil })
	})
	return shells
}

// IsOwn reports whether a pane is one of the client's own shells. It never asks tmux.
func (c *Owner) IsOwn(server *live.Server, paneID string) bool {
	return slices.ContainsFunc(c.living(c.groupOn(server)), func(sh *ownShell) bool {
		return sh.pane.ID() == paneID && !sh.pane.Outdated()
	})
}

// refresh drops the shells that have gone, and brings the context up to date with those that are left.
func (c *Owner) refresh(ctx context.Context, g *group) error {
	for _, sh := range c.living(g) {
		if err := sh.pane.Sync(ctx); err != nil {
			return err
		}
		c.collect(ctx, g, sh)
		// One that a person has moved out of the agents' session is theirs.
		status, s := sh.pane.Status(), sh.pane.State()
		// One that gives no reports was respawned by a person, without the client's environment.
		foreign := s.Hosted.Prompts > 0 && s.Hosted.Saved == 0
		if status.Dead || foreign || s.Hosted.Exiting || sh.pane.Outdated() || status.SessionID != sh.session {
			c.drop(g, sh)
		}
	}
	if !c.named || len(c.living(g)) > 0 {
		return nil
	}
	rows, err := listHome(ctx, g.server, "#{==:#{"+ownerOption+"},"+c.owner+"}", "#{pane_id}")
	if err != nil || len(rows) == 0 {
		return err
	}
	return c.adopt(ctx, g, rows)
}

const lostNotice = "Your shell had ended or gone, so this is another, with the same directory, variables and " +
	"functions. Its background jobs are lost."

func (c *Owner) drop(g *group, sh *ownShell) {
	wasFar := sh.pane != nil && (sh.pane.State().Far.Host != "" || c.panes.CheckLoss(sh.pane, time.Now()) != nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(g.shells, sh)
	if at < 0 {
		return
	}
	if g.shells = slices.Delete(g.shells, at, at+1); g.current == sh {
		g.current = nil
	}
	switch {
	case wasFar || sh.run.inner && sh.run.cmd.Host == "" ||
		sh.run.opens && sh.run.cmd.End() != nil && sh.run.cmd.End().Outcome == panestate.PaneDied:
		g.refuse("not run: your shell has ended, and with it the ssh or other shell that it was in. " +
			"The next command runs on this machine, so connect again first if it was meant for there")
	case at == 0 && sh.pane != nil:
		g.notice(lostNotice)
	}
	g.wake()
}

// projectName is that of the directory in which the client started, or empty. It is called with mu held.
func (g *group) projectName() string {
	if g.context.start == "" {
		return ""
	}
	return path.Base(g.context.start)
}
