package shells

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/shell"
)

// WithoutHistory keeps bash, zsh and fish from writing a history file.
var WithoutHistory = shell.Variables{"HISTFILE": "", "fish_history": "", "fish_private_mode": "1"}

// WithoutPagers names each program's own variable, which wins over PAGER and over its configuration.
var WithoutPagers = shell.Variables{
	"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat",
	"PSQL_PAGER": "cat", "BAT_PAGER": "cat", "AWS_PAGER": "",
}

// forAgents is what the agents' shells and jobs get, whatever the client or an rc file says.
func forAgents() shell.Variables {
	variables := maps.Clone(WithoutPagers)
	maps.Copy(variables, WithoutHistory)
	return variables
}

// Program is what a new pane runs. The zero value is the shell that tmux would start.
type Program struct {
	Line      string          // a command line for tmux's default-shell
	Job       *Job            // or a command in start_process's wrapper
	Variables shell.Variables // the call's own, which win over all others

	own bool // an own shell
}

// Job is a command whose wrapper waits to be let go.
type Job struct {
	Command, Mark string
	// Environ, if not nil, is all its variables: no rc file is read, and no context applies.
	Environ     []string
	Input       *Input              // nil if it reads its terminal
	StatusFile  string              // Launch makes it, and whoever records the job's end removes it
	Credentials secret.Fingerprints // of its variables, salted with Mark; Launch fills them in
}

// Launched is a program whose private files have been written.
type Launched struct {
	shell.Launch
	machine *host.Host
}

// Args is the end of tmux's command line.
func (l Launched) Args() []string { return append([]string{"--"}, l.Command()...) }

// Failed removes the files if err says that the pane was not made, and returns err.
func (l Launched) Failed(ctx context.Context, err error) error {
	if err != nil && l.Files != "" && !errors.Is(err, fault.ErrOutcomeUnknown) {
		files := []string{
			shell.EnvironmentFile, shell.HandoverFile, shell.BaseFile, shell.DefinitionsFile,
			shell.StatusFile,
		}
		for _, file := range files {
			l.machine.Remove(context.WithoutCancel(ctx), l.Files+file)
		}
	}
	return err
}

// Launch prepares a program for a new pane of the session that holds target, or of a new session if that is empty.
// The error is [live.ErrNoServer] if it needs tmux's configuration, which has yet to be read.
func (c *Owner) Launch(ctx context.Context, server *live.Server, target string, p Program) (l Launched, err error) {
	l.machine = server.Host()
	if l.Hooks, err = c.service.install(ctx, l.machine); err != nil {
		return l, err
	}
	l.Files = path.Join(path.Dir(l.Hooks), strings.ToLower(rand.Text()[:12]))
	if p.Job != nil && p.Job.Environ != nil {
		l.Kind, p.Job.StatusFile = shell.LaunchJob, l.Files+shell.StatusFile
		if err = c.launchExact(ctx, server, &l, *p.Job); err == nil {
			err = l.machine.WritePrivate(ctx, p.Job.StatusFile, nil)
		}
		return l, l.Failed(ctx, err)
	}
	agent := p.own || p.Job != nil && c.from.Own
	usual, err := c.usualShell(ctx, server, target, agent)
	if err != nil {
		return l, err
	}
	switch l.Kind, l.Argv = shell.LaunchProgram, usual.argv; {
	case p.Job != nil:
		l.Kind, p.Job.StatusFile = shell.LaunchJob, l.Files+shell.StatusFile
		if l.Argv, err = c.jobArgv(ctx, l, usual, *p.Job); err == nil {
			err = l.machine.WritePrivate(ctx, p.Job.StatusFile, nil)
		}
	case p.Line != "":
		l.Argv = []string{usual.program, "-c", p.Line}
	case usual.forModels:
		l.Kind = shell.LaunchAgent
	case usual.drivable:
		l.Kind = shell.LaunchShell
	}
	if err == nil {
		err = c.writeEnvironment(ctx, server, target, l, p, usual)
	}
	return l, l.Failed(ctx, err)
}

// Relaunch writes again the environment of a pane that is about to be respawned with the command that panewire gave it.
func (c *Owner) Relaunch(
	ctx context.Context, server *live.Server, paneID string, launch shell.Launch, variables shell.Variables,
) (Launched, error) {
	l, p := Launched{launch, server.Host()}, Program{Variables: variables}
	hooks, err := c.service.install(ctx, l.machine)
	if l.Hooks = hooks; launch.Kind == shell.LaunchJob {
		p.Job = &Job{}
	}
	var usual usualShell
	if err == nil {
		usual, err = c.usualShell(ctx, server, paneID, p.Job != nil && c.from.Own)
	}
	if err == nil {
		usual.forModels = usual.forModels || launch.Kind == shell.LaunchAgent
		err = c.writeEnvironment(ctx, server, paneID, l, p, usual)
	}
	return l, err
}

func (c *Owner) jobArgv(ctx context.Context, l Launched, usual usualShell, job Job) (argv []string, err error) {
	if len(job.Command) > shell.LongestArgument {
		dialect, _, _ := shell.Detect(usual.program, nil)
		err = l.machine.WritePrivate(ctx, l.Files+shell.HandoverFile, []byte(job.Command))
		job.Command = shell.FromFile(dialect, l.Files+shell.HandoverFile)
	}
	if !usual.drivable {
		usual.argv = nil
	}
	return shell.ProcessArgv(job.Command, job.Mark, c.panes.NextProcess(), usual.argv), err
}

func (c *Owner) writeEnvironment(
	ctx context.Context, server *live.Server, target string, l Launched, p Program, usual usualShell,
) error {
	env := shell.Environment{Base: shell.Variables{}, Final: shell.Changes{}}
	c.mu.Lock()
	maps.Copy(env.Base, host.Own(l.machine, c.variables()))
	if p.Job != nil && c.from.Own {
		env.Final = c.contextOn(l.machine).missingFrom(nil)
	}
	c.mu.Unlock()
	if text := env.Final.Definitions(); text != nil {
		if err := l.machine.WritePrivate(ctx, l.Files+shell.DefinitionsFile, text); err != nil {
			return err
		}
	}
	if p.own && c.named && usual.forModels {
		base := []byte(strings.Join(env.Base.Entries(), "\x00"))
		if err := l.machine.WritePrivate(ctx, l.Files+shell.BaseFile, base); err != nil {
			return err
		}
	}
	if p.own || usual.forModels {
		maps.Copy(env.Base, forAgents())
		env.Agent, env.Held, env.Tmux, env.JobShell = usual.forModels, p.own && usual.forModels,
			c.service.tmuxOn(l.machine), usual.program
	} else if target != "" {
		// What was set for the session is meant for all its panes.
		session, err := server.Tmux.Environment(ctx, target)
		if err != nil {
			return err
		}
		for name, value := range session.Variables {
			if shell.Portable(name) {
				delete(env.Base, name)
				env.Final[name] = &value
			}
		}
	}
	maps.Copy(env.Final, p.Variables.Since(nil))
	if job := p.Job; job != nil {
		all := maps.Clone(env.Base)
		all.Apply(env.Final)
		entries := append(all.Entries(), shell.Assignments(job.Command)...)
		job.Credentials = c.panes.Pool.Vault.Fingerprints(job.Mark, entries)
	}
	return l.machine.WritePrivate(ctx, l.Files+shell.EnvironmentFile, env.Script())
}

// usualShell is what a pane starts if it is given no command.
type usualShell struct {
	program   string // that runs a command line
	argv      []string
	drivable  bool
	forModels bool // it was chosen for an agent, and is zsh or a bash that takes handovers
}

func (c *Owner) usualShell(
	ctx context.Context, server *live.Server, target string, agent bool,
) (usual usualShell, err error) {
	// The agents' server has none of the person's configuration.
	values := [2]string{host.Own(server.Host(), cmp.Or(c.from.Shell, "bash")), ""}
	if !agent || !server.IsAgents() || values[0] == "" {
		for i, name := range []string{"default-shell", "default-command"} {
			option, err := server.Tmux.Option(ctx, tmux.OptionTable{Scope: tmux.ScopeSession, ID: target},
				name, target != "")
			if err != nil {
				return usual, err
			}
			values[i] = option.Value
		}
	}
	usual.program = values[0]
	if usual.argv, usual.drivable = shell.DefaultArgv(values[0], values[1]); !agent {
		return usual, nil
	}
	chosen, err := c.shellForModels(ctx, server.Host(), usual.argv[0])
	if len(chosen) < 2 {
		return usual, err
	}
	flags := []string{"-l"}
	if chosen[0] == usual.argv[0] && usual.drivable {
		flags = usual.argv[1:]
	}
	return usualShell{chosen[1], slices.Concat(chosen[1:2], flags), true, true}, nil
}

// shellForModels returns the name and the path of the person's shell if models write for it,
// or else of one that they do.
func (c *Owner) shellForModels(ctx context.Context, machine *host.Host, persons string) ([]string, error) {
	key := machine.Name() + "\x00" + persons
	c.mu.Lock()
	chosen, known := c.chosen[key]
	c.mu.Unlock()
	if known {
		return chosen, nil
	}
	out, err := machine.Run(ctx, nil,
		slices.Concat([]string{"/bin/sh", "-c", shell.ChooseScript, "sh", persons}, shell.ForModels)...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.chosen[key] = strings.Split(strings.TrimSuffix(out.Stdout, "\n"), "\n")
	return c.chosen[key], nil
}

// install returns the directory of the hooks, and puts them there if they are not,
// as after a logout that has emptied it.
func (s *Service) install(ctx context.Context, machine *host.Host) (string, error) {
	s.mu.Lock()
	dir := s.hooks[machine]
	s.mu.Unlock()
	if dir != "" {
		if _, err := machine.ReadPrivate(ctx, dir+"/launch"); err == nil {
			return dir, nil
		}
	}
	out, err := machine.Run(ctx, []byte(shell.InstallScript()), "/bin/sh")
	if dir = strings.TrimSpace(out.Stdout); err != nil {
		return "", err
	} else if out.Status != 0 || !path.IsAbs(dir) {
		return "", fmt.Errorf("nothing was started, since a pane needs a few private files: %s",
			strings.TrimSpace(out.Stderr))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks[machine] = dir
	return dir, nil
}

// tmuxOn names the tmux program for a process whose PATH is not ours.
func (s *Service) tmuxOn(machine *host.Host) string {
	if found, err := exec.LookPath(s.tmux); err == nil {
		return cmp.Or(host.Own(machine, found), s.tmux)
	}
	return s.tmux
}
