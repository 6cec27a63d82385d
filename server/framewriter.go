package server

import (
	"context"
	"io"
	"sync"
	"time"
)

// What a client may leave unread.
const (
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
	backlog int
	writing bool
	broken  bool
	moved   time.Time     // when the backlog began or last shrank
	shrunk  chan struct{} // made by a waiter, closed when the backlog shrinks
}

// enqueue queues a frame and reports whether the caller must now drain.
func (w *frameWriter) enqueue(frame []byte) (mustDrain bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken || len(frame) == 0 {
		return false
	}
	w.queue = append(w.queue, frame)
	w.backlog += len(frame)
	if w.writing {
		return false
	}
	w.writing, w.moved = true, time.Now()
	return true
}

// post queues a frame without ever blocking.
func (w *frameWriter) post(frame []byte) {
	if w.enqueue(frame) {
		go w.drain()
	}
}

func (w *frameWriter) drain() {
	for chunk := w.advance(0); chunk != nil; chunk = w.advance(len(chunk)) {
		if _, err := w.out.Write(chunk); err != nil {
			w.abandon()
			w.failed(err)
			return
		}
	}
}

// advance accounts for the bytes just written and returns the next ones, or nil when the writer is done.
func (w *frameWriter) advance(written int) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if written > 0 {
		w.backlog -= written
		if w.queue[0] = w.queue[0][written:]; len(w.queue[0]) == 0 {
			w.queue[0] = nil
			w.queue = w.queue[1:]
		}
		w.moved = time.Now()
		w.wake()
	}
	if len(w.queue) == 0 {
		w.writing = false
		return nil
	}
	return w.queue[0][:min(len(w.queue[0]), writeChunk)]
}

func (w *frameWriter) abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken, w.queue, w.backlog = true, nil, 0
	w.wake()
}

func (w *frameWriter) wake() {
	if w.shrunk != nil {
		close(w.shrunk)
		w.shrunk = nil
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
