package live

import (
	"context"
	"errors"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/socket"
)

// agentsLetter follows the sigil of an id on that server, as in %a3,
// so that it cannot be taken for one of the person's.
const agentsLetter = "a"

// AgentsID writes one of tmux's ids as an id on the agents' server. Any other text is returned as it is.
func AgentsID(id string) string {
	if id == "" || !strings.Contains("%@$", id[:1]) || !parse.IsID(id, id[0]) {
		return id
	}
	return id[:1] + agentsLetter + id[1:]
}

// SplitID undoes AgentsID, and reports whether the id was one on the agents' server.
func SplitID(id string) (plain string, onAgents bool) {
	if len(id) > 2 && id[1:2] == agentsLetter && AgentsID(id[:1]+id[2:]) == id {
		return id[:1] + id[2:], true
	}
	return id, false
}

// IsID reports whether text is one of tmux's own ids, such as %3, @2 or $0.
func IsID(text string) bool { return AgentsID(text) != text }

// IsAgents reports whether the server is the one on [socket.Agents].
func (s *Server) IsAgents() bool { return s.socket.Agents }

// isDefault reports whether the server is the one that the caller gets by naming no socket.
func (s *Server) isDefault(ctx context.Context) bool {
	usual, _ := s.pool.server(ctx, s.socket.Machine.Name(), "") // One that cannot be found is another.
	return usual == s
}

// Qualifies reports whether the caller knows this server's ids in the form of [AgentsID].
func (s *Server) Qualifies(ctx context.Context) bool { return s.IsAgents() && !s.isDefault(ctx) }

// Name writes one of the server's ids as the caller knows it.
func (s *Server) Name(ctx context.Context, id string) string {
	if s.Qualifies(ctx) {
		return AgentsID(id)
	}
	return id
}

// Other returns, of the caller's default server and the agents', the one that s is not.
// It is nil if the caller has only s.
func (s *Server) Other(ctx context.Context) *Server {
	if s.Qualifies(ctx) {
		usual, _ := s.pool.Server(ctx, s.socket.Machine.Name(), "") // One that cannot be found is none.
		return usual
	}
	if s.isDefault(ctx) {
		return s.pool.Beside(ctx, s.socket.Machine.Name())
	}
	return nil
}

// MayRun reports that the server runs, or cannot be asked whether it does.
func (s *Server) MayRun(ctx context.Context) bool { return !errors.Is(s.Probe(ctx), fault.ErrNoServer) }

// Probe fails if the server does not run or answer. It attaches nothing.
func (s *Server) Probe(ctx context.Context) (err error) {
	if s.Link.Connections() == 0 {
		_, err = s.socket.Probe(ctx)
	}
	return err
}

// Beside returns the agents' server of a host, if the caller sees it beside its default one. That is not so
// for a caller that has named a socket, or whose default it is.
func (p *Pool) Beside(ctx context.Context, hostName string) *Server {
	if p.machines[0].CallerOf(ctx).NamesSocket() {
		return nil
	}
	// What keeps it from being found keeps the default one too, and is reported there.
	if agents, err := p.Server(ctx, hostName, socket.Agents); err == nil && agents.Qualifies(ctx) {
		return agents
	}
	return nil
}

// TellBoth is Tell that also reaches a person who sits in the [Server.Other] server, with a text for there.
func (s *Server) TellBoth(ctx context.Context, here, there string) (told bool, err error) {
	told, err = s.Tmux.Tell(ctx, here)
	if other := s.Other(ctx); other != nil {
		toldThere, _ := other.Tmux.Tell(ctx, there) // Not told is all that matters.
		told = told || toldThere
	}
	return told, err
}
