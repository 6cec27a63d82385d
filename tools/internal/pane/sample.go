package pane

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const inspectLimit = 5 * time.Second

type sampleOptions struct {
	sync bool // also make sure that all output is in
	name bool // ask tmux for the program's name if the processes cannot be seen
	// atOnce does without a sample that would cost a round trip. The state is then the last known.
	atOnce bool
}

// sample reads the pane's processes and tells the machine.
func (p *Pane) sample(ctx context.Context, options sampleOptions) (s panestate.Sampled) {
	fact := panestate.Sample{Began: time.Now()}
	status := p.stream.Status()
	machine := p.Server().Host()
	limited, cancel := context.WithTimeout(ctx, inspectLimit)
	defer cancel()
	sync := func() {
		if options.sync {
			s.SyncErr = p.Sync(ctx)
		}
	}
	s.Lag = machine.Sampling.Lag
	if options.atOnce {
		if s.Processes, s.Unseen = machine.InspectAtOnce(limited, status.PID, status.TTY); s.Skipped() {
			s.State = p.State()
			return s
		}
		sync()
	} else {
		s.Processes, s.Unseen = machine.InspectAndSync(limited, status.PID, status.TTY, sync)
	}
	if options.name && s.SyncErr == nil && errors.Is(s.Unseen, host.ErrUnknown) && !p.Status().Dead {
		var pane tmux.Pane
		pane, s.SyncErr = p.Server().Tmux.FindPane(ctx, tmux.Target{PaneID: p.ID()})
		s.Processes.Leader = host.Process{PID: pane.PID, Name: pane.Command}
	}
	fact.Processes, fact.Unseen = s.Processes, s.Unseen != nil
	fact.Failed, fact.Synced = s.SyncErr != nil, options.sync && s.SyncErr == nil

	p.View(func(v stream.View) {
		if ctx.Err() == nil {
			s.Processes = p.machine.OfCommand(s.Processes, time.Now())
			fact.Processes = s.Processes
			p.observeScreen(&v) // A resize changes it with no output.
			if fact.Rows = v.Text.Screen(); len(p.running) > 0 {
				fact.Recent = recent(v.Text, v.Text.Now().Pos, farFromEnd)
			}
			fact.Editor = editorOf(v, p.result.State)
			p.step(&v, time.Now(), fact)
		}
		s.State = p.result.State
	})
	s.Now, s.Fresh = time.Now(), !s.SampledAt.Before(fact.Began)
	if s.Fresh && s.Starved {
		extendTimeout(ctx)
	}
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

// sampleUntil returns the first sample that is as wanted, or at the limit the last.
func (p *Pane) sampleUntil(
	ctx context.Context, options sampleOptions, limit time.Duration, wanted func(panestate.Sampled) bool,
) (s panestate.Sampled, err error) {
	_, err = p.poll(ctx, limit, func(bool) bool {
		s = p.sample(ctx, options)
		return s.SyncErr != nil || wanted(s)
	})
	return s, errors.Join(err, s.SyncErr)
}

// settle brings the pane up to date, and waits while it is between a command and its prompt, or a job and the next.
func (p *Pane) settle(ctx context.Context, limit time.Duration) (panestate.Sampled, error) {
	return p.sampleUntil(ctx, sampleOptions{sync: true}, limit, panestate.Sampled.IsSettled)
}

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

// Current is the state after a sample, unless the last one still holds or a new one is costly. It never asks tmux.
func (p *Pane) Current() panestate.State {
	s := p.State()
	if s.Kind == panestate.Dead || s.Kind == panestate.Prompt && s.SampledAt.After(s.ActiveAt) {
		return s
	}
	now := p.sample(p.panes.ctx, sampleOptions{atOnce: true})
	// On a server that is only visited, waiting for it to settle would attach.
	if !now.Skipped() && !now.IsSettled() && !p.Server().Link.Visited() {
		// It fails only when the service closes.
		now, _ = p.sampleUntil(p.panes.ctx, sampleOptions{}, panestate.Silence, panestate.Sampled.IsSettled)
	}
	return now.State
}

// busy says whether a pane is at work, given whether tmux calls its program a shell.
func (p *Pane) busy(isShell bool) bool {
	if s := p.State(); s.Far.Shell.Key != "" && s.Command == "" {
		return !p.Current().IsAtFarPrompt()
	} else if !isShell || s.Command != "" {
		return s.Kind != panestate.Dead
	}
	s := p.Current()
	return s.Certain && s.Kind != panestate.Prompt && s.Kind != panestate.Dead
}
