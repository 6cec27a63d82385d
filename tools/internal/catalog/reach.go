package catalog

import (
	"context"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/dispatch"
)

// This file says which tools do not mean the client's own shell when they get no target, and serves those that see
// both the person's tmux and the agents'.

type reach = dispatch.Reach

func (listWindowsInput) Reach() reach     { return dispatch.ReachDefault }
func (listCommandsInput) Reach() reach    { return dispatch.ReachDefault }
func (searchPanesInput) Reach() reach     { return dispatch.ReachDefault }
func (showEnvironmentInput) Reach() reach { return dispatch.ReachDefault }
func (setEnvironmentInput) Reach() reach  { return dispatch.ReachDefault }
func (loadBufferInput) Reach() reach      { return dispatch.ReachOwn }
func (channelArgs) Reach() reach          { return dispatch.ReachInput }
func (createSessionInput) Reach() reach   { return dispatch.ReachNone }
func (keysBatchInput) Reach() reach       { return dispatch.ReachNone }

func (in listPanesInput) Reach() reach {
	if in.WindowIndex != "" {
		return dispatch.ReachOwn
	}
	return dispatch.ReachDefault
}

func (a scopeArgs) Reach() reach {
	if a.Global || a.asked() == live.ScopeServer {
		return dispatch.ReachDefault
	}
	return dispatch.ReachOwn
}

func (in waitInput) Reach() reach {
	if in.Cursor == "" {
		return dispatch.ReachNone
	}
	return dispatch.ReachDefault
}

// name writes one of a server's ids as the client knows it. Only a result that mixes servers needs it.
func (c *call) name(server *live.Server, id string) string { return c.Panes().Name(server, id) }

// qualifies reports whether the client knows the server's ids with the agents' letter.
func (c *call) qualifies(server *live.Server) bool { return c.name(server, "%0") != "%0" }

// describers returns one for the server that the arguments choose. If they name no socket and no target, and the
// agents' server runs beside that one, its describer follows.
func (c *call) describers(ctx context.Context, args serverArgs, target live.Target) ([]describer, error) {
	server, err := c.Panes().Pool.Server(ctx, args.Host, args.SocketName)
	if err != nil {
		return nil, err
	}
	describers := []describer{c.describer(server, args)}
	if args.SocketName == "" && target == (live.Target{}) {
		if agents := c.Panes().Pool.Beside(ctx, args.Host); agents != nil && agents.MayRun(ctx) {
			describers = append(describers, c.describer(agents, args))
		}
	}
	return describers, nil
}

// onEach reads from one or two servers. If one of two fails, the note says so, and the other's answer stands.
func (c *call) onEach(ctx context.Context, describers []describer, read func(describer) error) (note string, err error) {
	var failures []error
	for _, d := range describers {
		if err = d.server.AwaitAnswer(ctx, c.Arrived()); err == nil {
			err = read(d)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	switch len(failures) {
	case 0:
		return "", nil
	case len(describers):
		return "", failures[0]
	}
	return "One of the two tmux servers could not be read: " + failures[0].Error(), ctx.Err()
}
