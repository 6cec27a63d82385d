package panestate

import (
	"errors"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// BusyGrace is how long a command may go on before the pane counts as occupied.
	BusyGrace = 500 * time.Millisecond
	// PromptGrace is the least time that a command gets to find its prompt.
	PromptGrace = 2 * BusyGrace
	// DrawTime is how long a line must stand before it is taken for more than half a prompt.
	DrawTime = 40 * time.Millisecond
)

// Sampled is the state just after a [Sample], with what that has found.
type Sampled struct {
	State
	Processes host.State
	Now       time.Time     // when it was done
	Fresh     bool          // nothing that happened meanwhile has outdated it
	Unseen    error         // why the processes could not be read
	SyncErr   error         // why tmux did not answer
	Lag       time.Duration // see [host.Sampling]
}

// Skipped reports that no sample was taken, since it would have cost a round trip.
func (s Sampled) Skipped() bool { return errors.Is(s.Unseen, host.ErrCostly) }

// IsSettled reports that the pane is not between a command and its prompt, or a job and the next.
func (s Sampled) IsSettled() bool {
	hasJob := s.Foreground.PID != 0 && !s.Foreground.Shell
	passing := (s.Kind == Starting || s.Starved) && !hasJob || s.Kind == Running && !s.Certain
	return s.Kind == Dead || s.Fresh && !passing
}

// stands reports that the pane has been still for long enough to have drawn its line, and was sampled since.
func (s Sampled) stands() bool {
	return s.Now.Sub(s.ActiveAt) >= DrawTime && !s.SampledAt.Before(s.ActiveAt)
}

// echoDue reports that input was sent less than limit ago, and that the pane has not reacted yet.
func (s Sampled) echoDue(limit time.Duration) bool { return s.Now.Sub(s.Unechoed) < limit }

// TakesHandover reports a hosted shell at its prompt.
func (s Sampled) TakesHandover() bool {
	return s.Kind == Prompt && s.Hooked && s.Foreground.PID == s.Hosted.PID ||
		s.Unseen != nil && s.Hosted.Ready && s.stands()
}

// HasRead reports that the program has taken in all input, and has had its chance to react.
func (s Sampled) HasRead() bool { return !s.InTransit && !s.Processes.Unread && !s.Starved }

// HasEchoed reports that a line editor has taken in the input of a moment, and drawn the result.
func (s Sampled) HasEchoed(since time.Time, relayed bool) bool {
	// fish may draw again once another thread has done its part.
	answered := s.Kind == Prompt && s.Certain && s.Unechoed.IsZero() && s.Foreground.Dialect != shell.Fish && s.Lag == 0
	drawn := answered || s.stands() || s.SampledAt.Sub(since) >= BusyGrace
	return s.Fresh && !s.InTransit && !s.Starved && drawn && s.Line() != LineBusy && (!relayed || s.Unechoed.IsZero())
}
