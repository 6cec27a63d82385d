// Package fifo lets work take its place in a queue at once, and wait for its turn later.
package fifo

import (
	"container/list"
	"context"
	"sync"
)

// Queues has one queue for each key. The zero value is ready.
type Queues[K comparable] struct {
	mu     sync.Mutex
	queues map[K]*list.List // of *Ticket[K]; an empty queue is deleted
}

// Ticket is a place in the queue of its key. It holds none until it joins.
type Ticket[K comparable] struct {
	Key     K
	element *list.Element
	ready   chan struct{} // closed on reaching the front; nil if it began there
}

// Join queues the tickets in one step, and reports whether all are at the front. A ticket then only
// ever waits for those that joined before it, which is why work that crosses queues cannot deadlock.
func (q *Queues[K]) Join(tickets ...*Ticket[K]) (first bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	first = true
	for _, t := range tickets {
		q.join(t)
		first = first && t.ready == nil
	}
	return first
}

func (q *Queues[K]) join(t *Ticket[K]) {
	queue := q.queues[t.Key]
	if queue == nil {
		if q.queues == nil {
			q.queues = make(map[K]*list.List)
		}
		queue = list.New()
		q.queues[t.Key] = queue
		t.ready = nil
	} else {
		t.ready = make(chan struct{})
	}
	t.element = queue.PushBack(t)
}

// Await returns when t is at the front. A ticket that has left joins at the back.
func (q *Queues[K]) Await(ctx context.Context, t *Ticket[K]) error {
	q.mu.Lock()
	if t.element == nil {
		q.join(t)
	}
	ready := t.ready
	q.mu.Unlock()
	if ready != nil {
		select {
		case <-ready:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Leave takes t out of its queue, wherever it stands. Doing so twice is harmless.
func (q *Queues[K]) Leave(t *Ticket[K]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.element == nil {
		return
	}
	queue := q.queues[t.Key]
	wasFirst := queue.Front() == t.element
	queue.Remove(t.element)
	t.element = nil
	if queue.Len() == 0 {
		delete(q.queues, t.Key)
	} else if wasFirst {
		close(queue.Front().Value.(*Ticket[K]).ready)
	}
}

// Len is the number of queues that hold a ticket.
func (q *Queues[K]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.queues)
}
