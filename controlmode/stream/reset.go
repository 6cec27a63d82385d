package stream

import (
	"context"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
)

// Reset runs cmds, which clear a pane, and clears the screen of its transcript with it if it is followed.
func (s *Set) Reset(ctx context.Context, paneID string, cmds ...controlmode.Command) error {
	if stream := s.Followed(paneID); stream != nil {
		if err := stream.Sync(ctx); err != nil {
			return err
		}
		if c := stream.connected(); c != nil {
			// clear-history ends a mode, which tmux announces to all clients.
			err := s.link.Exclusively(ctx, func(ctx context.Context) error { return stream.reset(ctx, c, cmds) })
			return fault.AboutPane(paneID, err)
		}
	}
	_, err := s.link.Change(ctx, cmds...)
	return fault.AboutPane(paneID, err)
}

// reset runs cmds and resets the transcript's screen at the same position in the stream, as tmux announces nothing.
func (s *Stream) reset(ctx context.Context, c *connection, cmds []controlmode.Command) error {
	const cancelAndReset = "\x18\x1bc"
	_, err := c.Send(controlmode.Request{Commands: cmds, OnReply: func(_ controlmode.Reply, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil && s.connection == c && !s.holding {
			s.text.Write([]byte(cancelAndReset), time.Now())
			s.account()
		}
	}}).Wait(ctx)
	return s.set.link.ChangeError(err)
}
