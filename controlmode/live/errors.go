package live

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// The kinds of failure, for [errors.Is]. Each error's own text names the cause and the next step.
var (
	// ErrNoServer means that no tmux server listens on the socket.
	ErrNoServer = errors.New("no tmux server")
	// ErrUnreachable means that a server may exist but cannot be spoken to.
	ErrUnreachable = errors.New("tmux is unreachable")
	// ErrNotFound means that a session, window or pane does not exist.
	ErrNotFound = errors.New("not found")
	// ErrInvalid means that a request was refused before anything changed.
	ErrInvalid = errors.New("invalid request")
	// ErrOutcomeUnknown means that a change was sent and its reply was lost. It is never sent again.
	ErrOutcomeUnknown = errors.New("outcome unknown")

	errNoSessions = errors.New("no sessions")
	errPoolClosed = errors.New("panewire is shutting down")
)

// failure gives a message a kind without adding to its text.
type failure struct {
	error
	kind error
}

func (f failure) Unwrap() []error { return []error{f.kind, f.error} }

func fail(kind error, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), kind}
}

func invalid(format string, args ...any) error { return fail(ErrInvalid, format, args...) }

func paneNotFound(id string) error {
	return fail(ErrNotFound, "pane %s does not exist; list_panes shows those that do", id)
}

// nothingRuns reports that there is no server, or one with no session.
func nothingRuns(err error) bool {
	return errors.Is(err, ErrNoServer) || errors.Is(err, errNoSessions)
}

// refusal gives tmux's own errors their kind, and passes the others on.
func refusal(err error) error {
	var refused *controlmode.CommandError
	if errors.As(err, &refused) && strings.HasPrefix(refused.Message, "can't find ") {
		return fail(ErrNotFound, "%w; list_panes shows what exists", err)
	}
	return err
}

// changeError tells a change that did not happen from one that may have.
func (s *Server) changeError(err error) error {
	err = s.explain(err)
	if errors.Is(err, controlmode.ErrNotSent) {
		return err
	}
	for _, lost := range []error{controlmode.ErrTimeout, controlmode.ErrClosed, controlmode.ErrReplyLost, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, lost) {
			return fail(ErrOutcomeUnknown,
				"outcome unknown: the request was sent but no reply came (%w); it was not sent again, so look before you repeat it", err)
		}
	}
	return refusal(err)
}
