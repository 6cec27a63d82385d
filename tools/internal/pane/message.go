package pane

import (
	"context"
	"fmt"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// Message is input that has been sent, and whose reply can be waited for.
type Message struct {
	Sent
	Pane          *Pane
	Input         stream.Input
	WasFullScreen bool
	FarHost       string            // where the pane's shell was
	Login         bool              // it answers a question of a command that is to open a shell
	Before        *Display          // nil unless its program was drawing
	Silent        bool              // it has no echo, so that any output is an answer
	Command       *commands.Command // the one that was running, or nil
}

// Say sends a message.
func (a *Agent) Say(ctx context.Context, p *Pane, input stream.Input, paste panestate.Paste) (m Message, err error) {
	if input.Secret && input.Text != "" {
		if err := a.keepUnrecorded(ctx, p, input); err != nil {
			return Message{}, err
		}
	}
	defer p.queue(ctx)()
	// A command ends before its shell's prompt is drawn, which would then pass for part of the reply.
	if p.State().Kind == panestate.Starting {
		if _, err := p.settle(ctx, panestate.BusyGrace); err != nil {
			return Message{}, fmt.Errorf("nothing was sent: %w", err)
		}
	}
	m.Sent, err = a.guarded(ctx, p, &input, func(s panestate.Sampled) (Sent, error) {
		input.Bracketed = s.Pastes(input.Text, paste)
		before, err := p.Drawing(ctx)
		if err != nil {
			return Sent{}, fmt.Errorf("nothing was sent, since the screen could not be read: %w", err)
		}
		m = p.newMessage(input, before)
		m.Silent = before != nil && input.Text == ""
		return a.sendWithEnter(ctx, p, input, s)
	})
	return m, err
}

func (p *Pane) newMessage(input stream.Input, before *Display) Message {
	m := Message{Pane: p, Input: input, Before: before}
	p.View(func(v stream.View) {
		if n := len(p.running); n > 0 {
			m.Command = p.running[n-1]
		}
		s := p.result.State
		m.WasFullScreen, m.FarHost = v.Text.Alternate(), s.Far.Host
		m.Login = s.Far.Host == panestate.UnknownHost && m.Command != nil &&
			(s.Kind == panestate.Asking || s.Screen.AsksLogin())
	})
	return m
}
