package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/shells"
)

// scratchSession is a session of one pane, made for one job. The job's wrapper ends it should we be killed.
type scratchSession struct {
	input *shells.Input // nil if the job reads its terminal

	server          *live.Server
	id, name, epoch string // the id is empty until it is open
}

// start runs a job with no name in it.
func (s *scratchSession) start(ctx context.Context, c *call, text string, args serverArgs) (*commands.Command, error) {
	server, err := c.server(ctx, args)
	if err != nil {
		return nil, err
	}
	open := func(ctx context.Context, job shells.Program, _ []string) (string, error) {
		return s.open(ctx, c, server, job)
	}
	return c.startJob(ctx, server, processInput{Command: text}, open)
}

// open starts the job's wrapper, with the caller's environment as it is.
func (s *scratchSession) open(
	ctx context.Context, c *call, server *live.Server, job shells.Program,
) (paneID string, err error) {
	if _, err := c.Directory(ctx); err != nil {
		return "", fmt.Errorf("finding the current directory: %w", err)
	}
	job.Job.Environ, job.Job.Input = append([]string{}, c.Config().Live.Caller.Environ()...), s.input
	// Wide, since a progress bar that wraps can no longer rewrite its row.
	made, err := c.ensureSession(ctx, server, "panewire-run-"+commands.NewID(), job, []string{"-x", "200", "-y", "50"})
	if s.server, s.id, s.name, s.epoch = server, made.ID, made.Name, server.Link.Epoch(); err != nil {
		return "", err
	}
	return made.ActivePane, acrossConnections(func() error {
		_, err := server.Link.Change(ctx,
			controlmode.Cmd("set-option", "-p", "-t", made.ActivePane, "remain-on-exit", "off"))
		return err
	})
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

// remove kills the session, unless it has gone and its id may now be somebody else's.
func (s *scratchSession) remove(ctx context.Context) (err error) {
	if s.id == "" {
		return nil
	}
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
