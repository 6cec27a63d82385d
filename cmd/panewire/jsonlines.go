package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"
)

// header opens every event of run --json and events.
type header struct {
	Type string    `json:"type"`
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

func (h *header) head() *header { return h }

// event is a pointer to a struct that embeds a header.
type event interface{ head() *header }

// eventWriter numbers events and writes each as one line. It is safe for concurrent use.
type eventWriter struct {
	out io.Writer

	mu     sync.Mutex
	seq    uint64
	buffer bytes.Buffer
}

// write sends the events in one piece. One that has no time gets the present.
func (w *eventWriter) write(events ...event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffer.Reset()
	encoder := json.NewEncoder(&w.buffer)
	encoder.SetEscapeHTML(false)
	now := time.Now()
	for _, e := range events {
		w.seq++
		h := e.head()
		if h.Time.IsZero() {
			h.Time = now
		}
		h.Seq, h.Time = w.seq, h.Time.UTC()
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	_, err := w.out.Write(w.buffer.Bytes())
	return err
}

var errReaderStuck = errors.New("standard output is not being read")

// impatientWriter keeps a reader that has stopped reading from holding up an exit: once ctx has
// ended, a write gets a second. After one has failed, all do. It is not safe for concurrent use.
type impatientWriter struct {
	ctx context.Context
	out io.Writer
	err error
}

func (w *impatientWriter) Write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	// A write that is given up on keeps its copy, and its goroutine, until the process exits.
	data, done := bytes.Clone(p), make(chan error, 1)
	go func() {
		_, err := w.out.Write(data)
		done <- err
	}()
	select {
	case w.err = <-done:
	case <-w.ctx.Done():
		select {
		case w.err = <-done:
		case <-time.After(time.Second):
			w.err = errReaderStuck
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}
