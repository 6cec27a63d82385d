package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/shells"
	"github.com/panewire/panewire/tools/internal/wait"
)

type processInput struct {
	Command string `json:"command" required:"true" private:"true"`
	Name    string `json:"name" doc:"of the job and its window"`
	patternArgs
	Timeout     float64 `json:"timeout" default:"30" min:"0"`
	UntilExit   bool    `json:"until_exit" doc:"wait for its end, as for a build"`
	MaxLines    int     `json:"max_lines" min:"1"`
	SessionName string  `json:"session_name" doc:"created if missing"`
	Description string  `json:"description" private:"true" hidden:"true"`
	spawnArgs
	serverArgs

	detached bool // the call does not wait for its start
}

func startProcess(ctx context.Context, c *call, in processInput) (reply, error) {
	limit := c.Config().Limit(in.Timeout)
	expect, err := in.expect(c.Started().Add(limit), 0, false)
	if err != nil {
		return reply{}, err
	}
	if strings.TrimSpace(in.Command) == "" {
		return reply{}, errors.New("command is empty; for a plain shell use create_window")
	}
	c.Waiting(limit, in.Patterns)
	cmd, err := c.spawnProcess(ctx, in)
	if err != nil {
		return reply{}, err
	}
	c.Release()
	var namesake string
	if in.Name != "" {
		namesake = c.namesake(cmd)
	}
	ready, err := wait.ForProcess(ctx, c.Panes(), cmd, expect, len(in.Stop) > 0, in.UntilExit)
	c.Notices().Watch(cmd, ready.Outcome, expect.Set)
	ready.Note = phrase.Sentences(ready.Note, in.literalNote(ready.TextResult), c.shortened(ready.Outcome, in.Timeout),
		namesake, c.Panes().Commands.Trouble(c.Panes().ID))
	out := c.reply(ready, limit)
	if in.UntilExit {
		out.Hint = hintFor(ready.Outcome, "wait_for_command")
	}
	return out, err
}

// namesake tells of an earlier job that still runs, and that its name no longer reaches.
func (c *call) namesake(job *commands.Command) string {
	earlier := c.Panes().Commands.List(func(other *commands.Command) bool {
		return other.Name == job.Name && other.Project == job.Project &&
			other.Running() && other.Began.Before(job.Began)
	})
	if len(earlier) == 0 {
		return ""
	}
	return "An earlier job of this name still runs, as command_id " + earlier[0].ID + "."
}

// spawnProcess starts a job in a new window.
func (c *call) spawnProcess(ctx context.Context, in processInput) (*commands.Command, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return nil, err
	}
	in.Name = cmp.Or(in.Name, processName(in.Command))
	window := in.Name
	if c.Config().OwnPane {
		location, err := c.Shells().LocateJob(ctx, c, c.ownServer(ctx, server, in.serverArgs), in.StartDirectory)
		if err != nil {
			return nil, err
		}
		if in.StartDirectory, window = location.Dir, path.Join(location.Project, window); location.FarHost != "" {
			c.note = "It runs on " + pane.Where(server, "") + ", and not inside your shell on " +
				pane.Where(server, location.FarHost) + "."
		}
	}
	return c.startJob(ctx, server, in, func(ctx context.Context, job shells.Program, flags []string) (string, error) {
		session, err := c.sessionForProcess(ctx, server, in.SessionName)
		if err != nil {
			return "", err
		}
		opened, err := c.openWindow(ctx, server, session.ID, job,
			slices.Concat(flags, nameFlag("-n", window), []string{"-d"}))
		return opened.ActivePane, err
	})
}

// startJob has open make a pane for the job's wrapper, and then lets the job begin.
func (c *call) startJob(
	ctx context.Context, server *live.Server, in processInput,
	open func(ctx context.Context, job shells.Program, flags []string) (paneID string, err error),
) (cmd *commands.Command, err error) {
	flags, err := in.flags(ctx, server)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // A window that is left half started would wait for its signal for ever.
	process := pane.Process{Server: server, Mark: commands.NewMark(), Text: in.Command, Name: in.Name}
	job := program(flags)
	job.Job = &shells.Job{Command: in.Command, Mark: process.Mark}
	process.PaneID, err = open(ctx, job, flags)
	if err != nil {
		return nil, err
	}
	process.MaxLines, process.StatusFile = in.MaxLines, job.Job.StatusFile
	process.Credentials = job.Job.Credentials
	process.Description, process.Detached = in.Description, in.detached
	process.Environment, _ = in.environmentFlags() // flags has checked them
	if cmd, err = c.Panes().StartProcess(ctx, process); err != nil {
		return nil, fmt.Errorf("pane %s was opened, but the process was not seen to start (close_pane removes it): %w",
			process.PaneID, err)
	}
	c.Shells().ShareSecrets(c.Panes().Of(cmd.Stream))
	return cmd, nil
}

// ownServer is that of the client's own shells, for a job that was given a session elsewhere.
func (c *call) ownServer(ctx context.Context, jobs *live.Server, args serverArgs) *live.Server {
	if args.SocketName != "" {
		return jobs
	}
	return cmp.Or(c.Panes().Pool.Beside(ctx, args.Host), jobs)
}

func processName(command string) string {
	if program, ok := shell.Program(command); ok {
		return path.Base(program)
	}
	return "process"
}

// sessionForProcess finds or makes the session. A new one keeps its shell window:
// tmux can crash when the last windows of a session end together.
func (c *call) sessionForProcess(ctx context.Context, server *live.Server, name string) (tmux.Session, error) {
	if name == "" && c.Config().OwnPane {
		return server.Tmux.FindSession(ctx, tmux.Target{})
	}
	var failure error
	// Another client may make it in between, so a failure to do so is followed by one more lookup.
	for range 2 {
		sessions, err := server.Tmux.Sessions(ctx)
		if err != nil {
			return tmux.Session{}, err
		}
		asStored := strings.NewReplacer(".", "_", ":", "_").Replace(name)
		at := slices.IndexFunc(sessions, func(s tmux.Session) bool {
			return name == "" || s.Name == name || s.Name == asStored
		})
		if at >= 0 {
			return sessions[at], nil
		}
		if failure != nil {
			break
		}
		var made tmux.Session
		if made, failure = c.newSession(ctx, server, name, program(nil)); failure == nil {
			return made, nil
		}
	}
	return tmux.Session{}, failure
}
