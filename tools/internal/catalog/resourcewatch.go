package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
)

const (
	// coalesceTime is the least time between two notifications of one resource.
	coalesceTime = 200 * time.Millisecond
	// silentChangeTime is how often a watched resource is read unprompted. tmux announces no
	// change of title or directory, no dead pane, and no split in a session that we are not attached to.
	silentChangeTime = 2 * time.Second
	watchBacklog     = 256
)

// Watch calls changed, a few times a second at most, when the resource at uri has changed,
// ended or come back. Until stop is called its server stays connected. ctx covers the setting up.
func (r *Resources) Watch(ctx context.Context, uri string, changed func()) (stop func(), err error) {
	d, address, err := r.locate(ctx, uri)
	if err != nil {
		return nil, err
	}
	w := &resourceWatch{describer: d, address: address, wake: make(chan struct{}, 1), unfollow: func() {}}
	release := d.server.Hold()
	r.watches.add(r.pool, w)
	undo := func() {
		w.unfollow()
		r.watches.remove(w)
		release()
	}
	seen, err := w.look(ctx)
	if err != nil {
		undo()
		return nil, err
	}
	stopRunning := runUntilStopped(func(ctx context.Context) { w.run(ctx, seen, changed) })
	return sync.OnceFunc(func() {
		stopRunning()
		undo()
	}), nil
}

// runUntilStopped runs work on a goroutine. stop ends its context and waits for it.
func runUntilStopped(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// resourceWatch is one subscription.
type resourceWatch struct {
	describer
	address  resourceAddress
	wake     chan struct{}
	stream   *live.Stream // of the pane whose content is watched
	unfollow func()
}

// resourceState is what a change is seen by. The zero value is a resource that does not exist.
type resourceState struct {
	content  [sha256.Size]byte
	outputAt int64
}

func (w *resourceWatch) look(ctx context.Context) (state resourceState, err error) {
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
	if _, err := w.server.FindPane(ctx, live.Target{PaneID: w.address.paneID}); err != nil {
		return err
	}
	stream, err := w.server.Stream(ctx, w.address.paneID)
	if err != nil {
		return err
	}
	w.unfollow()
	w.stream, w.unfollow = stream, stream.Watch(w.wake, nil)
	return nil
}

func (w *resourceWatch) run(ctx context.Context, seen resourceState, changed func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		case <-time.After(silentChangeTime):
		}
		// While tmux cannot be asked, nothing is known to have changed.
		if now, err := w.look(ctx); now != seen && (err == nil || errors.Is(err, live.ErrNotFound)) {
			seen = now
			changed()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(coalesceTime):
		}
	}
}

// resourceWatches shares one subscription to the bus among all watches, for as long as there are any.
type resourceWatches struct {
	mu        sync.Mutex
	all       map[*resourceWatch]bool
	stopRelay func()
}

func (ws *resourceWatches) add(pool *live.Pool, w *resourceWatch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.all) == 0 {
		events := pool.Subscribe(watchBacklog)
		ws.all = map[*resourceWatch]bool{}
		ws.stopRelay = runUntilStopped(func(ctx context.Context) { ws.relay(ctx, events) })
	}
	ws.all[w] = true
}

func (ws *resourceWatches) remove(w *resourceWatch) {
	ws.mu.Lock()
	delete(ws.all, w)
	last, stopRelay := len(ws.all) == 0, ws.stopRelay
	ws.mu.Unlock()
	if last {
		stopRelay()
	}
}

func (ws *resourceWatches) relay(ctx context.Context, events *controlmode.Subscription[live.Event]) {
	defer events.Close()
	for {
		event, missed, err := events.Next(ctx)
		if err != nil {
			return
		}
		if missed == 0 && !changesStructure(event) {
			continue
		}
		ws.mu.Lock()
		for w := range ws.all {
			if missed > 0 || w.server == event.Server {
				select {
				case w.wake <- struct{}{}:
				default:
				}
			}
		}
		ws.mu.Unlock()
	}
}

// changesStructure leaves out what a watch's own reading causes, failures to connect included.
func changesStructure(event live.Event) bool {
	switch event.Wire.(type) {
	case *controlmode.LayoutChange, *controlmode.WindowAdd, *controlmode.WindowClose, *controlmode.WindowRenamed,
		*controlmode.WindowPaneChanged, *controlmode.SessionRenamed, *controlmode.SessionWindowChanged,
		*controlmode.SessionsChanged, *controlmode.ClientSessionChanged, *controlmode.ClientDetached, *controlmode.Gap:
		return true
	}
	return event.Connection == live.Attached || event.Connection == live.Detached
}
