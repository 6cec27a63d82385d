package shells

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shell"
)

// ErrNoShell means that the client has no shell of its own, and that none was to be made.
var ErrNoShell = errors.New("no target was given, and you have no shell of your own yet; " +
	"give pane_id, or make one with run_command")

// Purpose is what a call with no target wants of the client's shells.
type Purpose int

// Those up to ToStop make no shell.
const (
	ToDescribe Purpose = iota // the latest that was used
	ToRead                    // the program that is open, or else the latest
	ToStop                    // the only one that is busy
	ToType                    // the program that is open, or else the main shell, brought into the context
	ToChange                  // the latest
	ToJudge                   // the one in which a command must run, or else the main one
)

// Target returns the shell that a call with no target means, and what the client has yet to be told of it.
func (c *Owner) Target(
	ctx context.Context, call Call, server *live.Server, purpose Purpose,
) (_ tmux.Target, note string, err error) {
	g, err := c.prepare(ctx, call, server)
	if err != nil {
		return tmux.Target{}, "", err
	}
	sh, idle, err := c.meant(ctx, g, purpose)
	if err != nil {
		return tmux.Target{}, "", err
	}
	persons := slices.DeleteFunc(c.living(g), func(sh *ownShell) bool {
		return purpose <= ToRead || !c.RunsPersons(sh.pane)
	})
	var isNew bool
	if sh == nil || slices.Contains(persons, sh) {
		if purpose == ToStop && len(persons) > 0 {
			return tmux.Target{}, "", errors.New("nothing was stopped: what runs in your shell is a person's")
		}
		if c.locked(func() { sh, isNew = g.firstBesides(persons, purpose > ToStop) }); sh == nil {
			return tmux.Target{}, "", ErrNoShell
		}
	}
	if isNew {
		// A shell may start anywhere, since nothing runs in it before the directory has been checked.
		if err := c.open(ctx, g, sh); err != nil {
			return tmux.Target{}, "", err
		}
	}
	select {
	case <-sh.made:
	case <-ctx.Done():
		return tmux.Target{}, "", ctx.Err()
	}
	if sh.pane == nil {
		return tmux.Target{}, "", errors.New("your own shell could not be made; try again")
	}
	if purpose == ToType && idle {
		err = c.setUpForTyping(ctx, call, g, sh)
	}
	status := sh.pane.Status()
	c.mu.Lock()
	defer c.mu.Unlock()
	if purpose == ToType && err == nil {
		if slices.Contains(persons, g.current) {
			g.notice("This is another shell, since pane " + g.current.pane.ID() + " runs a person's program.")
		}
		g.current, note = sh, g.takeNotices()
	}
	return tmux.Target{SessionID: sh.session, WindowID: status.WindowID, PaneID: sh.pane.ID()}, note, err
}

// firstBesides returns the first shell that is none of some. Failing that it adds one if it may, or returns nil.
// It is called with mu held.
func (g *group) firstBesides(some []*ownShell, mayAdd bool) (sh *ownShell, isNew bool) {
	if at := slices.IndexFunc(g.shells, func(sh *ownShell) bool { return !slices.Contains(some, sh) }); at >= 0 {
		return g.shells[at], false
	} else if mayAdd {
		return g.add(), true
	}
	return nil, false
}

// RunsPersons reports that a command which a person has typed runs in a pane.
func (c *Owner) RunsPersons(p *pane.Pane) bool {
	id := p.State().Command
	if id == "" {
		return false
	}
	cmd, err := c.panes.Commands.Find(id)
	return err == nil && cmd.ByPerson
}

// meant returns nil for the main shell. Idle says that no shell is busy.
func (c *Owner) meant(ctx context.Context, g *group, purpose Purpose) (sh *ownShell, idle bool, err error) {
	if c.locked(func() { sh = g.current }); purpose == ToDescribe || purpose == ToChange {
		return sh, false, nil
	}
	shells, described := c.candidates(ctx, g)
	if purpose == ToJudge {
		chosen := choose(described, time.Time{}, time.Now())
		if chosen.shell >= 0 && chosen.shell < len(shells) && described[chosen.shell].inside {
			return shells[chosen.shell], false, nil
		}
		return nil, false, nil
	}
	switch busy := meant(described, purpose == ToStop); {
	case len(busy) == 1:
		return shells[busy[0]], false, nil
	case len(busy) > 1:
		return nil, false, c.ambiguous(shells, busy)
	case purpose == ToType:
		return nil, true, nil
	}
	return sh, true, nil
}

func (c *Owner) ambiguous(shells []*ownShell, busy []int) error {
	var listed []string
	for _, at := range busy {
		var sh ownShell
		if c.locked(func() { sh = *shells[at] }); sh.pane == nil {
			continue
		}
		line := "pane " + sh.pane.ID()
		if cmd, err := c.panes.Commands.Find(sh.pane.State().Command); err == nil {
			line += fmt.Sprintf(" runs %.60q (command_id %s)", cmd.Text, cmd.ID)
		}
		listed = append(listed, line)
	}
	return fmt.Errorf("nothing was done: several of your shells could be meant, so give pane_id: %s",
		strings.Join(listed, "; "))
}

func (c *Owner) setUpForTyping(ctx context.Context, call Call, g *group, sh *ownShell) error {
	if err := c.checkDir(ctx, call, g); err != nil {
		return err
	}
	var behind bool
	c.locked(func() {
		behind = !sh.guest && (sh.reported.Dir != g.context.dir ||
			len(g.context.missingFrom(sh.reported.Variables)) > 0)
	})
	if !behind {
		return nil
	}
	return sh.pane.SetUp(ctx, func(ctx context.Context) (setup shell.Setup) {
		c.collect(ctx, g, sh)
		c.ShareSecrets(sh.pane)
		c.locked(func() { setup = g.setUp(sh) })
		return setup
	})
}

// JobLocation is where a job starts.
type JobLocation struct {
	Dir     string // empty for the home directory on another machine
	Project string
	FarHost string // where the client's shell is, if that is in ssh or another shell, where no job can be started
}

// LocateJob waits for the quick commands that came before a job, and returns the context's directory,
// or the one that is given relative to it.
// Server is that of the client's own shells.
func (c *Owner) LocateJob(
	ctx context.Context, call Call, server *live.Server, dir string,
) (location JobLocation, err error) {
	if location.FarHost, err = c.FarHost(ctx, call, server); err != nil {
		return location, err
	}
	g, err := c.prepare(ctx, call, server)
	if err == nil {
		err = c.checkLoss(call, g)
	}
	if err != nil {
		return location, err
	}
	dir, err = c.resolveDir(ctx, call, g, dir)
	c.locked(func() { location.Dir, location.Project = cmp.Or(dir, g.context.dir), g.projectName() })
	return location, err
}

// Dir is the context's directory on a server's machine, or empty if it has none yet.
func (c *Owner) Dir(server *live.Server) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.contextOn(server.Host()).dir
}
