package tmux

import (
	"context"
	"regexp"
	"sync"

	"github.com/panewire/panewire/controlmode/parse"
)

// Respawn runs respawn-pane on a pane, with args after the target.
func (s *Commands) Respawn(ctx context.Context, paneID string, args ...string) error {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return err
	}
	if err := s.CheckTakenOver(ctx, paneID); err != nil {
		return err
	}
	return s.streams.Respawn(ctx, paneID, args)
}

var quotedWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'[^']*'|(?:[^ \\]|\\.)+`)
})

// StartCommand is what Respawn runs if it is given nothing: one shell line, an argv, or no word for the default shell.
func (s *Commands) StartCommand(ctx context.Context, paneID string) ([]string, error) {
	quoted, err := s.Expand(ctx, paneID, "#{pane_start_command}")
	words := quotedWord().FindAllString(quoted, -1)
	for i, word := range words {
		words[i] = parse.Unquote(word)
	}
	return words, err
}
