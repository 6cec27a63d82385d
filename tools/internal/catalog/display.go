package catalog

import (
	"context"
	"strings"

	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/tmuxformat"
)

var displayMessage = define(dispatch.Spec{
	Name: "display_message", Tier: dispatch.Readonly, Idempotent: true,
	Description: "Expand a tmux format such as #{pane_pid} for a pane; nothing that runs a program.",
}, runDisplayMessage)

type displayMessageInput struct {
	FormatString string `json:"format_string" required:"true" private:"true"`
	paneArgs
	sizeArgs
}

func runDisplayMessage(ctx context.Context, c *call, in displayMessageInput) (cutText, error) {
	format, err := tmuxformat.Inert(in.FormatString)
	if err != nil {
		return cutText{}, err
	}
	server, id, err := c.paneID(ctx, in.paneArgs)
	if err != nil {
		return cutText{}, err
	}
	expanded, err := server.Expand(ctx, id, format)
	return newCutText(in.room().Tail(strings.Split(expanded, "\n"))), err
}
