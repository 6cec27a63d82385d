package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
)

var (
	clearPane = define(dispatch.Spec{
		Name: "clear_pane", Tier: dispatch.Mutating, Ordered: true, Destructive: true,
		Description: "Reset a pane's terminal and erase its screen and history.",
	}, runClearPane)

	pipePane = define(dispatch.Spec{
		Name: "pipe_pane", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Copy a pane's raw output to a file from now on; without output_path, stop.",
	}, runPipePane)

	enterCopyMode = define(dispatch.Spec{
		Name: "enter_copy_mode", Tier: dispatch.Mutating, Ordered: true,
		Description: "Put a pane in copy mode and scroll up, for a person to see.",
	}, runEnterCopyMode)

	exitCopyMode = define(dispatch.Spec{
		Name: "exit_copy_mode", Tier: dispatch.Mutating, Ordered: true,
		Description: "Take a pane out of copy mode.",
	}, runExitCopyMode)
)

func runClearPane(ctx context.Context, c *call, in paneArgs) (message, error) {
	server, id, err := c.paneID(ctx, in)
	if err != nil {
		return message{}, err
	}
	return message{"Cleared the screen and history of pane " + id}, server.Tmux.Clear(ctx, id)
}

type pipePaneInput struct {
	OutputPath *string `json:"output_path"`
	Append     bool    `json:"append" default:"true"`
	paneArgs
}

func runPipePane(ctx context.Context, c *call, in pipePaneInput) (message, error) {
	server, id, err := c.paneID(ctx, in.paneArgs)
	switch {
	case err != nil:
		return message{}, err
	case in.OutputPath == nil:
		return stopPipe(ctx, server, id)
	case strings.TrimSpace(*in.OutputPath) == "":
		return message{}, errors.New("output_path is empty; name a file, or leave it out to stop piping")
	}
	file, replaced, err := server.Tmux.Pipe(ctx, id, *in.OutputPath, in.Append)
	said := fmt.Sprintf("Pane %s is now piped to %s", id, file)
	if replaced {
		said += "; its earlier pipe was closed"
	}
	return message{said}, err
}

func stopPipe(ctx context.Context, server *live.Server, paneID string) (message, error) {
	stopped, err := server.Tmux.StopPipe(ctx, paneID)
	if !stopped {
		return message{"Pane " + paneID + " had no pipe to stop"}, err
	}
	return message{"Stopped the pipe of pane " + paneID}, err
}

type enterCopyModeInput struct {
	ScrollUp int `json:"scroll_up" min:"0"`
	paneArgs
}

func runEnterCopyMode(ctx context.Context, c *call, in enterCopyModeInput) (paneInfo, error) {
	return c.changeMode(ctx, in.paneArgs, func(server *live.Server, id string) error {
		return server.Tmux.EnterCopyMode(ctx, id, in.ScrollUp)
	})
}

func runExitCopyMode(ctx context.Context, c *call, in paneArgs) (paneInfo, error) {
	return c.changeMode(ctx, in, func(server *live.Server, id string) error { return server.Tmux.ExitMode(ctx, id) })
}

func (c *call) changeMode(
	ctx context.Context, args paneArgs, change func(server *live.Server, paneID string) error,
) (paneInfo, error) {
	server, id, err := c.paneID(ctx, args)
	if err != nil {
		return paneInfo{}, err
	}
	if err := change(server, id); err != nil {
		return paneInfo{}, err
	}
	pane, err := server.Tmux.FindPane(ctx, tmux.Target{PaneID: id})
	return c.describer(server, args.serverArgs).pane(pane), err
}
