package tools

import (
	"cmp"
	"container/list"
	"context"
	"sync"
)

// lanes keeps a client's ordered calls in order, with one queue for each tmux server, so that a slow
// server delays no other.
type lanes struct {
	mu     sync.Mutex
	queues map[serverArgs]*list.List // of *turn; an empty queue is deleted
}

// turn is a call's place in its lane. The zero value holds none.
type turn struct {
	lane  serverArgs
	place *list.Element
	ready chan struct{} // closed on reaching the front; nil if it began there
}

// laneOf names a server the same way whether or not the caller spelt out the defaults.
func (s *Service) laneOf(input any) serverArgs {
	var lane serverArgs
	if in, ok := input.(interface{ chosenServer() serverArgs }); ok {
		lane = in.chosenServer()
	}
	if hosts := s.config.Live.Hosts; lane.Host == "" && len(hosts) > 0 {
		lane.Host = hosts[0]
	}
	lane.SocketName = cmp.Or(lane.SocketName, s.config.Live.SocketName, "default")
	return lane
}

// take queues the turns in one step. A turn then only ever waits for turns taken before it, which is
// why batches that cross lanes cannot deadlock.
func (l *lanes) take(turns ...*turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range turns {
		l.enqueue(t)
	}
}

func (l *lanes) enqueue(t *turn) {
	queue := l.queues[t.lane]
	if queue == nil {
		if l.queues == nil {
			l.queues = make(map[serverArgs]*list.List)
		}
		queue = list.New()
		l.queues[t.lane] = queue
		t.ready = nil
	} else {
		t.ready = make(chan struct{})
	}
	t.place = queue.PushBack(t)
}

// await returns when t is at the front of its lane. A turn that was given up joins at the back.
func (l *lanes) await(ctx context.Context, t *turn) error {
	l.mu.Lock()
	if t.place == nil {
		l.enqueue(t)
	}
	ready := t.ready
	l.mu.Unlock()
	if ready != nil {
		select {
		case <-ready:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// giveUp takes t out of its lane, wherever it stands. Doing so twice is harmless.
func (l *lanes) giveUp(t *turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.place == nil {
		return
	}
	queue := l.queues[t.lane]
	wasFirst := queue.Front() == t.place
	queue.Remove(t.place)
	t.place = nil
	if queue.Len() == 0 {
		delete(l.queues, t.lane)
	} else if wasFirst {
		close(queue.Front().Value.(*turn).ready)
	}
}
