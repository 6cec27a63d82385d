package conn

import (
	"context"
	"errors"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/socket"
)

// Large text goes in pieces, so that tmux serves its other clients in between.
const bufferPiece = 128 << 10

// FillBuffer sets a buffer to text. The caller holds the lock.
func (c *Connection) FillBuffer(ctx context.Context, name, text string, secret bool) error {
	flags := "-b"
	for text != "" {
		piece := text[:min(len(text), bufferPiece)]
		cmd := controlmode.Cmd("set-buffer", flags, name, "--", piece)
		request := controlmode.Request{Commands: []controlmode.Command{cmd}, Secret: secret}
		if _, err := c.Send(request).Wait(ctx); err != nil {
			return err
		}
		text, flags = text[len(piece):], "-ab"
	}
	return nil
}

// DropBuffer deletes what may be left of a buffer after a failure, which stays the error that matters.
// The caller holds the lock.
func (c *Connection) DropBuffer(ctx context.Context, name string, failure error) {
	deleting := c.Send(controlmode.Request{Commands: []controlmode.Command{{"delete-buffer", "-b", name}}})
	if fault.Unanswered(failure) {
		return // A stopped tmux deletes it when it resumes.
	}
	if _, err := deleting.Wait(ctx); errors.Is(err, controlmode.ErrClosed) {
		ctx, cancel := context.WithTimeout(ctx, socket.ProbeLimit)
		defer cancel()
		_, _ = c.link.socket.RunPlain(ctx, nil, "delete-buffe", "-b", name)
	}
}
