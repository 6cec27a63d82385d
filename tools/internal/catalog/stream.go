package catalog

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/shells"
	"github.com/panewire/panewire/tools/internal/wait"
)

// StreamRequest is one command to stream.
type StreamRequest struct {
	Text    string
	Timeout time.Duration // from its start; 0 is none, and Config.MaxWait does not apply

	// PaneID is the pane whose shell runs it, under the rules of run_command. If it is empty the
	// command is a job in a session of its own, with this process's directory and environment unless tmux is remote.
	PaneID string
	Force  bool     // as for run_command
	Input  *os.File // for a job: its standard input, in place of its terminal
}

type streamInput struct {
	Command    string `json:"command" private:"true"`
	PaneID     string `json:"pane_id,omitempty"`
	Force      bool   `json:"force,omitempty"`
	SocketName string `json:"socket_name,omitempty"`
}

func (in streamInput) server() serverArgs { return serverArgs{SocketName: in.SocketName} }

// Stream runs a command as a call of run_command, or without a pane of start_process,
// whose handler passes all output on.
func Stream(
	ctx context.Context, client *dispatch.Client, command StreamRequest, listener wait.Listener,
) (ending wait.Ending, err error) {
	name := "run_command"
	if command.PaneID == "" {
		name = "start_process"
	}
	spec := Tools[slices.IndexFunc(Tools, func(t *dispatch.Tool) bool { return t.Name == name })].Spec
	streaming := define(spec, func(ctx context.Context, c *call, in streamInput) (_ wait.Ending, err error) {
		ending, err = c.stream(ctx, command, onePaneArgs{in.PaneID, in.server()}, listener)
		return ending, err
	})
	request := dispatch.Request{
		Tool: spec.Name, Arguments: schema.Encode(nil, &streamInput{command.Text, command.PaneID, command.Force, ""}),
	}
	if result := client.BeginTool(streaming, request).Run(ctx); result.Failed() {
		return wait.Ending{}, errors.New(result.Text)
	}
	return ending, nil
}

// namingListener gives the pane's id as the client knows it.
type namingListener struct {
	wait.Listener
	paneID string
}

func (l namingListener) Started(string) error { return l.Listener.Started(l.paneID) }

func (c *call) stream(
	ctx context.Context, in StreamRequest, where onePaneArgs, listener wait.Listener,
) (_ wait.Ending, err error) {
	var cmd *commands.Command
	var session scratchSession
	cleanUp := func() (note string) {
		ctx := context.WithoutCancel(ctx)
		if err := errors.Join(session.input.Close(ctx), session.remove(ctx)); err != nil {
			return err.Error() + "."
		}
		return ""
	}
	switch {
	case strings.TrimSpace(in.Text) == "":
		err = errors.New("the command is empty")
	case in.PaneID == "":
		if in.Input != nil {
			session.input = &shells.Input{From: in.Input}
		}
		cmd, err = session.start(context.WithoutCancel(ctx), c, in.Text, where.serverArgs)
	default:
		run := runInput{Command: in.Text, Force: in.Force, MaxLines: 1, paneArgs: where.pane()}
		patience := min(cmp.Or(in.Timeout, panestate.StartingAge), panestate.StartingAge)
		cmd, err = c.submit(ctx, run, time.Now().Add(patience))
	}
	if err != nil {
		return wait.Ending{}, errors.New(phrase.Sentences(err.Error(), cleanUp()))
	}
	defer cmd.MarkRead()
	c.Release()
	listener = namingListener{listener, c.name(live.ServerOf(cmd.Stream), cmd.Stream.PaneID())}
	return wait.Stream(ctx, c.Panes(), cmd, in.Timeout, listener, cleanUp), nil
}
