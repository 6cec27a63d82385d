package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/schema"
)

// Reach says which tmux server a call gets if it names neither a target nor a socket.
type Reach int

// Without a [Reacher], arguments that can hold a target have ReachOwn, and all others ReachDefault.
const (
	ReachDefault Reach = iota // the client's default server, which is the person's unless a socket was named
	ReachOwn                  // that of the client's own shell
	ReachInput                // that of the client's latest input
	ReachNone                 // the arguments are left as they are; the handler routes what it needs to
)

// Reacher is arguments whose Reach is not the usual one.
type Reacher interface{ Reach() Reach }

const (
	socketArgument = "socket_name"
	// destinationArgument does not choose what is acted on, and must be on the same server as that.
	destinationArgument = "destination_session"
)

// targetArguments hold an id, a session's name or a place.
var targetArguments = []string{
	"pane_id", "window_id", "session_id", "session_name",
	"source_pane_id", "target_pane_id", "target", destinationArgument,
}

// targets is what a call's arguments say about its server.
type targets struct {
	socket             *string // nil if the tool takes none
	possible, explicit bool    // a target, or a cursor or command that stands for one
	agents, plain      []string
	home, homeIsGoal   bool // the agents' session is named as the target; as the destination
	otherSessionIsGoal bool
}

// readTargets also takes the agents' letter out of the ids.
func readTargets(args any) (t targets) {
	wanted := func(name string) bool {
		return name == socketArgument || name == "cursor" || name == "command_id" ||
			slices.Contains(targetArguments, name)
	}
	schema.EachString(args, wanted, func(name string, _ bool, text *string) {
		isTarget, isGoal := slices.Contains(targetArguments, name), name == destinationArgument
		if name == socketArgument {
			t.socket = text
			return
		}
		t.possible, t.explicit = t.possible || isTarget, t.explicit || *text != "" && !isGoal
		session, _, _ := strings.Cut(*text, ":")
		switch plain, onAgents := live.SplitID(*text); {
		case !isTarget || *text == "":
		case onAgents && name != "session_name":
			*text, t.agents = plain, append(t.agents, plain)
		case live.IsID(plain):
			t.plain = append(t.plain, plain)
		case isGoal:
			t.homeIsGoal, t.otherSessionIsGoal = *text == tmux.HomeName, *text != tmux.HomeName
		case session == tmux.HomeName:
			t.home = true
		}
	})
	return t
}

// routed gives a call the agents' tmux server where that is meant, by naming its socket in the arguments.
// So a policy's plan and the handler see the same server, and only tmux's own ids.
func routed(ctx context.Context, c *call, next func(context.Context) Result) Result {
	if err := c.Route(ctx, c.input); err != nil {
		return *failure(OutcomeError, "%v", err)
	}
	if c.tool.Tier == Readonly {
		ctx = conn.OnlyReading(ctx)
	} else if _, runs := c.input.(Planner); runs {
		c.roots(ctx) // Now, so that the wait for the host takes nothing from a handler's time to reach tmux.
		if ctx.Err() != nil {
			return notStarted
		}
	}
	result := next(ctx)
	if result.Failed() {
		result.Text = c.naming.prose(result.Text)
	}
	return result
}

func (c *call) Route(ctx context.Context, args any) error {
	reacher, unusual := args.(Reacher)
	if unusual && reacher.Reach() == ReachNone {
		return nil
	}
	if err := c.findCommandsPane(ctx, args); err != nil {
		return err
	}
	t, reach := readTargets(args), ReachDefault
	if t.socket == nil {
		return nil
	}
	if unusual {
		reach = reacher.Reach()
	} else if t.possible {
		reach = ReachOwn
	}
	named, hostName := *t.socket, chosenBy(args).host
	onAgents, err := c.meansAgents(ctx, t, reach, hostName)
	if err != nil {
		return err
	}
	if _, runs := args.(Planner); runs && t.possible {
		c.client.inputOnAgents.Store(&onAgents)
	}
	if c.naming = (naming{agentIDs: t.agents}); !onAgents {
		return nil
	}
	*t.socket = socket.Agents
	agents, err := c.Panes().Pool.Server(ctx, hostName, socket.Agents)
	if err != nil {
		return nil //nolint:nilerr // The handler meets it too, and knows what it means.
	}
	c.About(agents)
	if c.naming.qualified && named != socket.Agents && (len(t.plain) > 0 || t.otherSessionIsGoal) {
		return errTwoServers
	}
	return nil
}

// findCommandsPane lets a running command's id, or a job's name, stand for the pane_id.
func (c *call) findCommandsPane(ctx context.Context, args any) (err error) {
	isPane := func(name string) bool { return name == "pane_id" }
	schema.EachString(args, isPane, func(name string, _ bool, text *string) {
		if !isPane(name) || *text == "" || strings.ContainsAny(*text, "%@$:") {
			return
		}
		*text, err = c.paneOfCommand(ctx, *text, chosenBy(args))
	})
	return err
}

// paneOfCommand returns an id that is no command's as it is, and the handler then says what a pane's looks like.
func (c *call) paneOfCommand(ctx context.Context, id string, chosen lane) (string, error) {
	store := &c.Panes().Commands
	cmd, _ := store.Lookup(ctx, id, c.Project(ctx))
	if cmd == nil {
		return id, nil
	}
	named, err := c.Panes().Pool.Server(ctx, chosen.host, chosen.socketName)
	if err != nil {
		return id, err
	}
	for _, server := range []*live.Server{c.Panes().Pool.Beside(ctx, chosen.host), named} {
		if server != nil && cmd.Entry != nil && cmd.Process && cmd.Entry.Open() {
			err = errors.Join(err, c.Panes().Adopt(conn.OnlyReading(ctx), server, cmd.ID))
		}
		// The pane of one that has ended may run another by now.
		if known, _ := store.Find(cmd.ID); known != nil && known.End() == nil && live.ServerOf(known.Stream) == server {
			return server.Name(ctx, known.PaneID()), nil
		}
	}
	return id, cmp.Or(err, fmt.Errorf("nothing was done: %q is not known to run on this tmux server; "+
		"wait_for_command or capture_since with that command_id says what became of it", id))
}

var errTwoServers = errors.New("nothing was done: " +
	"the arguments name things on two tmux servers, and tmux can neither move nor swap between them. " +
	"Ids such as %a3, and your own shell, are on the agents' server; ids without the letter are on the person's")

func (c *call) meansAgents(ctx context.Context, t targets, reach Reach, hostName string) (bool, error) {
	switch latest := c.client.inputOnAgents.Load(); {
	case len(t.agents) > 0 || *t.socket != "":
		return len(t.agents) > 0 || *t.socket == socket.Agents, nil
	case reach == ReachInput && latest != nil:
		return *latest, nil
	}
	own := c.Config().OwnPane
	if byDefault := own && !t.explicit && reach != ReachDefault; !byDefault && !t.home && !t.homeIsGoal {
		return false, nil
	}
	agents := c.Panes().Pool.Beside(ctx, hostName)
	switch {
	case agents == nil:
		return false, nil
	case reach == ReachInput:
		return agents.MayRun(ctx), nil
	case own && !t.explicit && reach == ReachOwn:
		return true, nil
	}
	onAgents, err := c.homeIsOnAgents(ctx, agents, hostName)
	if onAgents && !t.home {
		err = errTwoServers
	}
	return onAgents, err
}

// homeIsOnAgents decides which server the name of the agents' session means. A person may have a session of that name.
func (c *call) homeIsOnAgents(ctx context.Context, agents *live.Server, hostName string) (bool, error) {
	persons, err := c.Panes().Pool.Server(ctx, hostName, "")
	if err != nil {
		return false, err
	}
	var ids [2]string
	for i, server := range []*live.Server{persons, agents} {
		session, err := server.Tmux.FindSession(conn.OnlyReading(ctx), tmux.Target{SessionName: tmux.HomeName})
		if ids[i] = session.ID; err != nil && !errors.Is(err, fault.ErrNotFound) {
			return false, err
		}
	}
	if ids[0] != "" && ids[1] != "" {
		return false, fmt.Errorf("two sessions are named %s, the person's (%s) and the agents' (%s); "+
			"use an id, as list_panes gives them",
			tmux.HomeName, ids[0], live.AgentsID(ids[1]))
	}
	return ids[0] == "" && (ids[1] != "" || c.Config().OwnPane), nil
}
