package pane

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// stopGrace is the time between two steps when a person stops what an agent runs.
const stopGrace = 2 * time.Second

// OfAgents lists the commands that run and are not a person's, oldest first.
func (ps *Panes) OfAgents(ctx context.Context) []*commands.Command {
	history, _ := ps.History(ctx, nil) // It can fail only for one pane.
	slices.Reverse(history.Commands)
	return slices.DeleteFunc(history.Commands, func(cmd *commands.Command) bool {
		return cmd.ByPerson || cmd.End() != nil
	})
}

// ProjectOf is a command's project or, for one that was typed as text, that of the client that made its pane.
func (ps *Panes) ProjectOf(cmd *commands.Command) string {
	p := ps.Of(cmd.Stream)
	if m := ps.makerOf(p.Server(), p.ID()); m != nil {
		return cmp.Or(cmd.Project, m.dir)
	}
	return cmd.Project
}

// Processes lists those of a command that runs in the pane, as far as they can be seen.
func (p *Pane) Processes(ctx context.Context, cmd *commands.Command) []host.Process {
	s, machine := p.sample(ctx, sampleOptions{}), p.Server().Host()
	if cmd.Hosted { // Its shell's other children are not its own.
		return slices.DeleteFunc(slices.Clone(s.Processes.Group), func(each host.Process) bool {
			return each.PID == s.Hosted.PID
		})
	}
	job, _ := machine.Job(ctx, s.Processes)
	alive, _ := machine.Alive(ctx, job)
	return alive
}

// StopForPerson ends an agent's command with its children, also under a pause. It goes on where interrupt would
// leave the next step to the agent: with a REPL back at its prompt, or a line that has come to its next program.
func (a *Agent) StopForPerson(ctx context.Context, cmd *commands.Command) error {
	const mostSteps = 5
	ctx, p := tmux.DespitePause(ctx), a.Of(cmd.Stream)
	note := ""
	defer p.View(func(stream.View) { p.stopping = nil })
	for range mostSteps {
		if err := p.Sync(ctx); err != nil {
			return err
		}
		runs, persons := false, false
		p.View(func(stream.View) {
			runs = slices.Contains(p.running, cmd)
			persons = runs && slices.ContainsFunc(p.running[slices.Index(p.running, cmd):],
				func(inner *commands.Command) bool { return inner.ByPerson })
			if runs && !persons {
				p.stopping = cmd
			}
		})
		if persons {
			return errors.New("a person's command runs inside it")
		} else if !runs {
			return nil
		}
		r, err := a.Stop(ctx, p, Stop{Grace: stopGrace})
		note = r.Note
		// A relay or a shell takes Ctrl-C as a key. Where it is the agent's own command, a signal ends nothing else.
		ours := (cmd.Process || cmd.Hosted) && cmd.Host == "" && cmd.End() == nil
		if err == nil && ours && r.Outcome != panestate.Stopped {
			p.tell(panestate.Signal{})
			err, r.Outcome = Terminate(ctx, p.Server().Host(), p.Processes(ctx, cmd)), panestate.Stopped
		}
		if err == nil {
			_, err = p.poll(ctx, stopGrace, func(bool) bool { return cmd.End() != nil })
		}
		if cmd.End() != nil && r.Outcome != panestate.StillRunning {
			return nil
		} else if err != nil {
			return err
		} else if r.Outcome != panestate.Stopped {
			break
		}
	}
	return errors.New(cmp.Or(note, "it still runs"))
}

// Terminate ends processes and their children with SIGTERM, and then SIGKILL.
func Terminate(ctx context.Context, machine *host.Host, processes []host.Process) error {
	job, err := machine.Job(ctx, host.State{Group: processes})
	if err != nil {
		return err
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err := machine.Signal(ctx, job, signal); err != nil {
			return err
		}
		if alive, err := awaitEnd(ctx, machine, job, stopGrace, nil); err != nil || len(alive) == 0 {
			return err
		}
	}
	return errors.New("it survived SIGKILL: it may be stuck in the kernel, or belong to another user")
}
