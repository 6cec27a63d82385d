package tools

import (
	"slices"
	"sync"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
)

// shellPane is what all clients know of the shell in one pane.
type shellPane struct {
	turn    chan struct{} // held from looking for the prompt until the command is typed
	prompt  string        // an unusual prompt, learnt by asking for a fresh one; guarded by turn
	last    *command      // guarded by turn
	running []*command    // guarded by turn
}

// shellPanes is the Service's table of them.
type shellPanes struct {
	mu    sync.Mutex
	panes byStream[shellPane]
}

func (p *shellPanes) of(stream *live.Stream) *shellPane {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.panes == nil {
		p.panes = byStream[shellPane]{}
	}
	pane := p.panes.of(stream)
	if pane.turn == nil {
		pane.turn = make(chan struct{}, 1)
	}
	return pane
}

// commandIn returns the unfinished command that was typed into a process.
func (p *shellPane) commandIn(process host.Process) *command {
	p.running = slices.DeleteFunc(p.running, (*command).finished)
	if at := slices.IndexFunc(p.running, func(cmd *command) bool { return sameProcess(cmd.shell.process, process) }); at >= 0 {
		return p.running[at]
	}
	return nil
}

func sameProcess(a, b host.Process) bool { return a.PID == b.PID && a.Started == b.Started }
