package pane

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

// CommandWait is a wait for one or more commands.
type CommandWait struct {
	Commands []*commands.Command
	All      bool // otherwise the first to end ends it
	OnlyNew  bool // leave out the output that the client has been given
	Deadline time.Time
}

// Await waits until commands end, or one needs input. The report is about the one that matters most.
func (c *Client) Await(ctx context.Context, wait CommandWait) (*commands.Command, Report, error) {
	var chosen *commands.Command
	var need Outcome
	needs := panestate.Wait{Began: time.Now()}
	w := waiter{deadline: wait.Deadline, check: func(final bool) (done bool, again time.Duration) {
		for _, cmd := range wait.Commands {
			var in time.Duration
			if need, in = c.needForInput(c.Of(cmd.Stream), cmd, needs, final); need != "" {
				chosen = cmd
				return true, 0
			}
			again = sooner(again, in)
		}
		chosen = wait.choose()
		return chosen.End() != nil, again
	}}
	for _, cmd := range wait.Commands {
		if p := c.Of(cmd.Stream); !slices.Contains(w.states, p) {
			w.states = append(w.states, p)
		}
	}
	if _, err := w.wait(ctx); err != nil {
		return wait.Commands[0], Report{}, err
	}
	out := c.report(chosen, need, wait.OnlyNew)
	out.Note = phrase.Sentences(out.Note, w.note())
	if wait.All && chosen.End() != nil {
		for _, cmd := range wait.Commands {
			cmd.MarkRead()
		}
	}
	return chosen, out, nil
}

// choose returns a command that has ended only if the wait has. With All that is the first that failed, if any did.
// Without, one whose end nobody has been told of comes first, so that repeating the wait gives each in turn.
func (w CommandWait) choose() *commands.Command {
	ended := func(cmd *commands.Command) bool { return cmd.End() != nil }
	preferences := []func(*commands.Command) bool{(*commands.Command).Unread, ended}
	if w.All {
		preferences = []func(*commands.Command) bool{
			func(cmd *commands.Command) bool { return !ended(cmd) },
			func(cmd *commands.Command) bool { return cmd.End().Status == nil || *cmd.End().Status != 0 },
		}
	}
	for _, prefer := range preferences {
		if at := slices.IndexFunc(w.Commands, prefer); at >= 0 {
			return w.Commands[at]
		}
	}
	return w.Commands[0]
}
