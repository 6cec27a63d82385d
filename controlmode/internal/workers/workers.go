// Package workers owns the goroutines that outlast a call.
package workers

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrClosed is what work fails with once its Group is stopped.
var ErrClosed = errors.New("panewire is shutting down")

// Group is a set of goroutines that end together.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	mu      sync.Mutex
}

// NewGroup returns a Group that takes work.
func NewGroup() *Group {
	g := &Group{}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g
}

// Context ends when the Group is stopped.
func (g *Group) Context() context.Context { return g.ctx }

// Go runs work on a goroutine that Wait waits for. It reports false once the Group is stopped.
func (g *Group) Go(work func()) bool {
	done, ok := g.Add()
	if ok {
		go func() {
			defer done()
			work()
		}()
	}
	return ok
}

// Add is Go for work on the caller's own goroutine, which lasts until done is called.
func (g *Group) Add() (done func(), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return nil, false
	}
	g.running.Add(1)
	return g.running.Done, true
}

// Stop refuses new work and ends the context. Only its first call reports true.
func (g *Group) Stop() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.cancel()
	return g.ctx.Err() == nil
}

// Wait returns when all work has ended.
func (g *Group) Wait() { g.running.Wait() }

// Sleep waits for d, or fails when ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Wake leaves a wake-up in a channel of capacity one.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
