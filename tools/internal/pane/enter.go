package pane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const (
	// Chat-style programs take fast keys for a paste, and an Enter right behind them as part of it: Codex for 120 ms.
	afterBurst, afterBurstAtMost = 150 * time.Millisecond, 500 * time.Millisecond
	// Any line editor gets time to take a paste in.
	afterPaste, afterPasteAtMost = 60 * time.Millisecond, 2 * time.Second
)

// composerPrompt is the bare sign before a chat-style program's input.
var composerPrompt = lazy.Regexp(`^[\s│┃|]*[>›▌][ \x{a0}]`)

func isEnter(key string) bool {
	return strings.EqualFold(key, "Enter") || strings.EqualFold(key, "C-m") || strings.EqualFold(key, "KPEnter")
}

// sendWithEnter sends input so that an Enter in it is taken as one, and returns where it began.
func (a *Agent) sendWithEnter(ctx context.Context, p *Pane, input stream.Input) (sent Sent, err error) {
	if err := input.Check(); err != nil {
		return Sent{}, err
	}
	if s := p.State(); s.Password && input.Text != "" { // The program may print it, and the record would keep it.
		_, credential := panestate.Question(s.Screen.Before)
		input.Secret = input.Secret || credential
	}
	first, rest := input, stream.Input{Secret: input.Secret}
	var pause func(context.Context) error
	switch at := slices.IndexFunc(input.Keys, isEnter); {
	case at >= 0 && (endsInText(stream.Input{Text: input.Text, Keys: input.Keys[:at]}) || p.justTyped()) &&
		p.swallowsEnter(ctx):
		first.Keys, rest.Keys, pause = input.Keys[:at], input.Keys[at:], p.awaitBurstEnd
	case input.Bracketed && len(input.Keys) > 0 && !p.readsLines(ctx):
		first.Keys, rest.Keys = nil, input.Keys
		pause = func(ctx context.Context) error { return p.AwaitSilence(ctx, afterPaste, afterPasteAtMost) }
	default:
		return a.send(ctx, p, input)
	}
	if first.Text == "" && len(first.Keys) == 0 {
		if err := pause(ctx); err != nil {
			return Sent{}, err
		}
		return a.send(ctx, p, rest)
	}
	if sent, err = a.send(ctx, p, first); err != nil {
		return sent, err
	}
	// With the text in place the keys must follow, or half a message would wait in the pane.
	ctx = context.WithoutCancel(ctx)
	if err = pause(ctx); err == nil {
		_, err = p.send(ctx, rest)
	}
	if err != nil {
		err = errors.New("the text was sent, but the keys after it failed: " + err.Error())
	}
	return sent, err
}

func (p *Pane) noteTyping(input stream.Input) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(input.Keys, isEnter) {
		p.typedAt = time.Time{}
	} else if endsInText(input) {
		p.typedAt = time.Now()
	}
}

// endsInText reports input that has text, or whose last key is a character.
func endsInText(input stream.Input) bool {
	return input.Text != "" || len(input.Keys) > 0 && !stream.IsKeyName(input.Keys[len(input.Keys)-1])
}

// justTyped reports that an earlier call's text may still count as a paste.
func (p *Pane) justTyped() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.typedAt) < afterBurstAtMost
}

// swallowsEnter reports that the program may be chat-style.
// It takes no round trip, and no sample at an ordinary prompt.
func (p *Pane) swallowsEnter(ctx context.Context) bool {
	var drawn bool
	p.View(func(v stream.View) { drawn = v.Text.Drawn() })
	line := p.State().Screen
	// Some programs draw a cursor of their own, and leave the real one below their box.
	looksIt := drawn || composerPrompt().MatchString(line.Before) || line.Paste && line.Before == ""
	modes, err := p.Server().Host().TerminalAtOnce(ctx, p.Status().TTY)
	if err != nil {
		return looksIt
	}
	// The line editors of shells and REPLs leave Ctrl-C to the terminal.
	if modes.Canonical || modes.Signals && line.Before != "" && !looksIt {
		return false
	}
	s := p.sample(ctx, sampleOptions{})
	return !s.Foreground.Shell && !s.Processes.Modes.Canonical && (looksIt || !s.Relayed)
}

// awaitBurstEnd waits until the program has read what it was sent, and then until it must have stopped counting.
func (p *Pane) awaitBurstEnd(ctx context.Context) error {
	if p.remote() {
		return p.AwaitSilence(ctx, afterBurst, afterPasteAtMost/2)
	}
	_, err := p.poll(ctx, afterPasteAtMost, func(bool) bool { return !p.sample(ctx, sampleOptions{}).Processes.Unread })
	if err != nil {
		return err
	}
	return p.AwaitSilence(ctx, afterBurst, afterBurstAtMost)
}

// readsLines reports a terminal in line mode, where the answer to one line would overtake an Enter that is sent apart.
func (p *Pane) readsLines(ctx context.Context) bool {
	if p.State().Screen.Paste {
		return false
	}
	modes, err := p.Server().Host().TerminalAtOnce(ctx, p.Status().TTY)
	return err == nil && modes.Canonical
}
