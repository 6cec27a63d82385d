package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
)

func clearPane(ctx context.Context, _ *call, d describer, id string, _ paneArgs) (message, error) {
	return message{"Cleared the screen and history of pane " + id}, d.server.Tmux.Clear(ctx, id)
}

type pipePaneInput struct {
	OutputPath *string `json:"output_path"`
	Append     bool    `json:"append" default:"true"`
	paneArgs
}

func pipePane(ctx context.Context, _ *call, d describer, id string, in pipePaneInput) (message, error) {
	switch {
	case in.OutputPath == nil:
		return stopPipe(ctx, d.server, id)
	case strings.TrimSpace(*in.OutputPath) == "":
		return message{}, errors.New("output_path is empty; name a file, or leave it out to stop piping")
	}
	file, replaced, err := d.server.Tmux.Pipe(ctx, id, *in.OutputPath, in.Append)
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

func enterCopyMode(ctx context.Context, _ *call, d describer, id string, in enterCopyModeInput) (paneInfo, error) {
	return d.paneAfter(ctx, id, d.server.Tmux.EnterCopyMode(ctx, id, in.ScrollUp))
}

func exitCopyMode(ctx context.Context, _ *call, d describer, id string, _ paneArgs) (paneInfo, error) {
	return d.paneAfter(ctx, id, d.server.Tmux.ExitMode(ctx, id))
}

// paneAfter describes a pane, unless a change to it has failed.
func (d describer) paneAfter(ctx context.Context, id string, failure error) (paneInfo, error) {
	if failure != nil {
		return paneInfo{}, failure
	}
	pane, err := d.server.Tmux.FindPane(ctx, tmux.Target{PaneID: id})
	return d.pane(pane), err
}
