package catalog

import (
	"context"

	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
)

var interrupt = define(dispatch.Spec{
	Name: "interrupt", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
	Description: "Stop a pane's foreground job and its children: Ctrl-C, then SIGTERM, then SIGKILL, grace_seconds apart. Never signals the shell.",
}, handleInterrupt)

type interruptInput struct {
	ownPaneArgs
	runsNothing
	GraceSeconds float64 `json:"grace_seconds" default:"2" min:"0"`
}

type interruptResult struct {
	PaneID         string       `json:"pane_id"`
	Outcome        pane.Outcome `json:"outcome"`
	Stopped        bool         `json:"stopped" usual:"*"`
	StoppedBy      string       `json:"stopped_by,omitempty"`
	Job            string       `json:"job,omitempty"`
	ExitStatus     *int         `json:"exit_status,omitempty"`
	ElapsedSeconds float64      `json:"elapsed_seconds"`
	Note           string       `json:"note,omitempty"`
	Tail           []string     `json:"tail,omitempty"`
}

func handleInterrupt(ctx context.Context, c *call, in interruptInput) (interruptResult, error) {
	target, err := in.pane(c.Call)
	if err != nil {
		return interruptResult{}, err
	}
	p, err := c.pane(ctx, target)
	if err != nil {
		return interruptResult{}, err
	}
	grace := min(c.Config().Limit(in.GraceSeconds), c.Config().MaxWait/3)
	c.Waiting(3*grace, nil)
	r, err := c.Panes().Stop(ctx, p, pane.Stop{Grace: grace, Sent: c.Release})
	return interruptResult{
		PaneID: p.ID(), Outcome: r.Outcome, Stopped: r.Outcome == pane.Stopped, StoppedBy: r.By, Job: r.Job,
		ExitStatus: p.Status().ExitStatus, ElapsedSeconds: c.elapsed(), Note: r.Note, Tail: r.Tail,
	}, err
}
