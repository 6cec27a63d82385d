package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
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

// fact is what the machine must know of a command, however it is sent.
func (r Request) fact(id string) panestate.Submitted {
	opens := shell.OpensShell(r.Text)
	return panestate.Submitted{
		ID: id, Reads: shell.ReadsTerminal(r.Text), Opens: opens, Greets: opens && shell.OpensOnlyShell(r.Text),
	}
}

// newRecord is the record of a command that is about to be sent.
func (a *Agent) newRecord(p *Pane, r Request, note string) *commands.Command {
	within := a.Budget()
	within.Lines = r.MaxLines
	return &commands.Command{
		ID: commands.NewID(), Text: p.recordedText(cmp.Or(r.Label, r.Text)),
		Description: p.recordedText(r.Description),
		Note:        phrase.Sentences(r.Note, note), Within: within,
		Dir: r.Dir, Whole: cmp.Or(r.Label, r.Text), Ended: make(chan struct{}), Reported: r.Reported,
	}
}

func (p *Pane) hold(since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heldAt = since
}

// start sends the input that lets a command begin, and keeps the command's record.
func (a *Agent) start(
	ctx context.Context, p *Pane, cmd *commands.Command, fact panestate.Submitted, inputs ...stream.Input,
) error {
	if err := a.announce(ctx, p, cmd, fact, inputs...); err != nil {
		return a.keepIfUnknown(p, cmd, err)
	}
	a.keep(p, cmd)
	return nil
}

// announce tells the pane of a command, and sends its input.
func (a *Agent) announce(
	ctx context.Context, p *Pane, cmd *commands.Command, fact panestate.Submitted, inputs ...stream.Input,
) (err error) {
	cmd.Stream, cmd.Client, cmd.Origin, cmd.Began = p.stream, a.ID, commands.OriginOf(ctx), time.Now()
	if fact.Greets || cmd.Host != "" {
		a.update(p, func(at *position) { at.wentFar = true })
	}
	p.View(func(v stream.View) {
		if cmd.Host == "" && !path.IsAbs(cmd.Dir) && !strings.HasPrefix(cmd.Dir, "~") {
			cmd.Dir = path.Join(v.Status.Dir, cmd.Dir)
		}
		cmd.Typed(v.Text.Now())
		a.Commands.Record(cmd, v)
		p.running = append(p.running, cmd)
		p.step(&v, time.Now(), fact)
	})
	for i := 0; i < len(inputs) && err == nil; i++ {
		_, err = a.send(ctx, p, inputs[i])
	}
	return err
}

func (a *Agent) keep(p *Pane, cmd *commands.Command) {
	a.Commands.Add(cmd)
	// Only now, since a link's delay is not the command's silence.
	p.View(func(stream.View) { p.startTracking() })
}

// keepIfUnknown keeps a command whose input has failed only if it may run all the same.
func (a *Agent) keepIfUnknown(p *Pane, cmd *commands.Command, err error) error {
	if !errors.Is(err, fault.ErrOutcomeUnknown) {
		p.tell(panestate.Withdrawn{ID: cmd.ID})
		return err
	}
	a.keep(p, cmd)
	return fmt.Errorf("%w. If it runs, it is command %s for wait_for_command", err, cmd.ID)
}
