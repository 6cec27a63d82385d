package controlmode

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/controlmode/internal/workers"
)

// Bus hands each published item to every subscriber, all in the same order. A
// subscriber that falls behind loses its oldest items and is told how many; it
// slows nobody. The zero value is ready, and all methods are safe for concurrent use.
type Bus[T any] struct {
	active atomic.Bool

	mu     sync.Mutex // also guards the subscriptions' fields
	subs   []*Subscription[T]
	closed bool
}

// Subscription is one subscriber's position on a [Bus].
type Subscription[T any] struct {
	bus  *Bus[T]
	wake chan struct{}

	ring         []T
	first, count int
	missed       int
	closed       bool
}

// Active reports whether anyone is subscribed. It is cheap enough to call
// before building each item.
func (b *Bus[T]) Active() bool { return b.active.Load() }

// Publish gives item to the current subscribers, and never waits for them.
func (b *Bus[T]) Publish(item T) {
	if !b.Active() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.subs {
		if s.count == len(s.ring) {
			s.pop()
			s.missed++
		}
		s.ring[(s.first+s.count)%len(s.ring)] = item
		s.count++
		workers.Wake(s.wake)
	}
}

// Subscribe returns a subscription that keeps up to capacity unread items, and
// at least one. Close it when done.
func (b *Bus[T]) Subscribe(capacity int) *Subscription[T] {
	s := &Subscription[T]{bus: b, wake: make(chan struct{}, 1), ring: make([]T, max(capacity, 1))}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.closed = b.closed; !s.closed {
		b.subs = append(b.subs, s)
		b.active.Store(true)
	}
	return s
}

// Close ends every subscription, present and future.
func (b *Bus[T]) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.subs {
		s.closed = true
		workers.Wake(s.wake)
	}
	b.subs, b.closed = nil, true
	b.active.Store(false)
}

// Next waits for an item. missed counts the items lost just before it. Items
// already published are returned even when ctx is done or after a Close; then
// err is ctx's error or [io.EOF].
func (s *Subscription[T]) Next(ctx context.Context) (item T, missed int, err error) {
	for {
		s.bus.mu.Lock()
		found, closed := s.count > 0, s.closed
		if found {
			item, missed, s.missed = s.pop(), s.missed, 0
		}
		if s.count > 0 || closed {
			workers.Wake(s.wake) // for another goroutine in Next
		}
		s.bus.mu.Unlock()
		switch {
		case found:
			return item, missed, nil
		case closed:
			return item, 0, io.EOF
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
			return item, 0, ctx.Err()
		}
	}
}

// Close ends the subscription.
func (s *Subscription[T]) Close() {
	b := s.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subs = slices.DeleteFunc(b.subs, func(other *Subscription[T]) bool { return other == s })
	b.active.Store(len(b.subs) > 0)
	s.closed = true
	workers.Wake(s.wake)
}

func (s *Subscription[T]) pop() (item T) {
	item, s.ring[s.first] = s.ring[s.first], item
	s.first, s.count = (s.first+1)%len(s.ring), s.count-1
	return item
}
