package live

import (
	"context"
	"sync"
)

// flights lets callers share one run of slow work, which goes on when they give
// up: a half-finished attach or seed must not be abandoned.
type flights struct {
	mu      sync.Mutex
	running map[string]*flight
}

type flight struct {
	done chan struct{}
	err  error
}

func (f *flights) do(ctx context.Context, p *Pool, key string, work func(context.Context) error) error {
	f.mu.Lock()
	run := f.running[key]
	if run == nil {
		run = &flight{done: make(chan struct{})}
		started := p.spawn(func() {
			run.err = work(p.ctx)
			f.mu.Lock()
			delete(f.running, key)
			f.mu.Unlock()
			close(run.done)
		})
		if !started {
			f.mu.Unlock()
			return errPoolClosed
		}
		if f.running == nil {
			f.running = map[string]*flight{}
		}
		f.running[key] = run
	}
	f.mu.Unlock()

	select {
	case <-run.done:
		return run.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
