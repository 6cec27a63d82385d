package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// suspectAfter is how long tmux may owe an answer before new work waits for it rather than joins its queue.
const suspectAfter = time.Second

// dialling is the run of attempts to connect that tmux has left unanswered.
type dialling struct {
	since    time.Time // zero once tmux has answered, even with a refusal
	failedAt time.Time // zero while an attempt is under way
}

// owed is how long an answer has been due. With nobody asking, that is soon no longer known.
func (d dialling) owed() time.Duration {
	if d.since.IsZero() || (!d.failedAt.IsZero() && time.Since(d.failedAt) > suspectAfter) {
		return 0
	}
	return time.Since(d.since)
}

// dial times one attempt to connect.
func (s *Server) dial(connect func() error) error {
	s.mu.Lock()
	s.dialling = dialling{since: time.Now().Add(-s.dialling.owed())}
	s.mu.Unlock()
	err := connect()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dialling.failedAt = time.Now(); !unanswered(err) {
		s.dialling = dialling{}
	}
	return err
}

func unanswered(err error) bool {
	return errors.Is(err, controlmode.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}

// silence is how long tmux has owed an answer, and on which connection if on any.
func (s *Server) silence() (longest time.Duration, on *connection) {
	s.mu.Lock()
	connections := slices.Clone(s.connections)
	if len(connections) == 0 {
		longest = s.dialling.owed()
	}
	s.mu.Unlock()
	for _, c := range connections {
		if silent := c.conn.Silence(); silent > longest {
			longest, on = silent, c
		}
	}
	return longest, on
}

// AwaitAnswer returns at once unless tmux has left earlier requests unanswered. Then it waits for
// tmux, and fails when it has been silent for ten seconds of a call that began at since. So calls
// that queued behind each other give up together, and are known to have done nothing.
func (s *Server) AwaitAnswer(ctx context.Context, since time.Time) error {
	silent, c := s.silence()
	return s.awaitAnswer(ctx, min(silent, time.Since(since)), silent, c)
}

// awaitAnswer connects if c is nil.
func (s *Server) awaitAnswer(ctx context.Context, waited, silent time.Duration, c *connection) error {
	if silent < suspectAfter {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, answerLimit-waited)
	defer cancel()
	err := limited.Err()
	if c != nil {
		_, err = c.conn.Do(limited)
	} else if err == nil {
		_, err = s.connection(limited, "")
	}
	if ctx.Err() == nil && unanswered(err) {
		return s.silentError()
	}
	return ctx.Err()
}

func (s *Server) silentError() error {
	return fail(ErrUnreachable, "not run: tmux on %s%s did not answer in %s, so nothing was sent; it may be stopped or overloaded, "+
		"so try again once it runs", s.socket.path, s.machine.where(), answerLimit)
}

// nothingSent says of a tmux that stayed silent on the way to a pane that the pane is untouched.
func nothingSent(err error) error {
	if errors.Is(err, controlmode.ErrTimeout) && !errors.Is(err, ErrOutcomeUnknown) {
		return fail(ErrUnreachable, "nothing was sent to the pane: %w; try again once it runs", err)
	}
	return err
}
