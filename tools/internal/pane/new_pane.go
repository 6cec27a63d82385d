package pane

import (
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// startLimit bounds the wait for a new pane's process to become its program.
	startLimit = 5 * time.Second
	// startGrace is how long a process gets to do so when it cannot be seen at work.
	startGrace = 50 * time.Millisecond
	// startCPU is more than a shell uses on its way to a program.
	startCPU = 100 * time.Millisecond
)

// AwaitProgram describes a pane once its program has started. Until then its process is a copy
// of tmux, in tmux's directory. The pane exists whatever happens here, so nothing is an error.
func AwaitProgram(ctx context.Context, server *live.Server, pane tmux.Pane, command string) (_ tmux.Pane, note string) {
	program, _ := shell.Program(command)
	began := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, startGrace) {
		// In this order, so that what tmux tells is no older than what was seen.
		settled, seen := hasStarted(ctx, server, pane, path.Base(program), time.Since(began) >= startGrace)
		now, err := server.Tmux.FindPane(ctx, tmux.Target{PaneID: pane.ID})
		switch {
		case errors.Is(err, fault.ErrNotFound):
			pane.Dead, pane.Command, pane.Path = true, "", ""
			return pane, "the process ended at once and its pane has closed; start_process keeps such output and status"
		case err != nil:
			return pane, "the process was started, but is not described: " + err.Error()
		case now.Dead:
			return now, "the process ended at once; capture_pane shows what it left"
		// tmux cannot tell the directory of a process that has no terminal yet, or has just ended.
		case settled && (seen || now.Path != ""), time.Since(began) > startLimit:
			return now, ""
		}
		pane = now
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// hasStarted reports that a pane's process is neither tmux still, nor a shell on its way to the program.
func hasStarted(
	ctx context.Context, server *live.Server, pane tmux.Pane, program string, graceOver bool,
) (started, seen bool) {
	isTmux := func(name string) bool { return strings.HasPrefix(name, "tmux") && program != "tmux" }
	state, err := server.Host().InspectAtOnce(ctx, pane.PID, pane.TTY)
	if err != nil {
		return graceOver && pane.Path != "" && !isTmux(pane.Command), false
	}
	root := state.Root
	if shell.IsLauncher(root.Args) {
		return false, true
	}
	if _, isShell, interactive := shell.Detect(root.Name, root.Args); isShell && !interactive {
		return graceOver && !root.Running || root.CPU >= startCPU, true
	}
	// A process has no arguments in the middle of exec.
	return !isTmux(root.Name) && (len(root.Args) > 0 || graceOver && !root.Running), true
}
