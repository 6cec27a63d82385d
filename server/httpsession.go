package server

import (
	"crypto/rand"
	"net/http"
	"sync"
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
	open   sync.WaitGroup // the sessions that have not been freed

	mu    sync.Mutex
	byKey map[string]*httpSession // nil once closed
}

type httpSession struct {
	*session
	key    string      // the session id, or a stateless client's header after a prefix that no id has
	leftAt time.Time   // when its last user left
	users  int         // requests and streams; guarded by httpSessions.mu
	expiry *time.Timer // runs while there are none
}

// enter finds or makes the session of a request, which keeps it from expiring until leave.
func (h *httpSessions) enter(
	r *http.Request, m *message, stateless bool,
) (ses *httpSession, status int, problem *rpcError) {
	key := r.Header.Get(mcpserver.HeaderKeySessionID)
	anonymous := stateless && r.Header.Get(clientHeader) == ""
	switch {
	case anonymous:
		key = h.byHandle(m)
	case stateless:
		key = "name:" + r.Header.Get(clientHeader)
	case m.Method == mcp.MethodInitialize:
		key = rand.Text()
	case key == "":
		return nil, http.StatusBadRequest, rpcErrorf(mcp.INVALID_REQUEST,
			"the %s header is missing: call initialize first", mcpserver.HeaderKeySessionID)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch ses = h.byKey[key]; {
	case h.byKey == nil:
		return nil, http.StatusServiceUnavailable, rpcErrorf(codeBusy,
			"the server is shutting down; the request did not run")
	case ses != nil && ses.shared == stateless:
	case !stateless && m.Method != mcp.MethodInitialize:
		return nil, http.StatusNotFound, rpcErrorf(mcp.INVALID_REQUEST,
			"the session has ended or never existed: call initialize again")
	case len(h.byKey) >= maxHTTPSessions:
		return nil, http.StatusServiceUnavailable, rpcErrorf(codeBusy,
			"%d clients is the limit: end a session with DELETE, or wait for one to expire", maxHTTPSessions)
	default:
		added := &httpSession{session: h.server.newSession(stateless), key: key}
		added.anonymous = anonymous
		added.expiry = time.AfterFunc(h.idle, func() { h.end(added, true) })
		ses, h.byKey[key] = added, added
		h.open.Add(1)
	}
	ses.users++
	ses.expiry.Stop()
	return ses, 0, nil
}

func (h *httpSessions) leave(ses *httpSession) {
	h.mu.Lock()
	if ses.users--; ses.users == 0 && h.byKey[ses.key] == ses {
		ses.leftAt = time.Now()
		ses.expiry.Reset(h.idle)
	}
	h.mu.Unlock()
	if ses.anonymous {
		h.trimAnonymous()
	}
}

// end cancels a session's requests and frees its state.
func (h *httpSessions) end(ses *httpSession, onlyIfUnused bool) {
	h.mu.Lock()
	due := h.byKey[ses.key] == ses && (!onlyIfUnused || ses.users == 0)
	if due {
		delete(h.byKey, ses.key)
	}
	h.mu.Unlock()
	if due {
		h.free(ses)
	}
}

func (h *httpSessions) free(ses *httpSession) {
	defer h.open.Done()
	ses.expiry.Stop()
	ses.close()
	h.server.log.Debug().Str("client", ses.client.Name()).Msg("session ended")
}

// close ends every session and admits no more.
func (h *httpSessions) close() {
	h.mu.Lock()
	for _, ses := range h.byKey {
		go h.free(ses)
	}
	h.byKey = nil
	h.mu.Unlock()
	h.open.Wait()
}
