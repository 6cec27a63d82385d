package pane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Sent is input that has reached tmux.
type Sent struct {
	stream.Typed
	PasteMode bool // the program had asked for bracketed pastes
	NoEnter   bool // it has acted on the text alone, so the added Enter was left out
}

// Send delivers input in its turn, and moves the client's anchor to it.
func (a *Agent) Send(ctx context.Context, p *Pane, input stream.Input) (Sent, error) {
	defer p.queue(ctx)()
	if strings.Contains(input.Text, "\x03") || slices.ContainsFunc(input.Keys, isCtrlC) {
		a.noteStop(p)
	}
	return a.guarded(ctx, p, &input, func(s panestate.Sampled) (Sent, error) {
		return a.sendWithEnter(ctx, p, input, s)
	})
}

// PasteBuffer is Send for a tmux buffer that holds content.
func (a *Agent) PasteBuffer(ctx context.Context, p *Pane, name, content string, bracketed bool) (Sent, error) {
	defer p.queue(ctx)()
	input := stream.Input{Text: content, Bracketed: bracketed}
	return a.guarded(ctx, p, &input, func(panestate.Sampled) (Sent, error) {
		sent, err := p.deliver(input, func() (stream.Typed, error) {
			return tmux.PasteBuffer(ctx, p.stream, name, content, bracketed)
		})
		return a.anchorAt(p, sent, err)
	})
}

// queue waits for the input that came before. A command that waits for a prompt is overtaken
// after BusyGrace, since the new input may be the answer or the Ctrl-C that the pane needs.
func (p *Pane) queue(ctx context.Context) (leave func()) {
	ticket := &fifo.Ticket[*Pane]{Key: p}
	if !p.panes.input.Join(ticket) {
		p.mu.Lock()
		patience := panestate.BusyGrace
		if !p.heldAt.IsZero() {
			patience -= time.Since(p.heldAt)
		}
		p.mu.Unlock()
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_ = p.panes.input.Await(ctx, ticket) // Sending reports a context that has ended.
	}
	return func() { p.panes.input.Leave(ticket) }
}

func (a *Agent) send(ctx context.Context, p *Pane, input stream.Input) (Sent, error) {
	sent, err := p.send(ctx, input)
	return a.anchorAt(p, sent, err)
}

func (a *Agent) anchorAt(p *Pane, sent Sent, err error) (Sent, error) {
	if err == nil {
		a.Advance(p, Anchor{At: sent.At, Screen: sent.Screen})
	}
	return sent, err
}

func (p *Pane) send(ctx context.Context, input stream.Input) (Sent, error) {
	return p.deliver(input, func() (stream.Typed, error) { return p.stream.Send(ctx, input) })
}

// deliver is the one way in which input reaches a pane, so that its machine knows of all.
func (p *Pane) deliver(input stream.Input, send func() (stream.Typed, error)) (Sent, error) {
	fact := panestate.Input{
		Sent: time.Now(), CtrlC: slices.ContainsFunc(input.Keys, isCtrlC), Quiet: input.Text == shell.HandoverKeys,
	}
	fact.Enter = len(input.Keys) > 0 && strings.EqualFold(input.Keys[len(input.Keys)-1], "Enter")
	p.View(func(v stream.View) {
		p.foretell(&v, input)
		fact.Line, fact.Paste = p.result.State.Screen.Before, p.result.State.Screen.Paste
		if enters := fact.Enter || strings.HasSuffix(input.Text, "\n"); enters && input.Secret {
			p.enters.Press(fact.Sent, "")
		} else if enters {
			p.enters.Press(fact.Sent, input.Text)
		}
	})
	typed, err := send()
	if input.Text != "" {
		fact.Line = typed.Prefix
	}
	if err == nil || errors.Is(err, fault.ErrOutcomeUnknown) {
		p.View(func(v stream.View) {
			p.step(&v, time.Now(), fact)
			if slices.ContainsFunc(input.Keys, isEnter) {
				p.typedAt = time.Time{}
			} else if endsInText(input) {
				p.typedAt = time.Now()
			}
		})
	}
	return Sent{Typed: typed, PasteMode: fact.Paste}, err
}

func isCtrlC(key string) bool { return strings.EqualFold(key, "C-c") || strings.EqualFold(key, "^c") }

func isEnter(key string) bool {
	return strings.EqualFold(key, "Enter") || strings.EqualFold(key, "C-m") || strings.EqualFold(key, "KPEnter")
}

// Interrupts reports input that is only Ctrl-C, and perhaps Enter after it.
func Interrupts(input stream.Input) bool {
	keys := input.Keys
	if n := len(keys); n > 1 && strings.EqualFold(keys[n-1], "Enter") {
		keys = keys[:n-1]
	}
	return strings.Trim(input.Text, "\x03") == "" &&
		!slices.ContainsFunc(keys, func(key string) bool { return !isCtrlC(key) })
}
