package conn

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/socket"
)

// suspectAfter is how long tmux may leave a request unanswered before new work waits for it rather than joins its
// queue.
const suspectAfter = time.Second

// dialling is the run of attempts to connect that tmux has left unanswered.
type dialling struct {
	since    time.Time // zero once tmux has answered, even with a refusal
	failedAt time.Time // zero while an attempt is under way
}

// overdue is how long an answer has been due. With nobody asking, that is soon no longer known.
func (d dialling) overdue() time.Duration {
	if d.since.IsZero() || (!d.failedAt.IsZero() && time.Since(d.failedAt) > suspectAfter) {
		return 0
	}
	return time.Since(d.since)
}

// dial times one attempt to connect.
func (l *Link) dial(connect func() error) error {
	l.mu.Lock()
	l.dialling = dialling{since: time.Now().Add(-l.dialling.overdue())}
	l.mu.Unlock()
	err := connect()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dialling.failedAt = time.Now(); !fault.Unanswered(err) {
		l.dialling = dialling{}
	}
	return err
}

// silence is how long an answer has been due, and on which connection if on any.
func (l *Link) silence() (longest time.Duration, on *Connection) {
	l.mu.Lock()
	connections := slices.Clone(l.connections)
	if len(connections) == 0 {
		longest = l.dialling.overdue()
	}
	l.mu.Unlock()
	for _, c := range connections {
		if silent := c.Silence(); silent > longest {
			longest, on = silent, c
		}
	}
	return longest, on
}

// Answers reports that there is a connection, and that no answer has been due for as long as within.
func (l *Link) Answers(within time.Duration) bool {
	silent, _ := l.silence()
	return l.Connections() > 0 && silent < within
}

// AwaitAnswer returns at once unless tmux has left earlier requests unanswered. Then it waits for
// tmux, and fails when it has been silent for ten seconds of a call that began at since. So calls
// that queued behind each other give up together, and are known to have done nothing.
func (l *Link) AwaitAnswer(ctx context.Context, since time.Time) error {
	silent, c := l.silence()
	return l.awaitAnswer(ctx, min(silent, time.Since(since)), silent, c)
}

// awaitAnswer connects if c is nil.
func (l *Link) awaitAnswer(ctx context.Context, waited, silent time.Duration, c *Connection) error {
	if silent < suspectAfter {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, socket.AnswerLimit-waited)
	defer cancel()
	err := limited.Err()
	if c != nil {
		_, err = c.Do(limited)
	} else if err == nil {
		_, err = l.Connect(limited, "")
	}
	if ctx.Err() == nil && fault.Unanswered(err) {
		return l.SilentError()
	}
	return ctx.Err()
}

// SilentError says that nothing was sent, since tmux does not answer.
func (l *Link) SilentError() error {
	return fault.Unreachable("not run: tmux on %s did not answer in %s, so nothing was sent; "+
		"it may be stopped or overloaded, so try again once it runs", l.socket, socket.AnswerLimit)
}
