package live

import (
	"context"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
)

// Server is the model of the tmux server on one socket. It outlives that
// server, and follows the next one to listen there.
type Server struct {
	Link    *conn.Link     // its connections
	Streams *stream.Set    // its followed panes
	Tmux    *tmux.Commands // what can be read and changed on it

	pool   *Pool
	socket socket.Socket
}

func (p *Pool) newServer(at socket.Socket) *Server {
	s := &Server{pool: p, socket: at}
	s.Streams, s.Link = stream.NewSet(p.Streams, at, conn.Options{
		Workers: p.workers, IdleLimit: p.config.IdleDisconnect,
		Held:     func() bool { return p.holds.Load() > 0 },
		OnAttach: func() { p.keep(s) },
	}, s)
	s.Tmux = tmux.New(at, s.Link, s.Streams, p.Streams, s.withDefault)
	return s
}

// ServerOf returns the server of a [stream.Stream] or a [stream.Event].
func ServerOf(part interface{ Owner() any }) *Server { return part.Owner().(*Server) }

// Host is the machine that the server runs on.
func (s *Server) Host() *host.Host { return s.socket.Machine.Host }

// SocketName is the socket's name, as for tmux -L, or the last part of its path.
func (s *Server) SocketName() string { return s.socket.Name }

// SocketPath is the socket's resolved path.
func (s *Server) SocketPath() string { return s.socket.Path }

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
