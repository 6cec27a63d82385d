package catalog

import (
	"context"
	"errors"
	"sync"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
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
	if a.Global || a.asked() == tmux.ScopeServer {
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

// describers returns one for the server that the arguments choose. If they name no socket and no target, that
// of the agents' server follows, unless the client has only one.
func (c *call) describers(ctx context.Context, args serverArgs, target tmux.Target) ([]describer, error) {
	server, err := c.Panes().Pool.Server(ctx, args.Host, args.SocketName)
	if err != nil {
		return nil, err
	}
	describers := []describer{c.describer(server, args)}
	if args.SocketName == "" && target == (tmux.Target{}) {
		if agents := c.Panes().Pool.Beside(ctx, args.Host); agents != nil {
			describers = append(describers, c.describer(agents, args))
		}
	}
	return describers, nil
}

// readEach reads from one or two servers at once, and returns their rows in order. If one of two that run fails, the
// note says so, and the other's rows stand.
func readEach[Row any](ctx context.Context, c *call, describers []describer, read func(describer) ([]Row, error),
) (rows []Row, note string, err error) {
	ask := func(d describer) ([]Row, error) {
		if err := d.server.Link.AwaitAnswer(ctx, c.Arrived()); err != nil {
			return nil, err
		}
		return read(d)
	}
	var second struct {
		asking sync.WaitGroup
		runs   bool
		rows   []Row
		err    error
	}
	if len(describers) > 1 {
		second.asking.Go(func() {
			second.err = describers[1].server.Probe(ctx)
			// One that has not answered is not waited for again.
			if second.runs = !errors.Is(second.err, fault.ErrNoServer); second.runs && !fault.Unanswered(second.err) {
				second.rows, second.err = ask(describers[1])
			}
		})
	}
	rows, err = ask(describers[0])
	second.asking.Wait()
	switch {
	case !second.runs, (err == nil) == (second.err == nil):
		return append(rows, second.rows...), "", err
	case err != nil:
		return second.rows, "The person's tmux could not be read: " + err.Error(), ctx.Err()
	}
	return rows, "The agents' tmux could not be read: " + second.err.Error(), ctx.Err()
}
