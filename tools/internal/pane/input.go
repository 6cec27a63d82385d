package pane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const (
	// Longer text goes as a paste.
	longestTyped = 200
	// Chat-style programs take an Enter that comes right behind a paste as part of it.
	afterPaste, afterPasteAtMost = 60 * time.Millisecond, 2 * time.Second
)

// Sent is input that has reached tmux.
type Sent struct {
	live.Typed
	PasteMode bool // the program had asked for bracketed pastes
}

// Send delivers input in its turn, and moves the client's anchor to it.
func (c *Client) Send(ctx context.Context, p *Pane, input live.Input) (Sent, error) {
	defer p.queue(ctx)()
	return c.send(ctx, p, input)
}

// PasteBuffer is Send for a tmux buffer that holds content.
func (c *Client) PasteBuffer(ctx context.Context, p *Pane, name, content string, bracketed bool) (Sent, error) {
	defer p.queue(ctx)()
	sent, err := p.deliver(live.Input{Text: content}, func() (live.Typed, error) { return p.stream.PasteBuffer(ctx, name, content, bracketed) })
	return c.anchorAt(p, sent, err)
}

// queue waits for the input that came before. A command that waits for a prompt is overtaken
// after busyGrace, since the new input may be the answer or the Ctrl-C that the pane needs.
func (p *Pane) queue(ctx context.Context) (leave func()) {
	ticket := &fifo.Ticket[*Pane]{Key: p}
	if !p.panes.input.Join(ticket) {
		p.mu.Lock()
		patience := busyGrace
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

func (c *Client) send(ctx context.Context, p *Pane, input live.Input) (Sent, error) {
	sent, err := p.send(ctx, input)
	return c.anchorAt(p, sent, err)
}

func (c *Client) anchorAt(p *Pane, sent Sent, err error) (Sent, error) {
	if err == nil {
		c.advance(p, anchor{sent.At, sent.Screen})
	}
	return sent, err
}

func (p *Pane) send(ctx context.Context, input live.Input) (Sent, error) {
	return p.deliver(input, func() (live.Typed, error) { return p.stream.Send(ctx, input) })
}

// deliver is the one way in which input reaches a pane, so that its machine knows of all.
func (p *Pane) deliver(input live.Input, send func() (live.Typed, error)) (Sent, error) {
	line := p.State().Screen
	fact := panestate.Input{Sent: time.Now(), Line: line.Before, Paste: line.Paste}
	typed, err := send()
	if n := len(input.Keys); n > 0 {
		fact.Enter, fact.CtrlC = strings.EqualFold(input.Keys[n-1], "Enter"), slices.ContainsFunc(input.Keys, isCtrlC)
	}
	if input.Text != "" {
		fact.Line = typed.Prefix
	}
	if err == nil || errors.Is(err, live.ErrOutcomeUnknown) {
		p.tell(fact)
	}
	return Sent{typed, line.Paste}, err
}

func isCtrlC(key string) bool { return strings.EqualFold(key, "C-c") || strings.EqualFold(key, "^c") }

// pastes reports whether a message's text goes as a paste. An escape could end one early, and tmux cannot paste NUL.
func pastes(text string) bool {
	return (len(text) > longestTyped || strings.Contains(text, "\n")) && !strings.ContainsAny(text, "\x00\x1b")
}

// sendMessage sends long text as a paste, with its keys apart, and returns where it began.
func (c *Client) sendMessage(ctx context.Context, p *Pane, input live.Input) (Sent, error) {
	defer p.queue(ctx)()
	if !pastes(input.Text) || p.readsLines(ctx) {
		return c.send(ctx, p, input)
	}
	keys := live.Input{Keys: input.Keys}
	if err := keys.Check(); err != nil {
		return Sent{}, err
	}
	sent, err := c.send(ctx, p, live.Input{Text: input.Text, Bracketed: true, Secret: input.Secret})
	if err != nil || len(keys.Keys) == 0 {
		return sent, err
	}
	// With the text in place the keys must follow, or half a message would wait in the pane.
	ctx = context.WithoutCancel(ctx)
	if sent.Modes == nil || !sent.Modes.Canonical {
		err = p.awaitSilence(ctx, afterPaste, afterPasteAtMost)
	}
	if err == nil {
		_, err = p.send(ctx, keys)
	}
	if err != nil {
		err = errors.New("the text was pasted, but the keys after it failed: " + err.Error())
	}
	return sent, err
}

// readsLines reports a terminal in line mode, where the answer to one line would overtake an Enter that is sent apart.
// A remote host is not asked, which would cost a round trip.
func (p *Pane) readsLines(ctx context.Context) bool {
	if p.remote() || p.State().Screen.Paste {
		return false
	}
	modes, err := p.Server().Host().Terminal(ctx, p.Status().TTY)
	return err == nil && modes.Canonical
}
