package wait

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

// CommandSet is the commands of one wait.
type CommandSet struct {
	Commands []*commands.Command
	All      bool // otherwise the first to end ends it
	OnlyNew  bool // leave out the output that the client has been given
	Deadline time.Time
}

// ForCommands waits until commands end, or one needs input. The report is about the one that matters most.
func ForCommands(ctx context.Context, a *pane.Agent, set CommandSet) (*commands.Command, pane.Report, error) {
	var chosen *commands.Command
	var need panestate.Outcome
	needs := panestate.Wait{Began: time.Now()}
	w := pane.Waiter{Deadline: set.Deadline, Check: func(final bool) (done bool, again time.Duration) {
		for _, cmd := range set.Commands {
			if cmd.Entry != nil {
				a.Commands.Refresh(cmd)
				again = pane.Sooner(again, history.PollInterval)
				continue
			}
			var in time.Duration
			if cmd.Client == a.ID && cmd.End() == nil {
				a.Of(cmd.Stream).Introduce(ctx)
			}
			if need, in = a.NeedForInput(a.Of(cmd.Stream), cmd, needs, final); need != "" {
				chosen = cmd
				return true, 0
			}
			again = pane.Sooner(again, in)
		}
		chosen = set.choose()
		return chosen.End() != nil, again
	}}
	for _, cmd := range set.Commands {
		if cmd.Entry == nil && !slices.Contains(w.States, a.Of(cmd.Stream)) {
			w.States = append(w.States, a.Of(cmd.Stream))
		}
	}
	if _, err := w.Wait(ctx); err != nil {
		return set.Commands[0], pane.Report{}, err
	}
	out := a.Report(chosen, need, set.OnlyNew)
	out.Note = phrase.Sentences(out.Note, w.Note())
	if set.All && chosen.End() != nil {
		for _, cmd := range set.Commands {
			cmd.MarkRead()
		}
	}
	return chosen, out, nil
}

// choose returns a command that has ended only if the wait has. With All that is the first that failed, if any did.
// Without, one whose end nobody has been told of comes first, so that repeating the wait gives each in turn.
func (w CommandSet) choose() *commands.Command {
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
