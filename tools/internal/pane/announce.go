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
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shell"
)

// This file is where the ways of giving a command meet: handed over, typed, or let go as a job.

// fact is what the machine must know of a command, however it is sent.
func (r Request) fact(id string) panestate.Submitted {
	fact := panestate.Submitted{ID: id}
	fact.Reads, fact.Opens, fact.Greets = shell.TerminalUse(r.Text)
	return fact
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
	if cmd.OpensShell = fact.Opens; fact.Greets || cmd.Host != "" {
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
