package tools

import (
	"context"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
)

// farLook is what a look at a far pane may take besides its round trips: it starts a dozen processes there.
const farLook = time.Second

func isFar(stream *live.Stream) bool { return stream.Server().Host().Remote() }

// lookLimit is lastLook, with room for a link's delay.
func lookLimit(stream *live.Stream) time.Duration {
	if !isFar(stream) {
		return lastLook
	}
	return lastLook + farLook + 4*stream.Server().RoundTrip()
}

// survey is a pane's process state, taken together with a Sync.
type survey struct {
	state    host.State
	unseen   error     // why there is no state
	behind   error     // why the Sync failed
	syncedAt time.Time // all output that could have come by then has come
}

// surveyFar asks for both in the same round trip. Unlike a Sync that follows the state, it may
// miss what a program printed in the instant before it came to rest.
func surveyFar(ctx context.Context, stream *live.Stream) (s survey) {
	inspected := make(chan struct{})
	go func() {
		defer close(inspected)
		s.state, s.unseen = inspect(ctx, stream)
	}()
	if s.behind = stream.Sync(ctx); s.behind == nil {
		s.syncedAt = time.Now()
	}
	<-inspected
	return s
}

// whileSilent returns a context that ends when the pane prints or dies, so that a question
// about its silence does not keep a wait from the answer.
func whileSilent(ctx context.Context, stream *live.Stream, since time.Time, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	wake := make(chan struct{}, 1)
	stop := stream.Watch(wake, nil)
	go func() {
		defer cancel()
		for activeAt, _ := glance(stream); activeAt.Equal(since) && !stream.Status().Dead; activeAt, _ = glance(stream) {
			select {
			case <-wake:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() { cancel(); stop() }
}
