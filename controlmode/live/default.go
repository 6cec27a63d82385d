package live

import (
	"context"

	"github.com/panewire/panewire/controlmode/tmux"
)

type defaultKey struct{}

// WithDefault returns a context in which what a Target leaves out comes from choose, and not from the first session.
// choose gives a session's, a window's and a pane's id. It may be nil.
func WithDefault(ctx context.Context, choose func(context.Context, *Server) (tmux.Target, error)) context.Context {
	return context.WithValue(ctx, defaultKey{}, choose)
}

// withDefault completes a target that names no session, window or pane.
func (s *Server) withDefault(ctx context.Context, t tmux.Target) (tmux.Target, error) {
	choose, _ := ctx.Value(defaultKey{}).(func(context.Context, *Server) (tmux.Target, error))
	if choose == nil || t != (tmux.Target{WindowIndex: t.WindowIndex}) {
		return t, nil
	}
	chosen, err := choose(WithDefault(ctx, nil), s)
	if t.WindowIndex != "" {
		return tmux.Target{SessionID: chosen.SessionID, WindowIndex: t.WindowIndex}, err
	}
	return chosen, err
}
