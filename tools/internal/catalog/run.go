package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/wait"
)

type runInput struct {
	Command         string  `json:"command" required:"true" private:"true"`
	Cwd             string  `json:"cwd" doc:"for this command only"`
	Description     string  `json:"description" private:"true"`
	Background      bool    `json:"run_in_background"`
	Timeout         float64 `json:"timeout" default:"30" min:"0"`
	MaxLines        int     `json:"max_lines" default:"500" min:"1"`
	Force           bool    `json:"force" doc:"at a prompt inside ssh or a container"`
	DiscardTyped    bool    `json:"discard_typed" doc:"clear a half-typed line"`
	SuppressHistory *bool   `json:"suppress_history" doc:"keep it out of the shell's history; true unless configured otherwise"`
	paneArgs

	label string // set for a transfer, which gives up its turn itself
}

// own reports that the command is for the client's own shells.
func (in runInput) own(c dispatch.Call) bool {
	return c.Config().OwnPane && in.target() == (tmux.Target{})
}

type commandResult struct {
	ExitStatus       *int              `json:"exit_status"`
	Outcome          panestate.Outcome `json:"outcome" usual:"exited"`
	On               string            `json:"on,omitempty"`
	PaneID           string            `json:"pane_id"`
	CommandID        string            `json:"command_id"`
	TimedOut         bool              `json:"timed_out" terse:"true" usual:"*"`
	MayStillRun      bool              `json:"command_may_still_run" terse:"true"`
	StatePersisted   bool              `json:"state_persisted" usual:"true"`
	Truncated        bool              `json:"output_truncated" terse:"true" usual:"*"`
	TruncatedLines   int               `json:"output_truncated_lines" terse:"true"`
	TruncatedBytes   int               `json:"output_truncated_bytes,omitempty"`
	HeadLines        int               `json:"output_head_lines,omitempty" usual:"*"`
	LinesMissed      bool              `json:"lines_missed,omitempty"`
	ElapsedSeconds   float64           `json:"elapsed_seconds"`
	EffectiveTimeout float64           `json:"effective_timeout"`
	Hint             string            `json:"hint,omitempty"`
	Note             string            `json:"note,omitempty"`
	Output           []string          `json:"output"`
	Screen           []string          `json:"screen,omitempty"`

	job bool
}

func (r commandResult) Text() string  { return schema.Text(r.withGap()) }
func (r commandResult) Brief() string { return schema.Brief(r.briefFields()) }

// briefFields leaves out that a job keeps no state.
func (r commandResult) briefFields() *commandResult {
	r.StatePersisted = r.StatePersisted || r.job
	return r.withGap()
}

// withGap shows where lines were left out.
func (r commandResult) withGap() *commandResult {
	if r.TruncatedLines > 0 {
		gap := "[… " + phrase.Count(r.TruncatedLines, "line") + " left out …]"
		r.Output = slices.Insert(slices.Clone(r.Output), r.HeadLines, gap)
	}
	return &r
}

// runCommand has two halves. To send the command, submit has [shells.Owner] choose a shell, and
// [pane.Agent.Submit] give it the text. To answer, awaitCommand has [wait.ForCommands] wait for its end.
func runCommand(ctx context.Context, c *call, in runInput) (commandResult, error) {
	if strings.TrimSpace(in.Command) == "" {
		return commandResult{}, errors.New("command is empty; to press Enter use send_keys")
	}
	limit := c.Config().Limit(in.Timeout)
	c.Waiting(limit, nil)
	var cmd *commands.Command
	if err := c.within(ctx, limit+panestate.PromptGrace, func(ctx context.Context) (err error) {
		cmd, err = c.submit(ctx, in, c.Started().Add(limit))
		return err
	}); err != nil {
		return commandResult{}, err
	}
	c.Release()
	if !in.Background {
		out, err := c.awaitCommand(ctx, wait.CommandSet{Commands: []*commands.Command{cmd}}, in.Timeout)
		if out.TimedOut {
			c.Notices().Watch(cmd, out.Outcome, nil)
		}
		return out, err
	}
	c.Notices().Watch(cmd, panestate.InProgress, nil)
	return commandResult{
		Outcome: panestate.InProgress, On: cmd.Host, PaneID: cmd.Stream.PaneID(),
		CommandID: cmd.ID, MayStillRun: true, StatePersisted: !cmd.Subshell,
		ElapsedSeconds: c.elapsed(), Note: phrase.Sentences(c.note, cmd.Note, cmd.Why), job: cmd.Process,
	}, nil
}

func (c *call) submit(ctx context.Context, in runInput, deadline time.Time) (*commands.Command, error) {
	if err := (stream.Input{Text: in.Command}).Check(); err != nil {
		return nil, err
	}
	request := pane.Request{
		Text: in.Command, Dir: in.Cwd, Description: in.Description,
		MaxLines: in.MaxLines, Force: in.Force, Discard: in.DiscardTyped,
		Arrived: c.Arrived(), Deadline: deadline, Yield: c.Release,
		SuppressHistory: *cmp.Or(in.SuppressHistory, new(c.Config().SuppressHistory)),
	}
	if request.Label = in.label; in.label != "" {
		request.Yield = func() {}
	}
	if in.own(c) {
		return c.submitToOwn(ctx, in, request)
	}
	p, err := c.pane(ctx, in.paneArgs)
	if isAbsent(err) && in.target() == (tmux.Target{}) {
		p, err = c.firstPane(ctx, in.serverArgs)
	}
	if err != nil {
		return nil, err
	}
	cmd, err := c.Shells().RunIn(ctx, c, p, request)
	if err != nil && cmd == nil && ctx.Err() == nil {
		// Whatever else stands in the way is the person's doing, and no advice on it would work.
		if taken := p.Server().Tmux.CheckTakenOver(ctx, p.ID()); errors.Is(taken, fault.ErrInvalid) {
			err = taken
		}
	}
	return cmd, err
}

// submitToOwn makes a job of a command for the background, which then keeps no shell busy and outlives the daemon.
func (c *call) submitToOwn(ctx context.Context, in runInput, request pane.Request) (*commands.Command, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return nil, err
	}
	var far string
	if in.Background {
		if far, err = c.Shells().FarHost(ctx, c, server); err != nil {
			return nil, err
		}
	}
	if far != "" {
		request.Note = "Your next commands wait for its end. For them not to, end it in & instead."
	} else if in.Background {
		return c.spawnProcess(ctx, processInput{
			Command: in.Command, MaxLines: in.MaxLines,
			spawnArgs: spawnArgs{StartDirectory: in.Cwd}, serverArgs: in.serverArgs,
			Description: in.Description, detached: true,
		})
	}
	cmd, err := c.Shells().Run(ctx, c, server, request)
	if err == nil {
		c.Panes().AdoptOnce(ctx, server)
	}
	return cmd, err
}

type waitCommandInput struct {
	CommandID  string   `json:"command_id" doc:"default: your newest"`
	CommandIDs []string `json:"command_ids" max:"1000" doc:"several; the first to end wins"`
	All        bool     `json:"all" doc:"wait for each of them"`
	OnlyNew    *bool    `json:"only_new" doc:"leave out output you have had"`
	Timeout    float64  `json:"timeout" default:"30" min:"0"`
	serverArgs
}

// waitCommandResult is about the command that ended the wait.
// With all, that is the first that failed, or that still runs.
type waitCommandResult struct {
	commandResult
	Commands []commandState `json:"commands,omitempty" doc:"Each of command_ids"`
}

type commandState struct {
	CommandID  string            `json:"command_id"`
	Name       string            `json:"name,omitempty"`
	Outcome    panestate.Outcome `json:"outcome"`
	ExitStatus *int              `json:"exit_status"`
	// With all, each that the result is not about has the end of its output.
	EarlierLines int      `json:"earlier_lines,omitempty"`
	Tail         []string `json:"tail,omitempty"`
}

func (r waitCommandResult) Text() string {
	return schema.Text(&waitCommandResult{*r.withGap(), r.Commands})
}
func (r waitCommandResult) Brief() string {
	return schema.Brief(&waitCommandResult{*r.briefFields(), r.Commands})
}

func waitForCommand(ctx context.Context, c *call, in waitCommandInput) (out waitCommandResult, err error) {
	ids := in.CommandIDs
	if in.CommandID != "" && !slices.Contains(ids, in.CommandID) {
		ids = append([]string{in.CommandID}, ids...)
	}
	if len(ids) == 0 {
		newest := c.newestCommand()
		if newest == nil {
			return out, errors.New(`you have run no command, so give "command_id"; list_commands shows the ids`)
		}
		ids = []string{newest.ID}
	}
	set := wait.CommandSet{All: in.All, OnlyNew: *cmp.Or(in.OnlyNew, &c.Panes().OnlyNew)}
	for _, id := range ids {
		cmd, err := c.command(ctx, id, in.serverArgs)
		if err != nil {
			return out, err
		}
		set.Commands = append(set.Commands, cmd)
	}
	c.Waiting(c.Config().Limit(in.Timeout), nil)
	if out.commandResult, err = c.awaitCommand(ctx, set, in.Timeout); len(in.CommandIDs) == 0 {
		return out, err
	}
	for _, cmd := range set.Commands {
		state := commandState{CommandID: cmd.ID, Name: cmd.Name, Outcome: panestate.InProgress}
		if end := cmd.End(); end != nil {
			state.Outcome, state.ExitStatus = end.Outcome, end.Status
		}
		if in.All && cmd.End() != nil && cmd.ID != out.CommandID {
			if cmd.Entry != nil {
				cmd.End().Output, _ = c.Panes().Commands.RecordedOutput(cmd)
			}
			state.Tail, state.EarlierLines = tailOf(cmd, len(set.Commands))
		}
		out.Commands = append(out.Commands, state)
	}
	return out, err
}

// tailOf is the end of the output of one of several commands, which share a bound, and how many lines came before.
func tailOf(cmd *commands.Command, several int) (tail []string, earlier int) {
	const shared = 16000
	within, output := pane.FailureTail, cmd.End().Output
	if cmd.Succeeded() {
		within = pane.SuccessTail
	}
	within.Bytes = min(within.Bytes, shared/several)
	lines := slices.Clone(output.Lines[output.HeadLines:])
	if cmd.Stream != nil { // A secret may have been learnt since they were kept.
		lines = cmd.Stream.Secrets().RedactLines("", lines, "")
	}
	tail, omitted := within.Tail(lines)
	return tail, output.HeadLines + output.Omitted.Lines + omitted.Lines
}

// newestCommand is the client's newest that runs or, since that may just have ended, that is unread, or else its last.
// An earlier one that sits at its prompt, as a REPL does, is not what the client waits for.
func (c *call) newestCommand() *commands.Command {
	mine := c.Panes().Commands.List(func(cmd *commands.Command) bool { return cmd.Client == c.Panes().ID })
	if len(mine) == 0 {
		return nil
	}
	return mine[max(0, slices.IndexFunc(mine, func(cmd *commands.Command) bool {
		return cmd.Unread() ||
			cmd.Running() && (cmd == mine[0] || c.Panes().Of(cmd.Stream).Current().Kind != panestate.Asking)
	}))]
}

// command finds a command by its id, or a job by its name. It may be a job that another process has left in tmux.
func (c *call) command(ctx context.Context, id string, args serverArgs) (*commands.Command, error) {
	store := &c.Panes().Commands
	if cmd, err := store.Find(id); err == nil {
		return cmd, nil
	}
	projects := []string{c.Project(ctx)}
	if c.Config().AllProjects {
		projects = append(projects, "")
	}
	cmd, err := store.Lookup(ctx, id, projects...)
	if err == nil && (cmd.Entry == nil || !cmd.Process || !cmd.Entry.Open()) ||
		err != nil && strings.HasPrefix(id, commands.ProcessTag()) {
		return cmd, err
	} else if err == nil {
		id = cmd.ID
	}
	describers, _ := c.describers(ctx, args, tmux.Target{}) // That the id is not known says more.
	var failure error
	for _, d := range describers {
		failure = cmp.Or(c.Panes().Adopt(ctx, d.server, id), failure)
	}
	if cmd, err = store.Lookup(ctx, id, projects...); err != nil && failure != nil {
		err = fmt.Errorf("command_id %.40q is not known here, and tmux could not be asked: %w", id, failure)
	}
	return cmd, err
}

func (c *call) awaitCommand(ctx context.Context, set wait.CommandSet, timeout float64) (commandResult, error) {
	limit := c.Config().Limit(timeout)
	set.Deadline = c.Started().Add(limit)
	cmd, r, err := wait.ForCommands(ctx, c.Panes(), set)
	var stillRunning string
	if cmd.Entry == nil {
		if c.About(live.ServerOf(cmd.Stream)); len(r.Lines) > 0 {
			c.Shells().LearnFrom(ctx, cmd)
		}
		if stillRunning = c.Shells().StillRunning(cmd); len(set.Commands) == 1 {
			c.Shows(dispatch.PaneKey{Server: live.ServerOf(cmd.Stream), ID: cmd.PaneID()})
		}
	}
	return commandResult{
		ExitStatus: r.Status, Outcome: r.Outcome, PaneID: cmd.PaneID(), CommandID: cmd.ID, job: cmd.Process,
		TimedOut: r.Outcome == panestate.TimedOut, MayStillRun: r.MayStillRun, StatePersisted: !cmd.Subshell,
		On: r.Host, Output: r.Lines, Screen: r.Screen, HeadLines: r.HeadLines, LinesMissed: r.Missed,
		Truncated: r.Omitted.Any(), TruncatedLines: r.Omitted.Lines, TruncatedBytes: r.Omitted.Bytes,
		ElapsedSeconds: c.elapsed(), EffectiveTimeout: phrase.Seconds(limit),
		Hint: phrase.Sentences(hintFor(r.Outcome, "wait_for_command"), restHint(r, cmd.Recorded())),
		Note: phrase.Sentences(c.note, r.Note, stillRunning, c.shortened(r.Outcome, timeout),
			c.Panes().Commands.Trouble(c.Panes().ID)),
	}, err
}

// restHint says how much of the output that was left out can still be read.
func restHint(r pane.Report, recorded bool) string {
	switch {
	case !r.Omitted.Any():
		return ""
	case r.Lost && recorded:
		return "capture_since with this command_id can grep or page all that the record keeps of its output."
	case r.LostLines > 0:
		return "Its first " + phrase.Count(r.LostLines, "line") +
			" can no longer be read; capture_since with this command_id can grep or page the rest."
	case r.Lost:
		return "Some or all of its output is lost; capture_since with this command_id can grep or page what is kept."
	}
	return "capture_since with this command_id can grep or page all of its output."
}
