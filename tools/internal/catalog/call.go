package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

// call adds to a dispatch.Call what the handlers share.
type call struct {
	dispatch.Call
	note   string           // on the pane that it was given by default
	target dispatch.PaneKey // the last pane that it resolved
}

type handler[In, Out any] = func(context.Context, *call, In) (Out, error)

func define[In, Out any](spec dispatch.Spec, handle handler[In, Out]) *dispatch.Tool {
	return dispatch.Define(spec, func(ctx context.Context, inner dispatch.Call, in In) (Out, error) {
		c := &call{Call: inner}
		out, err := handle(c.withOwnPane(c.withMadePane(ctx, spec), purposeOf(spec)), c, in)
		return out, c.explainAbsence(err)
	})
}

// onServer gives a handler the server that its arguments choose.
func onServer[In dispatch.ServerChooser, Out any](
	handle func(context.Context, *call, describer, In) (Out, error),
) handler[In, Out] {
	return func(ctx context.Context, c *call, in In) (out Out, err error) {
		host, socketName := in.ChosenServer()
		d, err := c.describerFor(ctx, serverArgs{SocketName: socketName, Host: host})
		if err != nil {
			return out, err
		}
		return handle(ctx, c, d, in)
	}
}

// onPane gives a handler the server and the id of the pane that its arguments choose.
func onPane[In interface{ pane() paneArgs }, Out any](
	handle func(context.Context, *call, describer, string, In) (Out, error),
) handler[In, Out] {
	return func(ctx context.Context, c *call, in In) (out Out, err error) {
		server, id, err := c.paneID(ctx, in.pane())
		if err != nil {
			return out, err
		}
		return handle(ctx, c, c.describer(server, in.pane().serverArgs), id, in)
	}
}

// explainAbsence leads from a job's pane, which closes when the job ends, to its output.
func (c *call) explainAbsence(err error) error {
	if !errors.Is(err, fault.ErrNotFound) {
		return err
	}
	jobs := c.Panes().Commands.List(func(cmd *commands.Command) bool {
		return cmd.Process && cmd.End() != nil && live.ServerOf(cmd.Stream) == c.target.Server &&
			cmd.Stream.PaneID() == c.target.ID && !cmd.Stream.Outdated()
	})
	if len(jobs) == 0 {
		return err
	}
	return fmt.Errorf("%w. Its job has ended; capture_since with command_id %q reads the output", err, jobs[0].ID)
}

// message is the result of a tool that answers with one string.
type message struct {
	Result string `json:"result" prose:"true"`
}

func (m message) Text() string { return m.Result }

// looseText is an argument published as a string that also takes a number, such as size or window_index.
// No such type is needed for objects: every map also takes its JSON text.
type looseText string

// TakesNumber implements schema.NumberTaker.
func (looseText) TakesNumber() {}

func (c *call) elapsed() float64 { return phrase.Seconds(time.Since(c.Started())) }

// within runs the steps that lead up to a wait, so that a frozen tmux cannot keep the call past its timeout.
func (c *call) within(ctx context.Context, limit time.Duration, prepare func(context.Context) error) error {
	least := c.Panes().Pool.ConnectTime()
	limit = max(limit, least)
	limited, cancel := pane.WithTimeout(ctx, limit, least)
	defer cancel()
	err := prepare(limited)
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrOutcomeUnknown):
	case limited.Err() != nil && errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("tmux did not answer in %s, so nothing was sent; "+
			"it may be stopped or overloaded, so try again once it runs", limit)
	case errors.Is(err, controlmode.ErrTimeout) && !errors.Is(err, fault.ErrUnreachable):
		return fmt.Errorf("nothing was sent to the pane: %w", err)
	}
	return err
}

// shortened says so if a wait has timed out sooner than the call asked.
func (c *call) shortened(o panestate.Outcome, timeout float64) string {
	if limit := c.Config().Limit(timeout); o == panestate.TimedOut && limit.Seconds() < timeout-0.001 {
		return fmt.Sprintf("--max-wait cut the timeout to %g s.", phrase.Seconds(limit))
	}
	return ""
}

// hintFor is the next step after a wait that can be resumed with the named tool.
func hintFor(o panestate.Outcome, resume string) string {
	switch o {
	case panestate.PasswordPrompt:
		return "It reads with echo off, as for a password. Have the person type it, with ask_person. " +
			"If you were given it, use send_and_wait (secret: true), then " + resume + "."
	case panestate.AwaitingInput:
		return "send_and_wait with this pane_id answers (a pager quits with q), interrupt stops it, and " +
			resume + " goes on waiting."
	case panestate.InFullScreen:
		return "A full-screen program has the pane. " +
			"Drive it with send_and_wait and this pane_id (a pager quits with q); " + resume + " goes on waiting."
	case panestate.IsStuck:
		return "interrupt stops it; then run it another way."
	case panestate.TimedOut:
		return resume + " goes on waiting, and misses nothing."
	}
	return ""
}
