package shells

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/shell"
)

// This file opens a client's own shells in the agents' session, and finds those that are there.

// ownerOption says, on the pane of an own shell, whose it is.
const ownerOption = "@panewire-owner"

// inHome is a format for a living pane of the agents' session.
const inHome = "#{?pane_dead,0,#{@panewire}}"

// listHome returns the fields of a format for each living pane of the agents' session that passes a filter.
func listHome(ctx context.Context, server *live.Server, filter, format string) (rows [][]string, err error) {
	reply, err := server.Link.Query(ctx,
		controlmode.Cmd("list-panes", "-a", "-f", "#{&&:"+inHome+","+filter+"}", "-F", "own "+format))
	// With no session, tmux refuses.
	if _, refused := errors.AsType[*controlmode.CommandError](err); refused || errors.Is(err, fault.ErrNoServer) {
		return nil, nil
	}
	for _, line := range reply.Lines() {
		if fields := strings.Split(line, " "); len(fields) == strings.Count(format, " ")+2 && fields[0] == "own" {
			rows = append(rows, fields[1:])
		}
	}
	return rows, err
}

// adopt takes over the shells that another process made for a named context, and learns the context from the first.
func (c *Owner) adopt(ctx context.Context, g *group, rows [][]string) error {
	turn := &fifo.Ticket[*live.Server]{Key: g.server}
	defer c.service.opening.Leave(turn)
	if err := c.service.opening.Await(ctx, turn); err != nil {
		return err
	}
	for _, row := range rows {
		p, err := c.panes.Follow(ctx, g.server, row[0])
		if errors.Is(err, fault.ErrNotFound) || err == nil && (c.IsOwn(g.server, row[0]) || p.State().Hosted.Exiting) {
			continue
		} else if err != nil {
			return err
		}
		launch, err := p.Launch(ctx)
		if err != nil {
			return err
		}
		// Without it, this caller's values win.
		base, _ := g.server.Host().ReadPrivate(ctx, launch.Files+shell.BaseFile)
		text, _ := g.server.Host().ReadPrivate(ctx, launch.Files+shell.ReportFile)
		report, _ := shell.ParseReport(text)
		status := p.Status()
		c.panes.Own(g.server, row[0])
		c.locked(func() {
			sh := g.add()
			sh.pane, sh.session, sh.pid, sh.reported, sh.adopted = p, status.SessionID, status.PID, report, true
			if close(sh.made); len(g.shells) > 1 || report.Dir == "" {
				return
			}
			was := shell.VariablesOf(strings.Split(base, "\x00"))
			g.context.move(report.Dir, g.context.next())
			g.context.set(report.Variables.Since(was), g.context.next())
			g.context.set(host.Own(g.server.Host(), c.variables().Since(was)), g.context.next())
		})
	}
	return nil
}

// open makes the pane of a shell that has been added, in the agents' session.
func (c *Owner) open(ctx context.Context, g *group, sh *ownShell) (err error) {
	defer func() {
		if close(sh.made); err != nil {
			c.drop(g, sh)
		}
	}()
	// The session's own directory may be another client's.
	flags := []string{"-c", "#{HOME}", "-n", "shell"}
	c.locked(func() {
		if g.context.dir != "" {
			flags[1] = controlmode.EscapeFormat(g.context.dir)
		}
		if flags[3] = controlmode.EscapeFormat(cmp.Or(g.projectName(), flags[3])); g.shells[0] != sh {
			flags[3] += fmt.Sprint("+", slices.Index(g.shells, sh))
		}
	})
	target, err := c.openInHome(ctx, g.server, flags)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // A shell that is left held would never start.
	p, err := c.panes.Follow(ctx, g.server, target.PaneID)
	var launch shell.Launch
	if err == nil {
		launch, err = p.Launch(ctx)
	}
	if err == nil && launch.Kind == shell.LaunchAgent {
		err = p.LetGo(ctx)
	}
	if err != nil {
		return errors.Join(err, g.server.Tmux.KillPane(ctx, target.PaneID))
	}
	pid := p.Status().PID
	c.mu.Lock()
	defer c.mu.Unlock()
	sh.pane, sh.session, sh.pid, sh.guest, sh.reported.Dir = p, target.SessionID,
		pid, launch.Kind != shell.LaunchAgent, g.context.dir
	if g.shells[0] == sh { // An earlier process may have had no time to.
		c.service.workers.Go(func() { c.sweep(g.server) })
	}
	return nil
}

func (c *Owner) openInHome(ctx context.Context, server *live.Server, flags []string) (tmux.Target, error) {
	turn := &fifo.Ticket[*live.Server]{Key: server}
	defer c.service.opening.Leave(turn)
	if err := c.service.opening.Await(ctx, turn); err != nil {
		return tmux.Target{}, err
	}
	ctx = context.WithoutCancel(ctx) // A pane that is left unmarked would never be used or closed.
	var made tmux.Session
	create := func(name string) (_ tmux.Session, err error) {
		session := slices.Concat(flags, []string{"-s", name, "-x", "120", "-y", "40"})
		for _, entry := range forAgents().Entries() {
			session = append(session, "-e", entry)
		}
		made, err = c.NewSession(ctx, server, session, Program{own: true})
		return made, err
	}
	home, err := server.Tmux.Home(ctx, create)
	target := tmux.Target{SessionID: home, WindowID: made.ActiveWindow, PaneID: made.ActivePane}
	if err == nil && made.ID == "" {
		var window tmux.Window
		window, err = c.NewWindow(ctx, server, home, append(flags, "-d"), Program{own: true})
		target.WindowID, target.PaneID = window.ID, window.ActivePane
	}
	if err == nil {
		_, err = server.Link.Change(ctx, controlmode.Cmd("set-option", "-p", "-t", target.PaneID, ownerOption, c.owner))
	}
	return target, err
}
