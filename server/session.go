package server

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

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
	errFrameTooLarge   = rpcErrorf(mcp.INVALID_REQUEST,
		"the frame is larger than the limit of %d MiB and was not run: send less at a time", maxFrameBytes>>20)
)

// session is one client's state, from its first message until it leaves.
type session struct {
	server        *Server
	client        *tools.Client
	shared        bool         // several clients may use it, so an id does not identify a request
	anonymous     bool         // it is a context that HTTP requests reach by a handle, whoever sends them
	parked        atomic.Int32 // its calls that may outlive their requests
	questions     questions
	hasForms      atomic.Bool // its handshake has declared elicitation
	hasRoots      atomic.Bool
	subscriptions *subscriptions
	subscribed    atomic.Int32    // how many those and its listen requests hold
	revision      atomic.Value    // a string
	ctx           context.Context // ends with the session
	cancel        context.CancelCauseFunc
	running       sync.WaitGroup

	mu       sync.Mutex
	requests map[string]*request
	bytes    int // the size of the frames in requests
}

func (s *Server) newSession(shared bool) *session {
	ses := &session{server: s, client: s.service.NewClient(""), shared: shared, requests: make(map[string]*request)}
	ses.ctx, ses.cancel = context.WithCancelCause(context.Background())
	ses.subscriptions = newSubscriptions(ses, nil)
	return ses
}

// introduce takes the client's name and capabilities from a message that gives them.
func (s *session) introduce(m *message) {
	if m.Method == mcp.MethodInitialize {
		s.hasForms.Store(m.Params.Capabilities.hasForms())
		s.hasRoots.Store(m.Params.Capabilities.hasRoots())
	}
	if name := m.clientName(); name != "" && name != s.client.Name() {
		s.client.SetName(name)
		if s.server.onClient != nil {
			s.server.onClient(name)
		}
	}
}

// begin admits a request and gives it its context.
func (s *session) begin(r *request) *rpcError {
	// Small requests always have room, so that large ones cannot keep out a Ctrl-C.
	const small = 4 << 10
	if r.key = idKey(r.ID); s.shared {
		r.key = rand.Text()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ctx.Err() != nil:
		return rpcErrorf(codeBusy, "the session has ended; the request did not run")
	case s.requests[r.key] != nil:
		r.ID = nil // an answer with this id would pass for that of the request in flight
		return rpcErrorf(mcp.INVALID_REQUEST, "the id %.100s is in use by a request in flight", r.key)
	case len(s.requests) >= maxInFlight:
		return rpcErrorf(codeBusy, "%d calls are in flight, which is the limit; this one did not run: "+
			"cancel some or let them end", maxInFlight)
	case r.size > small && s.bytes+r.size > maxInFlightBytes:
		return rpcErrorf(codeBusy, "the calls in flight would exceed %d MiB; this one did not run: "+
			"send it again when they end", maxInFlightBytes>>20)
	}
	r.ctx, r.cancel = context.WithCancelCause(s.ctx)
	s.requests[r.key] = r
	s.bytes += r.size
	s.running.Add(1)
	return nil
}

func (s *session) retire(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.requests, r.key)
	s.bytes -= r.size
}

func (s *session) cancelRequest(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.requests[key]; r != nil {
		r.cancel(errClientCancelled)
	}
}

// awaitIdle waits until no request is running, for at most limit. None may begin any more.
func (s *session) awaitIdle(ctx context.Context, limit time.Duration) {
	ctx, idle := context.WithTimeout(ctx, limit)
	go func() {
		s.running.Wait()
		idle()
	}()
	<-ctx.Done()
}

// close cancels the requests, gives them time to return, and frees the client's state.
func (s *session) close() {
	s.mu.Lock()
	s.cancel(errSessionEnded)
	s.mu.Unlock()
	s.awaitIdle(context.Background(), shutdownGrace)
	s.subscriptions.close()
	s.client.Close()
}
