package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Request is a command for a pane's shell.
type Request struct {
	Text            string
	Label           string // if set, its record has this for the text
	Dir             string // for this command only
	Description     string
	Note            string // for its result
	MaxLines        int
	Force           bool // a shell is at its prompt behind the relay
	Discard         bool // text that is half typed may be discarded
	Opened          bool // panewire has just started the shell
	SuppressHistory bool
	Arrived         time.Time // when its call did, if it has one
	Deadline        time.Time // for a prompt to show
	// Yield is called, perhaps often, once the command has its place in the pane's queue and must wait there.
	Yield func()
	// Reported, if set, is closed once the credentials that the command has exported are known.
	Reported chan struct{}
	// Setup, if set, is called when a hosted shell is about to get the command.
	Setup func(context.Context) (setup shell.Setup, note string)
}

// Submit waits for the command's turn and for the pane's shell, and then hands the command over or types it.
// From there the pane's goroutine follows it, and [Pane.record] writes its start and its end.
func (a *Agent) Submit(ctx context.Context, p *Pane, r Request) (typed *commands.Command, _ error) {
	ticket := &fifo.Ticket[*Pane]{Key: p}
	defer a.input.Leave(ticket)
	if !a.input.Join(ticket) {
		r.Yield()
	}
	if err := a.input.Await(ctx, ticket); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("not run: another run_command is still waiting to type in pane %s; "+
			"try again, or use another pane", p.ID())
	} else if err != nil {
		return nil, err
	}
	p.hold(time.Now())
	defer p.hold(time.Time{})
	if err := p.lockTyping(ctx, r); err != nil {
		return nil, err
	}
	defer func() { p.unlockTypingAfter(typed) }()
	ready, err := a.awaitShell(ctx, p, r)
	if err != nil {
		return nil, err
	}
	if err := a.CheckLoss(p, cmp.Or(r.Arrived, time.Now())); err != nil {
		return nil, err
	}
	if ready.hosted {
		return a.submitHosted(ctx, p, r)
	}
	return a.submitTyped(ctx, p, r, ready)
}

// hold tells [Pane.queue] since when a command has kept other input waiting.
func (p *Pane) hold(since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heldAt = since
}
