package server

import (
	"context"
	"sync"
)

// turns runs the work for each key in the order in which it was queued.
type turns struct {
	mu   sync.Mutex
	last map[string]chan struct{} // closed when the key's latest work has ended
}

// queue returns work that first waits, while ctx lasts, for the earlier work of its key. It must be called.
func (t *turns) queue(ctx context.Context, key string, work func() []byte) func() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil {
		t.last = make(map[string]chan struct{})
	}
	earlier, done := t.last[key], make(chan struct{})
	t.last[key] = done
	return func() []byte {
		defer t.end(key, done)
		if earlier != nil {
			select {
			case <-earlier:
			case <-ctx.Done():
			}
		}
		return work()
	}
}

func (t *turns) end(key string, done chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(done)
	if t.last[key] == done {
		delete(t.last, key)
	}
}
