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

// httpTransport is MCP's streamable HTTP. It gives each message to its client's session.
type httpTransport struct {
	server *Server
	idle   time.Duration
	open   sync.WaitGroup // the sessions that have not been freed

	mu    sync.Mutex
	byKey map[string]*httpSession // nil once closed
}

func (s *Server) newHTTPTransport(idle time.Duration) *httpTransport {
	return &httpTransport{server: s, idle: idle, byKey: make(map[string]*httpSession)}
}

type httpSession struct {
	*session
	key    string      // the session id, or a stateless client's header after a prefix that no id has
	leftAt time.Time   // when its last user left
	users  int         // requests and streams; guarded by httpTransport.mu
	expiry *time.Timer // runs while there are none
}

// enter finds or makes the session of a request, which keeps it from expiring until leave.
func (t *httpTransport) enter(
	r *http.Request, m *message, stateless bool,
) (ses *httpSession, status int, problem *rpcError) {
	key := r.Header.Get(mcpserver.HeaderKeySessionID)
	anonymous := stateless && r.Header.Get(clientHeader) == ""
	switch {
	case anonymous:
		key = t.byHandle(m)
	case stateless:
		key = "name:" + r.Header.Get(clientHeader)
	case m.Method == mcp.MethodInitialize:
		key = rand.Text()
	case key == "":
		return nil, http.StatusBadRequest, rpcErrorf(mcp.INVALID_REQUEST,
			"the %s header is missing: call initialize first", mcpserver.HeaderKeySessionID)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch ses = t.byKey[key]; {
	case t.byKey == nil:
		return nil, http.StatusServiceUnavailable, rpcErrorf(codeBusy,
			"the server is shutting down; the request did not run")
	case ses != nil && ses.shared == stateless:
	case !stateless && m.Method != mcp.MethodInitialize:
		return nil, http.StatusNotFound, rpcErrorf(mcp.INVALID_REQUEST,
			"the session has ended or never existed: call initialize again")
	case len(t.byKey) >= maxHTTPSessions:
		return nil, http.StatusServiceUnavailable, rpcErrorf(codeBusy,
			"%d clients is the limit: end a session with DELETE, or wait for one to expire", maxHTTPSessions)
	default:
		added := &httpSession{session: t.server.newSession(stateless), key: key}
		added.anonymous = anonymous
		added.expiry = time.AfterFunc(t.idle, func() { t.end(added, true) })
		ses, t.byKey[key] = added, added
		t.open.Add(1)
	}
	ses.users++
	ses.expiry.Stop()
	return ses, 0, nil
}

func (t *httpTransport) leave(ses *httpSession) {
	t.mu.Lock()
	if ses.users--; ses.users == 0 && t.byKey[ses.key] == ses {
		ses.leftAt = time.Now()
		ses.expiry.Reset(t.idle)
	}
	t.mu.Unlock()
	if ses.anonymous {
		t.trimAnonymous()
	}
}

// end cancels a session's requests and frees its state.
func (t *httpTransport) end(ses *httpSession, onlyIfUnused bool) {
	t.mu.Lock()
	due := t.byKey[ses.key] == ses && (!onlyIfUnused || ses.users == 0)
	if due {
		delete(t.byKey, ses.key)
	}
	t.mu.Unlock()
	if due {
		t.free(ses)
	}
}

func (t *httpTransport) free(ses *httpSession) {
	defer t.open.Done()
	ses.expiry.Stop()
	ses.close()
	t.server.log.Debug().Str("client", ses.client.Name()).Msg("session ended")
}

// close ends every session and admits no more.
func (t *httpTransport) close() {
	t.mu.Lock()
	for _, ses := range t.byKey {
		go t.free(ses)
	}
	t.byKey = nil
	t.mu.Unlock()
	t.open.Wait()
}
