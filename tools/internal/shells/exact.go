package shells

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/shell"
)

// launchExact prepares a job that has its own variables and none of the tmux server's, unless that is remote.
func (c *Owner) launchExact(ctx context.Context, server *live.Server, l *Launched, job Job) (err error) {
	usual := usualShell{program: cmp.Or(c.from.Shell, "/bin/sh")}
	callers := shell.VariablesOf(job.Environ)
	callers["SHELL"] = usual.program // VariablesOf leaves it out.
	variables, theirs := shell.Variables{}, shell.Variables{}
	if maps.Copy(variables, host.Own(l.machine, callers)); len(variables) > 0 { // With none, it keeps the server's.
		global, err := server.Tmux.Environment(ctx, "")
		if err != nil && !errors.Is(err, fault.ErrNoServer) {
			return err
		}
		theirs = shell.VariablesOf(shell.Variables(global.Variables).Entries())
	}
	maps.Copy(variables, WithoutPagers) // Nobody could answer a pager.
	changes := variables.Since(theirs)
	maps.Copy(changes, variables.Since(nil)) // The session's own table may have other values.
	if l.Argv, err = c.jobArgv(ctx, *l, usual, job); err == nil && job.Input != nil {
		err = job.Input.start(ctx, l.machine, l.Files+shell.InputFile)
	}
	if err != nil {
		return err
	}
	script := append(shell.Environment{Final: changes}.Script(), shell.Follower(host.Own(l.machine, os.Getpid()))...)
	return l.machine.WritePrivate(ctx, l.Files+shell.EnvironmentFile, script)
}

// Input copies a file to a job's standard input, through a FIFO on the job's machine.
type Input struct {
	From *os.File

	machine *host.Host
	fifo    string
	copier  *exec.Cmd
}

// start may be called again if the job did not start, since nothing is read before the job opens the FIFO.
func (in *Input) start(ctx context.Context, machine *host.Host, fifo string) error {
	_ = in.Close(ctx)
	if out, err := machine.Run(ctx, nil, "mkfifo", "-m", "600", fifo); err != nil || out.Status != 0 {
		return fmt.Errorf("nothing was started, since standard input needs a FIFO: %w",
			cmp.Or(err, errors.New(strings.TrimSpace(out.Stderr))))
	}
	// A process of its own, so that a job which outlives us does not take a part of its input for the whole.
	in.machine, in.fifo = machine, fifo
	in.copier = machine.Command(nil, "/bin/sh", "-c", `exec cat >"$0"`, fifo)
	in.copier.Stdin = in.From
	return in.copier.Start()
}

// Close ends the copying. The error says that it had failed.
func (in *Input) Close(ctx context.Context) error {
	if in == nil || in.copier == nil || in.copier.Process == nil {
		return nil
	}
	_ = in.copier.Process.Kill() // It may have ended.
	err := in.copier.Wait()
	in.machine.Remove(ctx, in.fifo)
	// cat fails with 1. A signal means that the job, or we, wanted no more.
	if status := in.copier.ProcessState.ExitCode(); status == 1 {
		return fmt.Errorf("the command may have got only a part of its standard input: %w", err)
	}
	return nil
}
