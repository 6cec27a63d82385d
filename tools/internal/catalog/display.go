package catalog

import (
	"context"
	"errors"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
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

// withAgentsIDs has tmux write ids with the agents' letter.
var withAgentsIDs = strings.NewReplacer("##", "##", "#D", "#{s/%/%a/:pane_id}", "#{pane_id}", "#{s/%/%a/:pane_id}",
	"#{window_id}", "#{s/@/@a/:window_id}", "#{session_id}", "#{s/[$]/$a/:session_id}")

func runDisplayMessage(ctx context.Context, c *call, in displayMessageInput) (cutText, error) {
	server, id, err := c.paneID(ctx, in.paneArgs)
	if err == nil {
		err = learnTables(ctx, server, id, in.FormatString)
	}
	if err != nil {
		return cutText{}, err
	}
	if c.qualifies(server) {
		in.FormatString = withAgentsIDs.Replace(in.FormatString)
	}
	format, err := tmuxformat.Inert(in.FormatString, c.Panes().Pool.MaskedValue)
	if err != nil {
		return cutText{}, err
	}
	expanded, err := server.Expand(ctx, id, format)
	secrets := c.Panes().Pool.Secrets() // A loop reaches other panes.
	expanded = secrets.RedactLabel(secrets.RedactLines("", []string{expanded}, "")[0])
	return newCutText(in.room().Tail(strings.Split(expanded, "\n"))), err
}

// learnTables learns the credentials that a format could name. tmux's own variables are in lower case.
func learnTables(ctx context.Context, server *live.Server, paneID, format string) error {
	if format == strings.ToLower(format) {
		return server.Survey(ctx, paneID)
	}
	sessions, err := server.Sessions(ctx)
	for _, session := range append(sessions, live.Session{}) {
		if err == nil || errors.Is(err, live.ErrNotFound) {
			_, err = server.Environment(ctx, session.ID)
		}
	}
	return err
}
