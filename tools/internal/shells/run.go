package shells

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Call is what choosing a shell needs of the call that wants one.
type Call interface {
	Arrived() time.Time
	// Directory is where the client starts.
	Directory(context.Context) (string, error)
}

// Run starts a command in the first of the client's shells that is free, or in a new one.
func (c *Owner) Run(ctx context.Context, call Call, server *live.Server, r pane.Request) (*commands.Command, error) {
	g := c.groupOn(server)
	turn := new(fifo.Ticket[struct{}])
	defer g.order.Leave(turn)
	if !g.order.Join(turn) {
		r.Yield()
	}
	var typed []*ownShell
	for tries := 0; ; tries++ {
		if err := g.order.Await(ctx, turn); errors.Is(err, context.DeadlineExceeded) {
			return nil, errors.New("not run: earlier commands of yours still wait for a shell; " +
				"list_commands shows what runs")
		}
		sh, inside, err := c.take(ctx, call, g, &r, typed)
		if err != nil {
			return nil, err
		}
		g.order.Leave(turn)
		cmd, err := c.runIn(ctx, g, sh, inside, r)
		if err == nil || cmd != nil || inside || ctx.Err() != nil || tries == 2 || sh.pane == nil {
			return cmd, err
		}
		// The shell has turned out not to be free.
		if half, is := errors.AsType[*pane.TypedError](err); is {
			typed = append(typed, sh)
			r.Note = phrase.Sentences(r.Note, fmt.Sprintf("It ran in another shell, "+
				"since pane %s has the half-typed line %q.", half.PaneID, half.Line))
		} else if s := sh.pane.State(); s.Command == "" && s.Kind != panestate.Dead &&
			!errors.Is(err, fault.ErrNotFound) {
			return nil, err
		}
	}
}

// take waits until a shell can have a command, and keeps it for that.
func (c *Owner) take(
	ctx context.Context, call Call, g *group, r *pane.Request, typed []*ownShell,
) (sh *ownShell, inside bool, err error) {
	for sh == nil {
		var changed chan struct{}
		c.locked(func() { changed = g.changed })
		if _, err := c.prepare(ctx, call, g.server); err != nil {
			return nil, false, err
		}
		shells, described := c.candidates(ctx, g)
		for at := range described {
			described[at].typed = slices.Contains(typed, shells[at])
		}
		if err := c.checkLoss(call, g); err != nil {
			return nil, false, err
		}
		chosen := choose(described, call.Arrived(), time.Now())
		if chosen.full {
			r.Yield()
		}
		if late := chosen.full && time.Now().After(r.Deadline); late && chosen.shell < 0 {
			return nil, false, fmt.Errorf("not run: all your %d shells are busy. "+
				"Wait for a command or interrupt one, or use run_in_background", MostShells)
		} else if chosen.wait > 0 && !late {
			if err := pause(ctx, changed, chosen.wait); err != nil {
				return nil, false, err
			}
			continue
		}
		inside = chosen.shell < len(shells) && described[chosen.shell].inside
		if !inside {
			// A command that has ended since the refresh may have moved the client.
			for at, each := range shells {
				if !described[at].busy() {
					c.collect(ctx, g, each)
				}
			}
			if r.Dir, err = c.resolveDir(ctx, call, g, r.Dir); err != nil {
				return nil, false, err
			}
		}
		c.locked(func() {
			if chosen.shell == len(shells) {
				shells = append(shells, g.add())
			}
			if !shells[chosen.shell].taken { // A call that names its pane may have come between.
				sh = shells[chosen.shell]
				sh.taken, g.current = true, sh
			}
		})
	}
	return sh, inside, nil
}

// prepare returns the client's shells on a server, with the context up to date.
func (c *Owner) prepare(ctx context.Context, call Call, server *live.Server) (*group, error) {
	g := c.groupOn(server)
	var started bool
	if err := c.refresh(ctx, g); err != nil {
		return g, err
	}
	if c.locked(func() { started = g.context.start != "" }); started {
		return g, nil
	}
	dir, err := call.Directory(ctx)
	if dir, err = host.Own(server.Host(), dir), host.Own(server.Host(), err); err != nil {
		return g, fmt.Errorf("your own shell has no directory, so give pane_id: %w", err)
	} else if dir == "" {
		return g, nil // It starts where tmux chooses.
	}
	if !c.named {
		if err := c.checkPredecessors(ctx, g); err != nil {
			return g, err
		}
	}
	c.locked(func() {
		g.context.start = dir
		g.context.move(dir, 0)
	})
	return g, nil
}

// candidates describes the shells as they are now. It reads the processes of those that are busy.
func (c *Owner) candidates(ctx context.Context, g *group) (shells []*ownShell, described []candidate) {
	var copies []ownShell
	c.locked(func() {
		shells = slices.Clone(g.shells)
		for _, sh := range shells {
			copies = append(copies, *sh)
		}
	})
	for _, sh := range copies {
		one := candidate{taken: sh.taken || sh.pane == nil, inside: sh.guest, free: sh.guest}
		if sh.pane == nil || sh.guest {
			described = append(described, one)
			continue
		}
		// Of a shell that was taken over from another process, only a sample tells what it is doing.
		s := sh.pane.State()
		if s.Command != "" && (time.Since(s.CommandAt) >= panestate.Silence || c.RunsPersons(sh.pane)) ||
			s.Hosted.PID == 0 && sh.reported.Variables != nil {
			if s = sh.pane.Sample(ctx); s.Command == "" && s.Certain && s.Kind != panestate.Prompt {
				one.since = time.Unix(0, 0)
			}
		}
		if s.Command != "" {
			one.since, one.inShell = s.CommandAt, s.Foreground.PID == s.Hosted.PID && s.Foreground.Running
		}
		waits := s.Kind == panestate.Asking || s.Kind == panestate.FullScreen ||
			s.Kind == panestate.Relay || s.Kind == panestate.Prompt
		one.asking = !one.since.IsZero() && waits && s.SampledAt.After(one.since)
		one.inside = !one.since.IsZero() && s.Inside && s.SampledAt.After(one.since) || sh.run.opens && sh.run.running()
		one.free = one.asking && (!sh.run.inner || !sh.run.running() || sh.run.opens || s.Kind != panestate.Relay)
		if len(s.Far.Levels) > 0 {
			// Behind a relay only Blocked tells a question from work.
			one.asking = s.Blocked || s.Kind == panestate.FullScreen
			one.since, one.inside = time.Unix(0, 0), true
			one.free = s.Command == "" || one.asking || sh.run.opens
		} else if c.RunsPersons(sh.pane) {
			one = candidate{since: time.Unix(0, 0), persons: true}
		}
		described = append(described, one)
	}
	return shells, described
}

// pause waits until a shell may have become free.
func pause(ctx context.Context, changed <-chan struct{}, limit time.Duration) error {
	select {
	case <-changed:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// checkDir refuses what would run somewhere else than the client thinks, once, and moves it to a directory that exists.
func (c *Owner) checkDir(ctx context.Context, call Call, g *group) error {
	var was string
	c.locked(func() { was = g.context.dir })
	dir := was
	for ; dir != "" && dir != "/"; dir = path.Dir(dir) {
		if _, err := g.server.Host().CheckDir(ctx, dir); errors.Is(err, host.ErrLink) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err == nil {
			break
		}
	}
	c.locked(func() {
		if dir != was && g.context.dir == was {
			g.context.move(dir, g.context.next())
			g.refuse(fmt.Sprintf("not run: your directory %s is gone, so you are now in %s. "+
				"Send the command again if it is right there", was, dir))
		}
	})
	return c.checkLoss(call, g)
}

// resolveDir checks the directory that a command or a job is given,
// which may be relative to the context's, or else that one.
func (c *Owner) resolveDir(ctx context.Context, call Call, g *group, dir string) (string, error) {
	if path.IsAbs(dir) || strings.HasPrefix(dir, "~") {
		return g.server.Host().CheckDir(ctx, dir)
	}
	if err := c.checkDir(ctx, call, g); err != nil || dir == "" {
		return "", err
	}
	c.locked(func() { dir = path.Join(g.context.dir, dir) })
	return g.server.Host().CheckDir(ctx, dir)
}

// runIn gives a command to a shell that has been taken for it, and lets go of the shell.
func (c *Owner) runIn(
	ctx context.Context, g *group, sh *ownShell, inside bool, r pane.Request,
) (cmd *commands.Command, err error) {
	next := run{keepsDir: r.Dir != ""}
	r.Reported = make(chan struct{})
	var isNew bool
	c.locked(func() { isNew = sh.pane == nil })
	defer c.locked(func() {
		if sh.taken = false; cmd != nil {
			next.cmd, next.opens, next.inner = cmd, cmd.OpensShell, !cmd.Hosted && !sh.guest
			sh.run, sh.guest = next, sh.guest || !cmd.Hosted && !inside && sh.reported.Variables == nil
			c.service.workers.Go(func() { c.afterwards(g, sh, cmd, r.Reported) })
		} else {
			close(r.Reported)
		}
		g.wake()
	})
	if r.Opened = isNew; isNew {
		r.Yield()
		if err := c.open(ctx, g, sh); err != nil {
			return nil, err
		}
	}
	r.Setup = func(ctx context.Context) (setup shell.Setup, note string) {
		c.collect(ctx, g, sh)
		c.ShareSecrets(sh.pane)
		c.mu.Lock()
		defer c.mu.Unlock()
		if setup, next.number = g.setUp(sh), g.context.next(); next.keepsDir {
			setup.Dir = ""
		}
		return setup, g.takeNotices()
	}
	return c.panes.Submit(ctx, sh.pane, r)
}

// RunIn starts a command in a pane that the call has named.
// If that is an own shell at its prompt, it is brought into the context.
func (c *Owner) RunIn(ctx context.Context, call Call, p *pane.Pane, r pane.Request) (cmd *commands.Command, err error) {
	if !c.IsOwn(p.Server(), p.ID()) || p.State().Command != "" || p.State().Far.Host != "" {
		return c.panes.Submit(ctx, p, r)
	}
	g, err := c.prepare(ctx, call, p.Server())
	if err == nil {
		r.Dir, err = c.resolveDir(ctx, call, g, r.Dir)
	}
	if err != nil {
		return nil, err
	}
	var sh *ownShell
	c.locked(func() {
		if at := slices.IndexFunc(g.shells, func(sh *ownShell) bool { return sh.pane == p && !sh.taken }); at >= 0 {
			sh = g.shells[at]
			sh.taken, g.current = true, sh
		}
	})
	if sh == nil {
		return c.panes.Submit(ctx, p, r)
	}
	return c.runIn(ctx, g, sh, false, r)
}

// StillRunning tells of the commands that were started before one, and now run in the client's other shells.
func (c *Owner) StillRunning(cmd *commands.Command) string {
	g := c.groupOn(live.ServerOf(cmd.Stream))
	c.mu.Lock()
	defer c.mu.Unlock()
	if !cmd.Hosted || !slices.ContainsFunc(g.shells, func(sh *ownShell) bool { return sh.run.cmd == cmd }) {
		return ""
	}
	var ids []string
	for _, sh := range g.shells {
		if sh.run.running() && sh.run.cmd.Began.Before(cmd.Began) {
			ids = append(ids, sh.run.cmd.ID)
		}
	}
	switch {
	case len(ids) == 1:
		return "Command " + ids[0] + " still runs in another shell."
	case len(ids) > 1:
		return fmt.Sprintf("%d earlier commands still run in other shells.", len(ids))
	}
	return ""
}
