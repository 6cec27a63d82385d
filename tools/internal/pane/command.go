package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Request is a command for a pane's shell.
type Request struct {
	Text            string
	Dir             string // for this command only
	Description     string
	Note            string // for its result
	MaxLines        int
	Force           bool // a shell is at its prompt behind the relay
	Discard         bool // text that is half typed may be discarded
	SuppressHistory bool
	Deadline        time.Time // for a prompt to show
	// Yield is called, perhaps often, once the command has its place in the pane's queue and must wait there.
	Yield func()
	// Setup, if set, is called when a hosted shell is about to get the command.
	Setup func(context.Context) (setup shell.Setup, note string)
}

// Submit types a command once the pane's shell is ready for it. The pane then follows it to its end.
func (c *Client) Submit(ctx context.Context, p *Pane, r Request) (typed *commands.Command, _ error) {
	ticket := &fifo.Ticket[*Pane]{Key: p}
	defer c.input.Leave(ticket)
	if !c.input.Join(ticket) {
		r.Yield()
	}
	if err := c.input.Await(ctx, ticket); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("not run: another run_command is still waiting to type in pane %s; try again, or use another pane", p.ID())
	} else if err != nil {
		return nil, err
	}
	p.hold(time.Now())
	defer p.hold(time.Time{})
	if err := p.lockTyping(ctx, r); err != nil {
		return nil, err
	}
	defer func() { p.unlockTypingAfter(typed) }()
	ready := promptWait{Request: r, client: c, pane: p}
	if ready.hosted = p.announcedReady(ctx); !ready.hosted {
		if err := ready.wait(ctx); err != nil {
			return nil, err
		}
	}
	record := func(note string) *commands.Command {
		return &commands.Command{
			ID: commands.NewID(), Text: p.shown(r.Text), Description: p.shown(r.Description), Note: phrase.Sentences(r.Note, note),
			Within: cut.Budget{Lines: r.MaxLines, Bytes: c.budget().Bytes}, Ended: make(chan struct{}),
		}
	}
	cmd := record(ready.note)
	if ready.hosted {
		err := c.handOver(ctx, p, r, cmd)
		if typed, ok := errors.AsType[*TypedError](err); ok && r.Discard {
			var note string
			if note, err = p.discardTyped(ctx, typed); err == nil {
				cmd = record(note)
				err = c.handOver(ctx, p, r, cmd)
			}
		}
		if err != nil && !errors.Is(err, fault.ErrOutcomeUnknown) {
			return nil, err
		}
		return cmd, err
	}
	line, err := p.lineFor(ctx, r, ready, cmd)
	if err != nil {
		return nil, err
	}
	if err = c.start(ctx, p, cmd, line.fact, line.inputs...); err != nil && line.file != "" && !errors.Is(err, fault.ErrOutcomeUnknown) {
		_, _ = p.Server().Host().Run(context.WithoutCancel(ctx), nil, "rm", "-f", line.file) // The failure to send is what matters.
	}
	return cmd, err
}

func (p *Pane) hold(since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heldAt = since
}

// start sends the input that lets a command begin, and keeps the command's record.
func (c *Client) start(ctx context.Context, p *Pane, cmd *commands.Command, fact panestate.Command, inputs ...stream.Input) error {
	if err := c.announce(ctx, p, cmd, fact, inputs...); err != nil {
		return c.keepIfUnknown(p, cmd, err)
	}
	c.keep(p, cmd)
	return nil
}

// announce tells the pane of a command, and sends its input.
func (c *Client) announce(ctx context.Context, p *Pane, cmd *commands.Command, fact panestate.Command, inputs ...stream.Input) (err error) {
	cmd.Stream, cmd.Client, cmd.Keep, cmd.Began = p.stream, c.ID, c.keepResults, time.Now()
	p.view(func(v stream.View) {
		cmd.Typed(v.Text.Now())
		p.running = append(p.running, cmd)
		p.step(&v, time.Now(), fact)
	})
	for i := 0; i < len(inputs) && err == nil; i++ {
		_, err = c.send(ctx, p, inputs[i])
	}
	return err
}

func (c *Client) keep(p *Pane, cmd *commands.Command) {
	c.Commands.Add(cmd)
	// Only now, since a link's delay is not the command's silence.
	p.view(func(stream.View) { p.startTracking() })
}

// keepIfUnknown keeps a command whose input has failed only if it may run all the same.
func (c *Client) keepIfUnknown(p *Pane, cmd *commands.Command, err error) error {
	if !errors.Is(err, fault.ErrOutcomeUnknown) {
		p.tell(panestate.Withdrawn{ID: cmd.ID})
		return err
	}
	c.keep(p, cmd)
	return fmt.Errorf("%w. If it runs, it is command %s for wait_for_command", err, cmd.ID)
}

// Report is a command's result, or its state so far.
type Report struct {
	commands.Output
	Outcome     Outcome
	Status      *int
	MayStillRun bool
	Note        string
	Screen      []string // with an outcome that needs input

	// If lines were omitted: whether some can no longer be read at all, and how many if that is known.
	Lost      bool
	LostLines int
}

// report describes a command as it is. Need is what it is waiting for, if that is known.
func (c *Client) report(cmd *commands.Command, need Outcome, onlyNew bool) Report {
	p := c.Of(cmd.Stream)
	out := Report{Outcome: need, MayStillRun: true}
	var end *commands.End
	var rows []string
	var span screen.Span
	var before given
	if onlyNew {
		before = c.placeIn(p).given
	}
	p.view(func(v stream.View) {
		span = cmd.Span(v.Text, transcript.Cursor{}, nil)
		if out.Output = before.news(v.Text, cmd, span); out.Omitted.Any() {
			out.Lost, out.LostLines = v.Text.Scan(span.From, span.To, func([]byte, transcript.Cursor) bool { return false })
		}
		if span.From.Pos == 0 && v.Status.Partial && !before.hasStartOf(span) { // It began before the pane was followed.
			out.Missed, out.Lost, out.LostLines = true, true, 0
		}
		switch end = cmd.End(); {
		case end != nil:
			out.Outcome, out.Status, out.MayStillRun, out.Note = end.Outcome, end.Status, end.Suspended, end.Note
			rows = screen.Until(v.Text.Screen(), end.At.Pos)
		case out.Outcome == panestate.IsStuck:
			out.Note = stuckNote(p.result.State.Stuck)
		case out.Outcome != "":
			out.Screen, out.Note = screen.Question(v.Text, span.From.Pos), guessNote(out.Outcome, p.result.State)
			out.Lines = screen.Unpadded(v.Text, slices.Clone(out.Lines))
		case !cmd.Begun(v.Text):
			out.Outcome, out.Note = TimedOut, "It was typed but has not started; capture_pane shows why."
		default:
			out.Outcome = TimedOut
		}
	})
	out.Lines = p.stream.Secrets().RedactLines("", slices.Clone(out.Lines), "") // A secret may have been learnt since they were cut.
	out.Screen, out.Note = c.newScreen(p, out.Screen, out.Lines, phrase.Sentences(cmd.Note, cmd.Why, out.Note, before.note(span)))
	c.gave(p, span.From, span.End)
	if end != nil {
		cmd.MarkRead()
		c.advance(p, anchor{end.At, rows})
		c.shown(p, end.At)
	}
	return out
}

// needForInput returns a command's need for input, if that is news. One that the client has been told of is not,
// until the deadline, since a person may be about to answer it.
func (c *Client) needForInput(p *Pane, cmd *commands.Command, needs panestate.Wait, final bool) (need Outcome, again time.Duration) {
	var s panestate.State
	var begun bool
	p.view(func(v stream.View) { s, begun = p.result.State, cmd.Begun(v.Text) })
	if need, again = needs.Ends(s, time.Now(), final); need == "" || !begun || cmd.End() != nil {
		return "", again
	}
	p.withholdAnswer(s, false) // A person who is watching may answer before they are asked to.
	c.move(p, func(at *place) {
		if at.toldOf.Equal(s.ActiveAt) && !final {
			need = ""
		}
		at.toldOf, at.asker = s.ActiveAt, cmd
	})
	return need, 0
}
