package catalog

import (
	"cmp"
	"context"
	"errors"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

type interruptInput struct {
	CommandID string `json:"command_id"`
	ownPaneArgs
	runsNothing
	GraceSeconds float64 `json:"grace_seconds" default:"2" min:"0"`
}

type interruptResult struct {
	PaneID         string            `json:"pane_id"`
	On             string            `json:"on,omitempty"`
	Outcome        panestate.Outcome `json:"outcome"`
	Stopped        bool              `json:"stopped" usual:"*"`
	StoppedBy      string            `json:"stopped_by,omitempty"`
	Job            string            `json:"job,omitempty"`
	ExitStatus     *int              `json:"exit_status,omitempty"`
	ElapsedSeconds float64           `json:"elapsed_seconds"`
	Note           string            `json:"note,omitempty"`
	Tail           []string          `json:"tail,omitempty"`
}

func interrupt(ctx context.Context, c *call, in interruptInput) (interruptResult, error) {
	p, ended, err := in.target(ctx, c)
	if err != nil {
		return interruptResult{}, err
	} else if ended != nil { // Its pane may run another by now.
		out := interruptResult{
			Outcome: panestate.Idle, ExitStatus: ended.Status,
			Note: "That command has already ended; nothing was sent.",
		}
		if p != nil {
			out.PaneID = p.ID()
		}
		return out, nil
	}
	grace := min(c.Config().Limit(in.GraceSeconds), c.Config().MaxWait/3)
	c.Waiting(3*grace, nil)
	running, _ := c.Panes().Commands.Find(p.State().Command) // There may be none.
	r, err := c.Panes().Stop(ctx, p, pane.Stop{Grace: grace, Sent: c.Release})
	switch {
	case r.Outcome == panestate.Stopped && running != nil && !running.Process && running.Succeeded():
		r.Note = "The program took that for a normal end, so the rest of the command ran, and its status is 0. " +
			"wait_for_command has its output."
	case r.Outcome == panestate.Idle && in.PaneID == "" && in.CommandID == "":
		r.Note = phrase.Sentences(r.Note, c.otherJob())
	}
	return interruptResult{
		PaneID: p.ID(), Outcome: r.Outcome, Stopped: r.Outcome == panestate.Stopped, StoppedBy: r.By, Job: r.Job,
		ExitStatus: p.Status().ExitStatus, ElapsedSeconds: c.elapsed(), Note: r.Note, Tail: r.Tail,
		On: p.State().Far.Host,
	}, err
}

// otherJob tells of the client's newest job that runs, which a call with no target does not reach.
func (c *call) otherJob() string {
	jobs := c.Panes().Commands.List(func(cmd *commands.Command) bool {
		return cmd.Client == c.Panes().ID && cmd.Process && cmd.End() == nil
	})
	if len(jobs) == 0 {
		return ""
	}
	return "A job of yours still runs in a pane of its own; to reach it, pass command_id " + jobs[0].ID + "."
}

// target finds the pane and, if a command was named and has ended, that end.
func (in interruptInput) target(ctx context.Context, c *call) (*pane.Pane, *commands.End, error) {
	if in.CommandID == "" {
		target, err := in.pane(c.Call)
		if err != nil {
			return nil, nil, errors.New(`argument "pane_id" is required, or else "command_id"`)
		}
		p, err := c.pane(ctx, target)
		return p, nil, err
	}
	cmd, err := c.command(ctx, in.CommandID, in.serverArgs)
	if err != nil {
		return nil, nil, err
	}
	if cmd.Entry != nil {
		return c.paneOfRecorded(ctx, cmd, in.serverArgs)
	}
	p := c.Panes().Of(cmd.Stream)
	if c.About(p.Server()); cmd.End() == nil {
		err = c.resume(ctx, "the command", p, onePaneArgs(in.ownPaneArgs).pane())
		p.State() // It reads the marks that have come.
	}
	return p, cmd.End(), err
}

// paneOfRecorded is target for a command from the record. If that has ended, there is no pane.
func (c *call) paneOfRecorded(
	ctx context.Context, cmd *commands.Command, args serverArgs,
) (*pane.Pane, *commands.End, error) {
	if end := cmd.End(); end != nil && !end.Time.IsZero() {
		return nil, end, nil
	}
	describers, err := c.describers(ctx, args, tmux.Target{})
	if server := serverOfRecorded(cmd, describers); server != nil {
		c.About(server)
		p, err := c.Panes().Follow(ctx, server, cmd.Entry.Pane)
		return p, nil, err
	}
	return nil, nil, cmp.Or(err, errors.New("nothing was sent: that command is known only from the record, "+
		"which cannot tell whether it still runs, or in which of your panes; list_panes shows what runs"))
}
