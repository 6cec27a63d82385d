package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/shells"
)

// terminalVariables describe the terminal, so a pane has its own.
var terminalVariables = []string{
	"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "COLUMNS", "LINES",
}

// scratchSession is a session of one pane, made for one command.
type scratchSession struct {
	server   *live.Server
	id, name string
	epoch    string
}

// startInScratchSession runs text in start_process's wrapper, which ends the session by itself should we be killed.
func (c *call) startInScratchSession(
	ctx context.Context, args serverArgs, text string,
) (*scratchSession, *commands.Command, error) {
	server, err := c.server(ctx, args)
	if err != nil {
		return nil, nil, err
	}
	flags, run, err := c.asCaller(ctx, server)
	if err != nil {
		return nil, nil, err
	}
	mark := commands.NewID()
	// Wide, since a progress bar that wraps can no longer rewrite its row.
	run.Argv = append(run.Argv, shell.PatientProcessArgv(text, mark)...)
	made, err := c.ensureSession(ctx, server, "panewire-run-"+mark, run, append(flags, "-x", "200", "-y", "50"))
	if made.ID == "" {
		return nil, nil, err
	}
	session := &scratchSession{server: server, id: made.ID, name: made.Name, epoch: server.Link.Epoch()}
	if err == nil {
		err = acrossConnections(func() error {
			_, err := server.Link.Change(ctx,
				controlmode.Cmd("set-option", "-p", "-t", made.ActivePane, "remain-on-exit", "off"))
			return err
		})
	}
	var cmd *commands.Command
	if err == nil {
		cmd, err = c.Panes().StartProcess(ctx, pane.Process{
			Server: server, PaneID: made.ActivePane, Mark: mark, Text: text,
		})
	}
	if err != nil {
		return nil, nil, errors.Join(err, session.remove(ctx))
	}
	return session, cmd, nil
}

// ensureSession can try again where the outcome is unknown, since the name is unique and nothing runs yet.
func (c *call) ensureSession(
	ctx context.Context, server *live.Server, name string, run shells.Program, flags []string,
) (made tmux.Session, err error) {
	tried := false
	err = acrossConnections(func() error {
		if tried {
			if made, err = server.Tmux.FindSession(ctx, tmux.Target{SessionName: name}); !isAbsent(err) {
				return err
			}
		}
		tried = true
		made, err = c.newSession(ctx, server, name, run, flags...)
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
	return ok && (strings.HasPrefix(refused.Message, "no server running") ||
		strings.HasPrefix(refused.Message, "server exited"))
}

func isAbsent(err error) bool {
	return errors.Is(err, fault.ErrNotFound) || errors.Is(err, fault.ErrNoServer)
}

// asCaller returns the flags and the start of a program that give a new session the caller's
// directory and environment, and nothing of the tmux server's.
func (c *call) asCaller(ctx context.Context, server *live.Server) (flags []string, run shells.Program, err error) {
	here := spawnArgs{StartDirectory: "~"}
	// Nobody could answer a pager.
	run = shells.Program{Argv: []string{"/usr/bin/env"}, Variables: maps.Clone(shells.WithoutPagers)}
	if server.Host().Remote() {
		flags, err = here.flags(ctx, server)
		return flags, run, err
	}
	if here.StartDirectory, err = c.Directory(ctx); err != nil {
		return nil, run, fmt.Errorf("finding the current directory: %w", err)
	}
	caller := c.Config().Live.Caller
	run.Variables = shell.VariablesOf(append(caller.Environ(), run.Variables.Entries()...))
	if run.Variables["SHELL"] = caller.Getenv("SHELL"); run.Variables["SHELL"] == "" {
		run.Variables["SHELL"] = "/bin/sh"
	}
	var global parse.Environment
	err = acrossConnections(func() (err error) {
		global, err = server.Tmux.Environment(ctx, "")
		return err
	})
	if err != nil && !errors.Is(err, fault.ErrNoServer) {
		return nil, run, err
	}
	for _, name := range slices.Sorted(maps.Keys(global.Variables)) {
		if _, ours := run.Variables[name]; !ours && !slices.Contains(terminalVariables, name) {
			run.Argv = append(run.Argv, "-u", name)
		}
	}
	flags, err = here.flags(ctx, server)
	return flags, run, err
}

// remove kills the session, unless it has gone and its id may now be somebody else's.
func (s *scratchSession) remove(ctx context.Context) (err error) {
	// What counts is the lookup that follows a failure: a kill can take its own reply with it.
	for range 4 {
		_, findErr := s.server.Tmux.FindSession(ctx, tmux.Target{SessionID: s.id})
		if isAbsent(findErr) || serverLeft(findErr) || (findErr == nil && s.server.Link.Epoch() != s.epoch) {
			return nil
		}
		if err = findErr; err != nil {
			break
		}
		if err = s.server.Tmux.KillSession(ctx, s.id); err == nil {
			return nil
		}
	}
	return fmt.Errorf("session %s could not be removed, and ends when its command does: %w", s.name, err)
}
