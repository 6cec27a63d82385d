package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shell"
)

// terminalVariables describe the terminal, so a pane has its own.
var terminalVariables = []string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "COLUMNS", "LINES"}

// scratchSession is a session of one pane, made for one command.
type scratchSession struct {
	server   *live.Server
	id, name string
	epoch    string
}

// startInScratchSession runs text in start_process's wrapper, which ends the session by itself should we be killed.
func (c *call) startInScratchSession(ctx context.Context, args serverArgs, text string) (*scratchSession, *commands.Command, error) {
	server, err := c.server(ctx, args)
	if err != nil {
		return nil, nil, err
	}
	flags, launcher, err := c.asCaller(ctx, server)
	if err != nil {
		return nil, nil, err
	}
	mark := commands.NewID()
	// Wide, since a progress bar that wraps can no longer rewrite its row.
	flags = slices.Concat(flags, []string{"-x", "200", "-y", "50", "--"}, launcher, shell.PatientProcessArgv(text, mark))
	made, err := c.ensureSession(ctx, server, "panewire-run-"+mark, flags)
	if made.ID == "" {
		return nil, nil, err
	}
	session := &scratchSession{server: server, id: made.ID, name: made.Name, epoch: server.Epoch()}
	if err == nil {
		err = acrossConnections(func() error { return server.Withhold(ctx, made.ID) })
	}
	if err == nil {
		err = acrossConnections(func() error {
			_, err := server.Change(ctx, controlmode.Cmd("set-option", "-p", "-t", made.ActivePane, "remain-on-exit", "off"))
			return err
		})
	}
	var cmd *commands.Command
	if err == nil {
		cmd, err = c.Panes().StartProcess(ctx, pane.Process{Server: server, PaneID: made.ActivePane, Mark: mark, Text: text})
	}
	if err != nil {
		return nil, nil, errors.Join(err, session.remove(ctx))
	}
	return session, cmd, nil
}

// ensureSession can try again where the outcome is unknown, since the name is unique and nothing runs yet.
func (c *call) ensureSession(ctx context.Context, server *live.Server, name string, flags []string) (made live.Session, err error) {
	tried := false
	err = acrossConnections(func() error {
		if tried {
			if made, err = server.FindSession(ctx, live.Target{SessionName: name}); !isAbsent(err) {
				return err
			}
		}
		tried = true
		made, err = c.newSession(ctx, server, name, flags...)
		return err
	})
	return made, err
}

// acrossConnections repeats work whose connection ended under it. That happens when runs go side by
// side, and one removes the session that another is attached to, or the server's last.
func acrossConnections(work func() error) (err error) {
	for range 4 {
		if err = work(); !errors.Is(err, controlmode.ErrClosed) && !serverLeft(err) {
			break
		}
	}
	return err
}

// serverLeft recognises a server that had no session when it was found, and exited before it was asked.
func serverLeft(err error) bool {
	refused, ok := errors.AsType[*controlmode.CommandError](err)
	return ok && (strings.HasPrefix(refused.Message, "no server running") || strings.HasPrefix(refused.Message, "server exited"))
}

func isAbsent(err error) bool {
	return errors.Is(err, live.ErrNotFound) || errors.Is(err, live.ErrNoServer)
}

// asCaller returns the flags and the start of an argv that give a new session the caller's
// directory and environment, and nothing of the tmux server's. Values go in the flags, which ps does not show.
func (c *call) asCaller(ctx context.Context, server *live.Server) (flags, launcher []string, err error) {
	if server.Host().Remote() {
		flags, err = spawnArgs{StartDirectory: "~", Environment: forAgents.Environment}.flags(ctx, server)
		return flags, nil, err
	}
	here := spawnArgs{Environment: map[string]string{}}
	if here.StartDirectory, err = c.Directory(ctx); err != nil {
		return nil, nil, fmt.Errorf("finding the current directory: %w", err)
	}
	for _, entry := range c.Config().Live.Caller.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" && !slices.Contains(terminalVariables, name) {
			here.Environment[name] = value
		}
	}
	maps.Copy(here.Environment, forAgents.Environment) // Nobody could answer a pager.
	if flags, err = here.flags(ctx, server); err != nil {
		return nil, nil, err
	}
	var global live.Environment
	err = acrossConnections(func() (err error) {
		global, err = server.Environment(ctx, "")
		return err
	})
	if err != nil && !errors.Is(err, live.ErrNoServer) {
		return nil, nil, err
	}
	launcher = []string{"/usr/bin/env", "-u", "SHELL"}
	for _, name := range slices.Sorted(maps.Keys(global.Variables)) {
		if _, ours := here.Environment[name]; !ours && !slices.Contains(terminalVariables, name) {
			launcher = append(launcher, "-u", name)
		}
	}
	// tmux sets these two whatever -e says.
	for _, name := range []string{"SHELL", "PATH"} {
		if value, ours := here.Environment[name]; ours {
			launcher = append(launcher, name+"="+value)
		}
	}
	return flags, launcher, nil
}

// remove kills the session, unless it has gone and its id may now be somebody else's.
func (s *scratchSession) remove(ctx context.Context) (err error) {
	// What counts is the look that follows a failure: a kill can take its own reply with it.
	for range 4 {
		_, lookErr := s.server.FindSession(ctx, live.Target{SessionID: s.id})
		if isAbsent(lookErr) || serverLeft(lookErr) || (lookErr == nil && s.server.Epoch() != s.epoch) {
			return nil
		}
		if err = lookErr; err != nil {
			break
		}
		if err = s.server.KillSession(ctx, s.id); err == nil {
			return nil
		}
	}
	return fmt.Errorf("session %s could not be removed, and ends when its command does: %w", s.name, err)
}
