package server

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/tools"
)

// The limits on one client.
const (
	maxFrameBytes    = 16 << 20
	maxInFlight      = 4096
	maxInFlightBytes = 2 * maxFrameBytes
)

var (
	errClientCancelled = errors.New("the client cancelled the request")
	errSessionEnded    = errors.New("the session ended")
)

// session is one client's state, from its first message until it leaves.
type session struct {
	client        *tools.Client
	onName        func(string) // may be nil
	subscriptions *subscriptions
	subscribed    atomic.Int32    // how many those and its listen requests hold
	ctx           context.Context // ends with the session
	cancel        context.CancelCauseFunc
	running       sync.WaitGroup

	// notify sends a notification without blocking. It drops one that the client is not there to read.
	notify func(mcp.JSONRPCNotification)

	mu       sync.Mutex
	requests map[string]*request
	bytes    int // the size of the frames in requests
	cleanups []func()
}

// request is a request in flight.
type request struct {
	key    string
	size   int
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (s *Server) newSession(notify func(mcp.JSONRPCNotification)) *session {
	ses := &session{client: s.service.NewClient(""), onName: s.onClient, notify: notify, requests: make(map[string]*request)}
	ses.ctx, ses.cancel = context.WithCancelCause(context.Background())
	ses.subscriptions = &subscriptions{session: ses, notify: notify}
	ses.onClose(ses.client.Close)
	ses.onClose(ses.subscriptions.close)
	return ses
}

// introduce takes the client's name from a message that gives it.
func (s *session) introduce(m *message) {
	if name := m.clientName(); name != "" && name != s.client.Name() {
		s.client.SetName(name)
		if s.onName != nil {
			s.onName(name)
		}
	}
}

// bind returns a context that also ends with the session.
func (s *session) bind(ctx context.Context) (bound context.Context, release func()) {
	bound, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(s.ctx, cancel)
	return bound, func() {
		unlink()
		cancel()
	}
}

// begin admits a request of size bytes, which the caller must finish. key identifies it for cancelling.
func (s *session) begin(key string, size int) (*request, *rpcError) {
	// Small requests always have room, so that large ones cannot keep out a Ctrl-C.
	const small = 4 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ctx.Err() != nil:
		return nil, rpcErrorf(codeBusy, "the session has ended; the request did not run")
	case s.requests[key] != nil:
		return nil, rpcErrorf(mcp.INVALID_REQUEST, "the id %.100s is in use by a request in flight", key)
	case len(s.requests) >= maxInFlight:
		return nil, rpcErrorf(codeBusy, "%d calls are in flight, which is the limit; this one did not run: cancel some or let them end", maxInFlight)
	case size > small && s.bytes+size > maxInFlightBytes:
		return nil, rpcErrorf(codeBusy, "the calls in flight would exceed %d MiB; this one did not run: send it again when they end", maxInFlightBytes>>20)
	}
	r := &request{key: key, size: size}
	r.ctx, r.cancel = context.WithCancelCause(s.ctx)
	s.requests[key] = r
	s.bytes += size
	s.running.Add(1)
	return r, nil
}

// retire frees a request's id and its room. That must precede the answer, on which a client may reuse both.
func (s *session) retire(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests[r.key] == r {
		delete(s.requests, r.key)
		s.bytes -= r.size
	}
}

func (s *session) finish(r *request) {
	s.retire(r)
	r.cancel(nil)
	s.running.Done()
}

func (s *session) cancelRequest(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.requests[key]; r != nil {
		r.cancel(errClientCancelled)
	}
}

// onClose has cleanup run when the session ends, after its requests and in reverse order of adding.
// It is for setting a session up, before anything can close it.
func (s *session) onClose(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// idle returns a channel that is closed once no request is running. None may begin any more.
func (s *session) idle() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		s.running.Wait()
		close(done)
	}()
	return done
}

// close cancels the requests, waits for them while ctx lasts, and frees the client's state.
func (s *session) close(ctx context.Context) {
	s.mu.Lock()
	s.cancel(errSessionEnded)
	s.mu.Unlock()
	select {
	case <-s.idle():
	case <-ctx.Done():
	}
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}
