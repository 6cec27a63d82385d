package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

const (
	maxHTTPSessions = 1024

	// clientHeader names a client of the stateless protocol, which has no session id.
	clientHeader = "Panewire-Client"
)

// httpSessions are the clients of the HTTP transport.
type httpSessions struct {
	server *Server
	idle   time.Duration
	forget func(id string)
	ending sync.WaitGroup

	mu     sync.Mutex
	byKey  map[string]*httpSession
	closed bool
}

type httpSession struct {
	*session
	key       string // the session id, or a stateless client's name after a prefix that no id has
	stateless bool
	stream    atomic.Pointer[chan<- mcp.JSONRPCNotification] // leads to the client's GET stream

	// Guarded by httpSessions.mu.
	open     int // requests and streams
	lastSeen time.Time
	expiry   *time.Timer
}

// enter finds or makes the session of a request, which keeps it from expiring until leave.
func (h *httpSessions) enter(r *http.Request, m *message) (ses *httpSession, status int, problem *rpcError) {
	key := r.Header.Get(mcpserver.HeaderKeySessionID)
	stateless := m.isStateless() || mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
	switch {
	case stateless:
		key = "name:" + cmp.Or(r.Header.Get(clientHeader), m.clientName())
	case m.Method == mcp.MethodInitialize:
		key = rand.Text()
	case key == "":
		return nil, http.StatusBadRequest, rpcErrorf(mcp.INVALID_REQUEST, "the %s header is missing: call initialize first", mcpserver.HeaderKeySessionID)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch ses = h.byKey[key]; {
	case h.closed:
		return nil, http.StatusServiceUnavailable, rpcErrorf(codeBusy, "the server is shutting down; the request did not run")
	case ses != nil && ses.stateless == stateless:
	case !stateless && m.Method != mcp.MethodInitialize:
		return nil, http.StatusNotFound, rpcErrorf(mcp.INVALID_REQUEST, "the session has ended or never existed: call initialize again")
	case len(h.byKey) >= maxHTTPSessions:
		return nil, http.StatusServiceUnavailable, rpcErrorf(codeBusy, "%d clients is the limit: end a session with DELETE, or wait for one to expire", maxHTTPSessions)
	default:
		ses = h.add(key, stateless)
	}
	ses.open++
	return ses, 0, nil
}

func (h *httpSessions) add(key string, stateless bool) *httpSession {
	ses := &httpSession{key: key, stateless: stateless}
	ses.session = h.server.newSession(func(n mcp.JSONRPCNotification) {
		if stream := ses.stream.Load(); stream != nil {
			offer(*stream, n)
		}
	})
	if !stateless {
		ses.onClose(func() { h.forget(key) })
	}
	ses.expiry = time.AfterFunc(h.idle, func() { h.expire(ses) })
	h.byKey[key] = ses
	return ses
}

func offer(stream chan<- mcp.JSONRPCNotification, n mcp.JSONRPCNotification) {
	select {
	case stream <- n:
	default:
	}
}

func (h *httpSessions) leave(ses *httpSession) {
	h.mu.Lock()
	defer h.mu.Unlock()
	ses.open--
	ses.lastSeen = time.Now()
	if h.byKey[ses.key] == ses {
		ses.expiry.Reset(h.idle)
	}
}

func (h *httpSessions) expire(ses *httpSession) {
	h.endIf(ses, func() bool { return ses.open == 0 && time.Since(ses.lastSeen) >= h.idle })
}

// end cancels a session's requests and frees its state.
func (h *httpSessions) end(ses *httpSession) { h.endIf(ses, func() bool { return true }) }

func (h *httpSessions) endIf(ses *httpSession, due func() bool) {
	h.mu.Lock()
	if h.byKey[ses.key] != ses || !due() {
		h.mu.Unlock()
		return
	}
	delete(h.byKey, ses.key)
	ses.expiry.Stop()
	h.ending.Add(1)
	h.mu.Unlock()

	defer h.ending.Done()
	closing, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	ses.close(closing)
	h.server.log.Debug().Str("client", ses.client.Name()).Msg("session ended")
}

// close ends every session and admits no more.
func (h *httpSessions) close() {
	h.mu.Lock()
	h.closed = true
	all := slices.Collect(maps.Values(h.byKey))
	h.mu.Unlock()
	var ended sync.WaitGroup
	for _, ses := range all {
		ended.Go(func() { h.end(ses) })
	}
	ended.Wait()
	h.ending.Wait()
}
