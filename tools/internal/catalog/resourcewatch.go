package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmux"
)

const (
	// coalesceTime is the least time between two notifications of one resource.
	coalesceTime = 200 * time.Millisecond
	// silentChangeTime is how often a watched resource is read unprompted. tmux announces no
	// change of title or directory, no dead pane, and no split in a session that we are not attached to.
	silentChangeTime = 2 * time.Second
)

// Watch calls changed, a few times a second at most, when the resource at uri has changed,
// ended or come back. Until stop is called its server stays connected. ctx covers the setting up.
func (r *Resources) Watch(ctx context.Context, uri string, changed func()) (stop func(), err error) {
	ctx = r.service.OnBehalf(ctx)
	d, address, err := r.locate(ctx, uri)
	if err != nil {
		return nil, err
	}
	w := &resourceWatch{describer: d, address: address, follower: d.server.Streams.NewFollower(0)}
	release := d.server.Link.Hold()
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var worker sync.WaitGroup
	stop = sync.OnceFunc(func() {
		cancel()
		worker.Wait()
		w.follower.Close()
		release()
	})
	seen, err := w.read(ctx)
	if err != nil {
		stop()
		return nil, err
	}
	worker.Go(func() { w.run(running, seen, changed) })
	return stop, nil
}

// resourceWatch is one subscription.
type resourceWatch struct {
	describer
	address  resourceAddress
	follower *stream.Follower
	stream   *stream.Stream // of the pane whose content is watched
}

// resourceState is what a change is seen by. The zero value is a resource that does not exist.
type resourceState struct {
	content  [sha256.Size]byte
	outputAt int64
}

func (w *resourceWatch) read(ctx context.Context) (state resourceState, err error) {
	if w.address.kind == resourceContent {
		if err := w.follow(ctx); err != nil {
			return state, err
		}
		// The client may have read a screen that has since changed back.
		state.outputAt = w.stream.Status().OutputAt.UnixNano()
	}
	resource, err := w.resource(ctx, w.address)
	if err != nil {
		return resourceState{}, err
	}
	state.content = sha256.Sum256([]byte(resource.Text))
	return state, nil
}

// follow has the pane's output wake the watch, and moves on to the next pane of that id after a restart of tmux.
func (w *resourceWatch) follow(ctx context.Context) error {
	if w.stream != nil && !w.stream.Status().Gone {
		return nil
	}
	if _, err := w.server.Tmux.FindPane(ctx, tmux.Target{PaneID: w.address.paneID}); err != nil {
		return err
	}
	stream, err := w.server.Streams.Get(ctx, w.address.paneID)
	if err != nil {
		return err
	}
	w.stream = stream
	w.follower.Add(stream, nil)
	return nil
}

func (w *resourceWatch) run(ctx context.Context, seen resourceState, changed func()) {
	for rest := time.Duration(0); w.follower.Await(ctx, rest, silentChangeTime); rest = coalesceTime {
		// While tmux cannot be asked, nothing is known to have changed.
		if now, err := w.read(ctx); now != seen && (err == nil || errors.Is(err, fault.ErrNotFound)) {
			seen = now
			changed()
		}
	}
}
