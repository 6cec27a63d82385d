package catalog

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/shells"
)

// This file says, for each tool that can cause a program to run, what a call of it would run.

type (
	plan = dispatch.Plan
	turn = func(dispatch.PaneKey) error
)

// planner resolves targets as the handler will.
type planner struct {
	call
	await turn
	far   string        // set by paneInTurn
	login time.Duration // how long to wait for a shell that is just being opened, which then has a name
}

func planning(ctx context.Context, c dispatch.Call, await turn, purpose shells.Purpose) (context.Context, *planner) {
	p := &planner{call: call{Call: c}, await: await}
	return p.withOwnPane(p.withMadePane(ctx, dispatch.Spec{Tier: dispatch.Mutating}), purpose), p
}

// paneInTurn waits for the input that came before, and then describes the pane.
func (c *planner) paneInTurn(
	ctx context.Context, args paneArgs,
) (server *live.Server, listed tmux.Pane, where string, err error) {
	server, id, err := c.paneID(ctx, args)
	if err != nil {
		return server, listed, "", err
	}
	err = c.await(dispatch.PaneKey{Server: server, ID: id})
	if err == nil {
		listed, err = server.Tmux.FindPane(ctx, tmux.Target{PaneID: id})
	}
	if err == nil && c.Shells().IsOwn(server, id) && (listed.Path == "" || strings.HasPrefix(listed.Command, "tmux")) {
		// A shell that this call has made has no directory yet, and a question without it would be asked again.
		listed, _ = pane.AwaitProgram(ctx, server, listed, "")
	}
	if err == nil && listed.TakenOver {
		err = server.Tmux.CheckTakenOver(ctx, id) // Nobody is asked about what cannot run.
	}
	if p := c.Panes().Followed(server, id); p != nil && c.login > 0 {
		p.AwaitLogin(ctx, c.Started().Add(c.login))
	}
	if c.far = c.farHost(server, listed); c.far != "" {
		listed.Path = "" // It is that of ssh.
	}
	return server, listed, c.inPane(server, id, args.serverArgs, listed.Path), err
}

// farHost names where a pane's input goes, if that is not to its own shell.
func (c *planner) farHost(server *live.Server, listed tmux.Pane) string {
	host := c.Panes().FarHost(server, listed.ID)
	if host == panestate.UnknownHost || host == "" && listed.Command == "ssh" {
		return "an unknown host"
	}
	return host
}

func (c *planner) inPane(server *live.Server, id string, args serverArgs, dir string) string {
	where := "in pane " + c.name(server, id) + location(c, args, "")
	if c.far != "" {
		where += ", logged in to " + c.far
	}
	if dir != "" {
		where += ", in " + dir
	}
	return where
}

func location(c dispatch.Call, args serverArgs, dir string) (words string) {
	if args.SocketName != "" && args.SocketName != socket.Agents {
		words = " of tmux " + args.SocketName
	}
	if host := c.Config().Host(args.Host); host != "" {
		words += " on " + host
	}
	if dir != "" {
		words += ", in " + dir
	}
	return words
}

func (in *runInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	ctx, p := planning(ctx, c, await, shells.ToJudge)
	p.login = c.Config().Limit(in.Timeout)
	server, listed, where, err := p.paneInTurn(ctx, in.paneArgs)
	dir := listed.Path
	if err == nil && (in.Cwd != "" || in.own(c)) {
		if in.own(c) && p.far == "" {
			dir = cmp.Or(c.Shells().Dir(server), dir)
		}
		dir = under(dir, in.Cwd)
		where = p.inPane(server, listed.ID, in.serverArgs, dir)
	}
	if isAbsent(err) && in.target() == (tmux.Target{}) && !c.Config().OwnPane {
		// The handler makes a pane.
		return spawnArgs{StartDirectory: in.Cwd}.planHere(ctx, c, in.serverArgs, in.Command), nil
	}
	return plan{Actions: []policy.Action{policy.Command(in.Command)}, Where: where, Dir: dir, Far: p.far != ""}, err
}

// under is dir as seen from base.
func under(base, dir string) string {
	if path.IsAbs(dir) || strings.HasPrefix(dir, "~") {
		base = ""
	}
	return path.Join(base, dir)
}

func (in *streamInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	if in.PaneID == "" {
		return spawnArgs{}.planHere(ctx, c, in.server(), in.Command), nil
	}
	return (&runInput{Command: in.Command, paneArgs: onePaneArgs{in.PaneID, in.server()}.pane()}).Plan(ctx, c, await)
}

// input fixes paneID, the argument that names the pane, since the active pane may change.
func (c *planner) input(
	ctx context.Context, args paneArgs, paneID *string, input stream.Input, paste panestate.Paste,
) (plan, error) {
	if err := input.Check(); err != nil || pane.Interrupts(input) {
		return plan{}, err
	}
	server, listed, where, err := c.paneInTurn(ctx, args)
	if err != nil {
		return plan{}, err
	}
	*paneID = listed.ID
	p, err := c.Panes().Follow(ctx, server, listed.ID)
	if err != nil {
		return plan{}, err
	}
	intent, err := c.Panes().Intent(ctx, p, input, paste)
	shown := input.Text
	for _, key := range input.Keys {
		shown += "<" + key + ">"
	}
	if intent.Far {
		listed.Path = ""
	}
	return plan{
		Actions: intent.Actions, Where: where, Dir: listed.Path, Far: intent.Far || c.far != "",
		Process: intent.Process, Input: shown,
		Secret: intent.Secret, Unique: intent.Unique, Commit: intent.Commit,
	}, err
}

func (in *sendKeysInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	input, _, _ := in.input()
	ctx, p := planning(ctx, c, await, shells.ToType)
	return p.input(ctx, in.pane(), &in.PaneID, input, panestate.PasteNever)
}

func (in *sendAndWaitInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	ctx, p := planning(ctx, c, await, shells.ToType)
	defer func() { in.note = cmp.Or(p.note, in.note) }()
	return p.input(ctx, in.paneArgs, &in.PaneID, in.input(), panestate.Paste(in.Paste))
}

func (in *pasteInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	ctx, p := planning(ctx, c, await, shells.ToType)
	return p.input(ctx, in.paneArgs, &in.PaneID, stream.Input{Text: in.Text}, pasteIf(in.Bracket))
}

func (in *pasteBufferInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	ctx, p := planning(ctx, c, await, shells.ToType)
	_, content, err := p.buffer(ctx, in.serverArgs, in.BufferName)
	if err != nil {
		return plan{}, err
	}
	return p.input(ctx, in.paneArgs, &in.PaneID, stream.Input{Text: content}, pasteIf(in.Bracket))
}

func pasteIf(bracket bool) panestate.Paste {
	if bracket {
		return panestate.PasteAlways
	}
	return panestate.PasteNever
}

func (in *clickInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	if _, err := in.click(); err != nil {
		return plan{}, err
	}
	target, err := in.pane(c)
	if err != nil {
		return plan{}, err
	}
	const report = "\x1b[M"
	ctx, planner := planning(ctx, c, await, shells.ToType)
	p, err := planner.input(ctx, target, &in.PaneID, stream.Input{Text: report}, panestate.PasteNever)
	p.Input = strings.TrimSpace("<Mouse> " + in.Text)
	return p, err
}

// plan is a new process. Without a command it is the person's own shell, which is always allowed.
func (a spawnArgs) plan(c dispatch.Call, server serverArgs, command string) plan {
	p := plan{Where: "in a new pane" + location(c, server, a.StartDirectory), Dir: a.StartDirectory}
	for _, name := range slices.Sorted(maps.Keys(a.Environment)) {
		p.Actions = append(p.Actions, policy.Variable(name, a.Environment[name]))
	}
	if command != "" {
		p.Actions = append(p.Actions, policy.Command(command))
	}
	return p
}

// planHere is a new process that starts from the client's directory.
func (a spawnArgs) planHere(ctx context.Context, c dispatch.Call, server serverArgs, command string) plan {
	p := a.plan(c, server, command)
	if dir, err := c.Directory(ctx); err == nil && c.Config().Host(server.Host) == "" {
		p.Dir = under(dir, p.Dir)
	}
	return p
}

func (in *processInput) Plan(ctx context.Context, c dispatch.Call, _ turn) (plan, error) {
	if !c.Config().OwnPane && c.Config().Directory == "" {
		return in.plan(c, in.serverArgs, in.Command), nil // Its session has the directory.
	}
	p := in.planHere(ctx, c, in.serverArgs, in.Command)
	server, err := c.Panes().Pool.Server(ctx, in.Host, in.SocketName)
	if err == nil && c.Shells().Dir(server) != "" {
		p.Dir = under(c.Shells().Dir(server), in.StartDirectory)
	}
	return p, err
}

func (in *createSessionInput) Plan(_ context.Context, c dispatch.Call, _ turn) (plan, error) {
	return in.plan(c, in.serverArgs, ""), nil
}

func (in *createWindowInput) Plan(_ context.Context, c dispatch.Call, _ turn) (plan, error) {
	return in.plan(c, in.serverArgs, ""), nil
}

func (in *splitWindowInput) Plan(_ context.Context, c dispatch.Call, _ turn) (plan, error) {
	return in.plan(c, in.serverArgs, in.Shell), nil
}

func (in *respawnPaneInput) Plan(ctx context.Context, c dispatch.Call, await turn) (plan, error) {
	ctx, planner := planning(ctx, c, await, shells.ToType)
	server, listed, _, err := planner.paneInTurn(ctx, in.pane())
	if err != nil {
		return plan{}, err
	}
	p := in.plan(c, in.serverArgs, in.Shell)
	p.Where = "in place of pane " + planner.name(server, listed.ID) + location(c, in.serverArgs, in.StartDirectory)
	if in.Shell != "" {
		return p, nil
	}
	_, argv, err := startedWith(ctx, server, listed.ID)
	if command, wrapped := shell.ProcessCommand(argv); wrapped {
		argv = []string{command}
	}
	if len(argv) == 1 {
		p.Actions = append(p.Actions, policy.Command(argv[0]))
	} else if len(argv) > 1 {
		p.Actions = append(p.Actions, policy.Program(argv...))
	}
	return p, err
}

func (in *setEnvironmentInput) Plan(_ context.Context, c dispatch.Call, _ turn) (plan, error) {
	return plan{
		Actions: []policy.Action{policy.Variable(in.Name, string(in.Value))},
		Where:   "for new panes" + location(c, in.serverArgs, ""),
	}, nil
}

func (in *pipePaneInput) Plan(_ context.Context, c dispatch.Call, _ turn) (plan, error) {
	if in.OutputPath == nil {
		return plan{}, nil
	}
	return plan{
		Actions: []policy.Action{policy.Write(*in.OutputPath)},
		Where:   "for a pane's output" + location(c, in.serverArgs, ""),
	}, nil
}

func (in *setOptionInput) Plan(ctx context.Context, c dispatch.Call, _ turn) (plan, error) {
	ctx, p := planning(ctx, c, nil, shells.ToChange)
	t, err := p.tables(ctx, in.scopeArgs)
	if err != nil {
		return plan{}, err
	}
	name, _, err := t.locate(ctx, in.Option, false)
	if err != nil {
		return plan{}, err
	}
	_, _, noHook := t.locate(ctx, name, true)
	base, _, _ := strings.Cut(name, "[")
	return plan{
		Actions: policy.Option(base, string(in.Value), noHook == nil),
		Where:   "as the option " + name + location(c, in.serverArgs, ""),
	}, nil
}

// runsNothing is the plan of a tool that only stops or wakes what already runs, or leaves the running to its rows.
type runsNothing struct{}

func (runsNothing) Plan(context.Context, dispatch.Call, turn) (plan, error) { return plan{}, nil }
