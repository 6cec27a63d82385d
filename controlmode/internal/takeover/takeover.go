// Package takeover says where it is recorded that a person has paused the input of agents.
package takeover

import (
	"context"
	"os"

	"github.com/panewire/panewire/controlmode/fault"
)

// Option says that a person has taken over a pane, or as a server option all of them. Kept in
// tmux, it holds for every panewire process, and tmux tests it in the same step as it delivers input.
const (
	Option = "@panewire-paused"
	// Format is 1 for a pane that is taken over, inside #{...}.
	Format = "?" + Option + ",1,0"
)

// Error refuses input to what a person has taken over.
func Error(what string) error {
	return fault.Invalid("a person has taken over %s, so nothing was sent or changed. "+
		"You can still capture panes and wait, but not run commands or read files; "+
		"go on when they hand it back, which they do with panewire resume", what)
}

type liftedKey struct{}

// Lift returns a context in which no pause holds.
func Lift(ctx context.Context) context.Context { return context.WithValue(ctx, liftedKey{}, true) }

// Lifted reports such a context.
func Lifted(ctx context.Context) bool { return ctx.Value(liftedKey{}) != nil }

// File is the path of a file that exists while a person has taken over every server. It may be empty.
type File string

// Exists costs one stat, so that it can stand before all input.
func (f File) Exists() bool {
	if f == "" {
		return false
	}
	_, err := os.Stat(string(f))
	return err == nil
}

// Check fails if the file exists.
func (f File) Check(ctx context.Context) error {
	if f.Exists() && !Lifted(ctx) {
		return Error("every pane")
	}
	return nil
}
