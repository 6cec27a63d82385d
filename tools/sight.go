package tools

import (
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
)

const inspectLimit = 5 * time.Second

// sight is what the stream shows of a pane at one moment.
type sight struct {
	status    live.Status
	before    string // left of the cursor
	after     string
	width     int
	alternate bool
	paste     bool
	activeAt  time.Time // the last output or input
}

func look(stream *live.Stream) (s sight) {
	stream.View(func(v live.View) {
		s = sight{status: v.Status, alternate: v.Text.Alternate(), paste: v.Text.PasteMode(), activeAt: lastActive(v)}
		s.width, _ = v.Text.Dimensions()
		s.before, s.after = v.Text.CursorLine()
	})
	return s
}

// glance is the part of a look that is cheap enough for every wake-up.
func glance(stream *live.Stream) (activeAt time.Time, alternate bool) {
	stream.View(func(v live.View) { activeAt, alternate = lastActive(v), v.Text.Alternate() })
	return activeAt, alternate
}

func lastActive(v live.View) time.Time {
	if n := len(v.Inputs); n > 0 {
		return maxTime(v.Inputs[n-1].Time, v.Status.OutputAt)
	}
	return v.Status.OutputAt
}

func inspect(ctx context.Context, stream *live.Stream) (host.State, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectLimit)
	defer cancel()
	status := stream.Status()
	return stream.Server().Host().Inspect(ctx, status.PID, status.TTY)
}
