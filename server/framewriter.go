package server

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

// What a client may leave unread.
const (
	behindBacklog  = 1 << 20  // updates and questions wait
	stalledBacklog = 4 << 20  // congested, if the client has also stopped reading
	largestBacklog = 24 << 20 // congested, however fast it reads
	pausingBacklog = 32 << 20 // no more input is read
	stalledAfter   = 500 * time.Millisecond
	writeChunk     = 64 << 10
)

// frameWriter writes whole frames in the order in which they were queued. It has no goroutine of its
// own: whoever queues a frame while nobody is writing becomes the writer, so an answer normally leaves
// from the goroutine that made it, and at most one goroutine blocks on a client that does not read.
type frameWriter struct {
	out    io.Writer
	failed func(error)

	mu      sync.Mutex
	queue   [][]byte
	backlog int           // unwritten bytes; someone is writing while there are any
	moved   time.Time     // when the backlog began or last shrank
	shrunk  chan struct{} // made by a waiter, closed when the backlog shrinks
}

// enqueue queues a frame and reports whether the caller must now drain.
func (w *frameWriter) enqueue(frame []byte) (mustDrain bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(frame) == 0 {
		return false
	}
	if mustDrain = w.backlog == 0; mustDrain {
		w.moved = time.Now()
	}
	w.queue, w.backlog = append(w.queue, frame), w.backlog+len(frame)
	return mustDrain
}

// post queues a frame without ever blocking.
func (w *frameWriter) post(frame []byte) {
	if w.enqueue(frame) {
		go w.drain()
	}
}

func (w *frameWriter) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 {
		frame := w.queue[0]
		w.queue[0], w.queue = nil, w.queue[1:]
		for chunk := range slices.Chunk(frame, writeChunk) {
			w.mu.Unlock()
			if _, err := w.out.Write(chunk); err != nil {
				w.out = io.Discard
				w.failed(err)
			}
			w.mu.Lock()
			w.backlog, w.moved = w.backlog-len(chunk), time.Now()
			if w.shrunk != nil {
				close(w.shrunk)
				w.shrunk = nil
			}
		}
	}
}

// congested reports whether the client is so far behind that nothing large should be added.
func (w *frameWriter) congested() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.backlog > largestBacklog || w.backlog > stalledBacklog && time.Since(w.moved) > stalledAfter
}

// awaitBacklog waits until at most limit bytes are unwritten. It gives up, returning false, when ctx
// ends or the client reads nothing for as long as patience.
func (w *frameWriter) awaitBacklog(ctx context.Context, limit int, patience time.Duration) bool {
	for {
		w.mu.Lock()
		if w.backlog <= limit {
			w.mu.Unlock()
			return true
		}
		if w.shrunk == nil {
			w.shrunk = make(chan struct{})
		}
		shrunk := w.shrunk
		w.mu.Unlock()
		select {
		case <-shrunk:
		case <-time.After(patience):
			return false
		case <-ctx.Done():
			return false
		}
	}
}
