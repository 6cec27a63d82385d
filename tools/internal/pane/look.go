package pane

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const inspectLimit = 5 * time.Second

type lookOptions struct {
	sync bool // also make sure that all output is in
	name bool // ask tmux for the program's name if the processes cannot be seen
}

// sample is the state after a look.
type sample struct {
	panestate.State
	processes host.State
	fresh     bool  // nothing that happened meanwhile has outdated the look
	unseen    error // why the processes could not be read
	behind    error // why tmux did not answer
}

// look reads the pane's processes and tells the machine.
func (p *Pane) look(ctx context.Context, options lookOptions) (s sample) {
	fact := panestate.Look{Began: time.Now()}
	status := p.stream.Status()
	inspect := func() {
		ctx, cancel := context.WithTimeout(ctx, inspectLimit)
		defer cancel()
		s.processes, s.unseen = p.Server().Host().Inspect(ctx, status.PID, status.TTY)
	}
	// Here the processes come first, so that what they printed before they slept is seen. Over ssh that would double the time.
	var inspected sync.WaitGroup
	if options.sync && p.remote() {
		inspected.Go(inspect)
	} else {
		inspect()
	}
	if options.sync {
		s.behind = p.Sync(ctx)
	}
	inspected.Wait()
	if options.name && s.behind == nil && errors.Is(s.unseen, host.ErrUnknown) && !p.Status().Dead {
		var pane tmux.Pane
		pane, s.behind = p.Server().Tmux.FindPane(ctx, tmux.Target{PaneID: p.ID()})
		s.processes.Leader = host.Process{PID: pane.PID, Name: pane.Command}
	}
	fact.Processes, fact.Unseen = s.processes, s.unseen != nil
	fact.Failed, fact.Synced = s.behind != nil, options.sync && s.behind == nil

	p.view(func(v stream.View) {
		if ctx.Err() == nil {
			s.processes = p.machine.OfCommand(s.processes, time.Now())
			fact.Processes = s.processes
			p.observeScreen(&v) // A resize changes it with no output.
			if fact.Rows = v.Text.Screen(); len(p.running) > 0 {
				fact.Recent = recent(v.Text, v.Text.Now().Pos, farFromEnd)
			}
			fact.Editor = editorOf(v, p.result.State)
			p.step(&v, time.Now(), fact)
		}
		s.State = p.result.State
	})
	s.fresh = !s.LookedAt.Before(fact.Began)
	return s
}

// editorOf describes the line editor that has asked for pastes, if one has.
func editorOf(v stream.View, s panestate.State) (e panestate.Editor) {
	const oneGo, longest = 20 * time.Millisecond, 4096
	if !v.Text.PasteMode() {
		return e
	}
	if s.PromptFrom > 0 {
		e.Lines, _ = v.Text.PastesSince(s.PromptFrom)
	}
	_, from := v.Text.PastesSince(0)
	now := v.Text.Now().Pos
	if e.Silent = from == now; now-from < longest && !v.Text.GapSince(from) {
		at := strings.Index(recent(v.Text, now, now-from), s.Screen.Before)
		e.AtOnce = at >= 0 && v.Text.TimeAt(now-1).Sub(v.Text.TimeAt(from+transcript.Pos(at))) < oneGo
	}
	return e
}

// settle looks until the pane is no longer between a command and its prompt, or a job and the next.
func (p *Pane) settle(ctx context.Context, options lookOptions, limit time.Duration) (s sample, err error) {
	_, err = p.poll(ctx, limit, func(bool) bool {
		s = p.look(ctx, options)
		passing := s.Kind == panestate.Starting && !s.hasJob() || s.Kind == panestate.Running && !s.Certain
		return s.behind != nil || s.Kind == panestate.Dead || s.fresh && !passing
	})
	return s, errors.Join(err, s.behind)
}

// hasJob reports that something else than a shell has the terminal.
func (s sample) hasJob() bool { return s.Foreground.PID != 0 && !s.Foreground.Shell }

// job is a process's command line, cut after its secrets have been withheld.
func (p *Pane) job(process panestate.Foreground) string {
	if len(process.Args) == 0 {
		return cmp.Or(process.Name, "a program")
	}
	line := p.stream.Secrets().Redact(strings.Join(process.Args, " "))
	if rest, ok := strings.CutPrefix(line, process.Args[0]); ok {
		line = path.Base(process.Args[0]) + rest
	}
	if short := cut.First(line, 60); short != line {
		line = short + "…"
	}
	return line
}

// Current is the state after a look, unless the last one still holds or the pane is remote. It never asks tmux.
func (p *Pane) Current() panestate.State {
	s := p.State()
	if p.remote() || s.Kind == panestate.Dead || s.Kind == panestate.Prompt && s.LookedAt.After(s.ActiveAt) {
		return s
	}
	if p.Server().Link.Visited() {
		return p.look(p.panes.ctx, lookOptions{}).State // Waiting for it to settle would attach.
	}
	looked, _ := p.settle(p.panes.ctx, lookOptions{}, panestate.Silence) // It fails only when the service closes.
	return looked.State
}

// busy says whether a pane is at work, given whether tmux calls its program a shell.
func (p *Pane) busy(isShell bool) bool {
	if s := p.State(); !isShell || s.Command != "" {
		return s.Kind != panestate.Dead
	}
	s := p.Current()
	return s.Certain && s.Kind != panestate.Prompt && s.Kind != panestate.Dead
}
