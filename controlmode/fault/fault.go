// Package fault has the kinds of failure that work on a tmux server can end in.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// AboutPane words an [ErrNotFound] as that of a pane, and passes other errors on.
func AboutPane(paneID string, err error) error {
	if errors.Is(err, ErrNotFound) {
		return PaneNotFound(paneID)
	}
	return err
}

// Unreadable says that a reply did not have the expected form.
func Unreadable(what string) error {
	return errors.New("tmux's description of " + what + " could not be read; try again")
}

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
	// ErrNoSessions means that a server runs, but has no session to attach to.
	ErrNoSessions = errors.New("no sessions")
)

type failure struct {
	error
	kind error
}

func (f failure) Unwrap() []error { return []error{f.kind, f.error} }

// Mark gives err a kind without adding to its text.
func Mark(err, kind error) error { return failure{err, kind} }

// New returns an error of a kind, with a text as for [fmt.Errorf].
func New(kind error, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), kind}
}

// Invalid returns an [ErrInvalid].
func Invalid(format string, args ...any) error { return New(ErrInvalid, format, args...) }

// Unreachable returns an [ErrUnreachable].
func Unreachable(format string, args ...any) error { return New(ErrUnreachable, format, args...) }

// NotFound returns an [ErrNotFound].
func NotFound(format string, args ...any) error { return New(ErrNotFound, format, args...) }

// PaneNotFound returns the [ErrNotFound] of a pane.
func PaneNotFound(id string) error {
	return NotFound("pane %s does not exist; list_panes shows those that do", id)
}

// NothingRuns reports that there is no server, or one with no session.
func NothingRuns(err error) bool {
	return errors.Is(err, ErrNoServer) || errors.Is(err, ErrNoSessions)
}

// Refusal gives tmux's own errors their kind, and passes the others on.
func Refusal(err error) error {
	refused, ok := errors.AsType[*controlmode.CommandError](err)
	if ok && strings.HasPrefix(refused.Message, "can't find ") {
		return NotFound("%w; list_panes shows what exists", err)
	}
	return err
}

// Unanswered reports that tmux took too long.
func Unanswered(err error) bool {
	return errors.Is(err, controlmode.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}

// NothingSent says of a tmux that stayed silent on the way to a pane that the pane is untouched.
func NothingSent(err error) error {
	if errors.Is(err, controlmode.ErrTimeout) && !errors.Is(err, ErrOutcomeUnknown) {
		return Unreachable("nothing was sent to the pane: %w; try again once it runs", err)
	}
	return err
}
