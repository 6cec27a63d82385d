package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/panewire/panewire/tools/internal/notice"
)

const wakeInterval = 500 * time.Millisecond

// awaitNotices waits until a client that a host has started has something to hear, and returns that without any of
// what a pane has printed: a host gives it to its model with more authority than a result. It returns nothing once no
// notice can come, or a later wait has taken its place.
func (s *Service) awaitNotices(ctx context.Context, hostPID int) []string {
	turns := map[*Client]uint64{}
	for _, c := range s.connected() {
		if config := c.service.config; config.Wake && config.Live.Caller.Launcher() == hostPID {
			turns[c] = c.wakers.Add(1)
		}
	}
	for ticks := time.Tick(wakeInterval); len(turns) > 0; {
		for c, turn := range turns {
			if c.wakers.Load() != turn || !slices.Contains(s.connected(), c) {
				delete(turns, c)
			} else if c.calls.Load() == 0 { // A call's own result would tell it.
				notices, expects := c.notices.TakeToWake(c.service.OnBehalf(ctx), c.project)
				if len(notices) > 0 {
					return notice.Words(notices, false)
				} else if !expects {
					delete(turns, c)
				}
			}
		}
		if len(turns) > 0 {
			select {
			case <-ticks:
			case <-ctx.Done():
				return nil
			}
		}
	}
	return nil
}
