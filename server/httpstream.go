package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// httpStream is the response to one HTTP request: plain JSON, or events if anything precedes the answer.
type httpStream struct {
	w      http.ResponseWriter
	closed <-chan struct{} // when its connection is

	mu     sync.Mutex
	events bool // the header of an event stream has been sent
}

func (s *httpStream) gone() <-chan struct{} { return s.closed }

func (s *httpStream) offer(frame []byte) { _ = s.event(frame) }

func (s *httpStream) send(ctx context.Context, frame []byte) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.event(frame)
}

// event writes a frame as an event. Without one it only opens the stream.
func (s *httpStream) event(frame []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.events {
		s.events = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-cache")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	if frame != nil {
		frame = slices.Concat([]byte("event: message\ndata: "), frame, []byte("\n"))
	}
	return s.write(frame)
}

// respond sends the last frame. The status is lost if events have come before.
func (s *httpStream) respond(status int, a answer) {
	if s.events {
		s.offer(a.frame)
		return
	}
	s.w.Header().Set("Content-Type", "application/json")
	s.w.Header().Set("Content-Length", strconv.Itoa(len(a.frame)))
	s.w.WriteHeader(status)
	_ = s.write(a.frame)
}

// write gives up on a client that stops reading, without limiting how long a call may wait.
func (s *httpStream) write(p []byte) error {
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := s.w.Write(p); err != nil {
		return err
	}
	return control.Flush()
}
