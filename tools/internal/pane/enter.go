package pane

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const (
	// Chat-style programs take fast keys for a paste, and an Enter right behind them as part of it: Codex for 120 ms.
	afterBurst, afterBurstAtMost = 150 * time.Millisecond, 500 * time.Millisecond
	// Any line editor gets time to take a paste in.
	afterPaste, afterPasteAtMost = 60 * time.Millisecond, 2 * time.Second
)

// sendWithEnter sends input so that an Enter in it is taken as one, and returns where it began.
// S is what the pane was doing just before.
func (a *Agent) sendWithEnter(
	ctx context.Context, p *Pane, input stream.Input, s panestate.Sampled,
) (sent Sent, err error) {
	if err := input.Check(); err != nil {
		return Sent{}, err
	}
	if s.Password && input.Text != "" { // The program may print it, and the record would keep it.
		_, credential := panestate.Question(s.Screen.Before)
		input.Secret = input.Secret || credential
	}
	var drawn, justTyped bool // An earlier call's text may only now have been read, and still count as a paste.
	p.View(func(v stream.View) { drawn, justTyped = v.Text.Drawn(), time.Since(p.typedAt) < panestate.StarvedLimit })
	first, rest := input, stream.Input{Secret: input.Secret}
	var pause func(context.Context) error
	oneKey := input.AddedEnter && s.MayActOn(input.Text)
	switch at := slices.IndexFunc(input.Keys, isEnter); {
	case oneKey, at >= 0 && (endsInText(stream.Input{Text: input.Text, Keys: input.Keys[:at]}) || justTyped) &&
		s.SwallowsEnter(drawn):
		first.Keys, rest.Keys, pause = input.Keys[:at], input.Keys[at:], p.awaitBurstEnd
	case input.Bracketed && len(input.Keys) > 0 && !s.ReadsLines():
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
	if err = pause(ctx); err == nil && oneKey {
		var now panestate.Sampled
		now, err = p.sampleUntil(ctx, sampleOptions{sync: true}, afterPasteAtMost,
			func(s panestate.Sampled) bool { return !s.Processes.Leader.Running })
		sent.NoEnter = now.HasActedOn(input.Text, s, p.lineEnded(&sent))
	}
	if err == nil && !sent.NoEnter {
		_, err = p.send(ctx, rest)
	}
	if err != nil {
		err = errors.New("the text was sent, but the keys after it failed: " + err.Error())
	}
	return sent, err
}

// endsInText reports input that has text, or whose last key is a character.
func endsInText(input stream.Input) bool {
	return input.Text != "" || len(input.Keys) > 0 && !stream.IsKeyName(input.Keys[len(input.Keys)-1])
}

// awaitBurstEnd waits until the program has read what it was sent, and then until it must have stopped counting.
func (p *Pane) awaitBurstEnd(ctx context.Context) error {
	s, err := p.sampleUntil(ctx, sampleOptions{sync: true}, afterPasteAtMost, panestate.Sampled.HasRead)
	if err != nil {
		return err
	}
	if s.Unseen != nil {
		return p.AwaitSilence(ctx, afterBurst, afterPasteAtMost/2) // It may still be reading.
	}
	return p.AwaitSilence(ctx, afterBurst, afterBurstAtMost)
}
