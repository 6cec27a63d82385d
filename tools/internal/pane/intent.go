package pane

import (
	"context"
	"fmt"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/policy"
)

// Intent is what input would do in a pane, for a policy to judge.
type Intent struct {
	panestate.Intent
	Process string // names the program that gets the input, if one does
	Commit  func() // to call before the input is sent
}

// Intent fails if somebody else has half typed a line, so that nobody is asked about what cannot be sent.
func (a *Agent) Intent(ctx context.Context, p *Pane, input stream.Input, paste panestate.Paste) (Intent, error) {
	s, _, err := a.awaitLine(ctx, p, input)
	p.mu.Lock()
	judged := p.judged
	p.mu.Unlock()
	// A program that was just started or answered is about to read, or to leave the terminal to its shell.
	if err == nil && (s.SyncedAt.Before(s.SampledAt) || !judged.Settled(s)) {
		s, err = p.sampleUntil(ctx, sampleOptions{sync: true, name: true}, p.promptLimit(), judged.Settled)
	}
	if err != nil || s.Kind == panestate.Dead {
		return Intent{}, err // Sending says that it is dead.
	}
	keys := policy.Keys{Typed: input.Text, Named: input.Keys, Secret: input.Secret}
	intent := Intent{Intent: judged.Step(s, keys, s.Pastes(input.Text, paste), p.stream.Secrets())}
	if front := s.Foreground; intent.ToProgram {
		intent.Process = fmt.Sprint(p.stream.Serial(), front.PID, front.Started, front.Name)
	}
	intent.Commit = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.judged = judged
	}
	return intent, nil
}
