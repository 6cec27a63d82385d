package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/tmuxformat"
)

type displayMessageInput struct {
	FormatString string `json:"format_string" required:"true" private:"true"`
	paneArgs
	sizeArgs
}

// withAgentsIDs has tmux write ids with the agents' letter.
var withAgentsIDs = strings.NewReplacer("##", "##", "#D", "#{s/%/%a/:pane_id}", "#{pane_id}", "#{s/%/%a/:pane_id}",
	"#{window_id}", "#{s/@/@a/:window_id}", "#{session_id}", "#{s/[$]/$a/:session_id}")

func displayMessage(ctx context.Context, c *call, d describer, id string, in displayMessageInput) (cutText, error) {
	if c.qualifies(d.server) {
		in.FormatString = withAgentsIDs.Replace(in.FormatString)
	}
	masked, err := c.maskedVariables(ctx, d.server, id, in.FormatString)
	if err != nil {
		return cutText{}, err
	}
	format, err := tmuxformat.Inert(in.FormatString, masked)
	if err != nil {
		return cutText{}, err
	}
	expanded, err := d.server.Tmux.Expand(ctx, id, format)
	secrets := c.Panes().Pool.Vault.Secrets() // A loop reaches other panes.
	expanded = secrets.RedactLabel(secrets.RedactLines("", []string{expanded}, "")[0])
	return newCutText(in.room().Tail(strings.Split(expanded, "\n"))), err
}

// maskedVariables returns the variables of tmux's tables that hold credentials,
// as they may be shown, if the format may name one.
func (c *call) maskedVariables(
	ctx context.Context, server *live.Server, paneID, format string,
) (map[string]string, error) {
	pool, err := c.Panes().Pool, server.Streams.Survey(ctx, paneID)
	words := strings.FieldsFunc(format, func(r rune) bool { return strings.ContainsRune("#{}:?,", r) })
	// tmux's own variables are in lower case.
	if err != nil || format == strings.ToLower(format) && !slices.ContainsFunc(words, pool.Vault.Masks) {
		return nil, err
	}
	sessions, err := server.Tmux.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	shown, secret := map[string]string{}, map[string]bool{}
	for _, session := range append(sessions, tmux.Session{}) {
		env, err := server.Tmux.Environment(ctx, session.ID)
		if err != nil && !errors.Is(err, fault.ErrNotFound) {
			return nil, err
		}
		for name, value := range env.Variables {
			masked := pool.Vault.Secrets().Redact(value)
			secret[name] = secret[name] || masked != value
			if other, seen := shown[name]; seen && other != masked {
				masked = transcript.Redacted // Only tmux knows which table the format means.
			}
			shown[name] = masked
		}
	}
	maps.DeleteFunc(shown, func(name, _ string) bool { return !secret[name] })
	return shown, nil
}
