package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// HTTPPath is where MCP is served.
const HTTPPath = "/mcp"

// defaultHTTPIdle is how long an HTTP client's state outlives its last request.
const defaultHTTPIdle = 30 * time.Minute

// HTTPConfig configures ServeStreamableHTTP.
type HTTPConfig struct {
	Token        string           // the bearer token; required
	Certificate  *tls.Certificate // nil serves plain HTTP
	AllowedHosts []string         // names to accept in Host, beyond loopback, the address dialled and the certificate's
	Idle         time.Duration    // 30 minutes if zero
}

// httpTransport gives each request its client's session, then passes it to mcp-go's handler.
type httpTransport struct {
	server     *Server
	streamable *mcpserver.StreamableHTTPServer
	sessions   *httpSessions
}

// ServeStreamableHTTP serves MCP at HTTPPath until ctx ends. It closes the listener.
func (s *Server) ServeStreamableHTTP(ctx context.Context, listener net.Listener, config HTTPConfig) error {
	defer func() { _ = listener.Close() }()
	if config.Token == "" {
		return errors.New("serving over HTTP needs a bearer token")
	}
	t := s.newHTTPTransport(cmp.Or(config.Idle, defaultHTTPIdle))
	mux := http.NewServeMux()
	mux.Handle(HTTPPath, t)
	web := &http.Server{
		Handler:           newGuard(config, mux),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          stdlog.New(s.log, "", 0),
	}
	failed := make(chan error, 1)
	go func() {
		if config.Certificate == nil {
			failed <- web.Serve(listener)
			return
		}
		web.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*config.Certificate}, MinVersion: tls.VersionTLS12}
		failed <- web.ServeTLS(listener, "", "")
	}()

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	t.sessions.close()
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(closing) != nil {
		_ = web.Close()
	}
	return err
}

func (s *Server) newHTTPTransport(idle time.Duration) *httpTransport {
	t := &httpTransport{server: s}
	t.sessions = &httpSessions{server: s, idle: idle, forget: t.forget, byKey: make(map[string]*httpSession)}
	t.streamable = mcpserver.NewStreamableHTTPServer(s.mcp,
		mcpserver.WithSessionIdManagerResolver(t),
		mcpserver.WithHTTPContextFunc(t.withExchange),
		mcpserver.WithMaxRequestBodyBytes(maxFrameBytes),
		mcpserver.WithDisableLocalhostProtection(true), // the guard is stricter
		// mcp-go logs only a client's going away, which is no fault of ours.
		mcpserver.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)),
	)
	return t
}

// httpRequest is what ServeHTTP found out, on its way to the callbacks from mcp-go.
type httpRequest struct {
	session *httpSession
	message *message
}

type httpRequestKey struct{}

func (t *httpTransport) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w = patientWriter{w, http.NewResponseController(w)}
	m, size := new(message), 0
	switch {
	case r.Method == http.MethodPost:
		var ok bool
		if m, size, ok = readBody(w, r); !ok {
			return
		}
	case r.Method != http.MethodGet && r.Method != http.MethodDelete,
		mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)):
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, nil, rpcErrorf(mcp.INVALID_REQUEST, "%.20s is not served here; use POST", r.Method))
		return
	}
	ses, status, problem := t.sessions.enter(r, m)
	if problem != nil {
		refuse(w, status, m.ID, problem)
		return
	}
	defer t.sessions.leave(ses)
	if r.Method == http.MethodDelete {
		t.sessions.end(ses)
		return
	}
	t.serve(w, r, httpRequest{ses, m}, size)
	if m.Method == mcp.MethodInitialize && !ses.stateless && w.Header().Get(mcpserver.HeaderKeySessionID) == "" {
		t.sessions.end(ses) // the client never learnt its id
	}
}

func (t *httpTransport) serve(w http.ResponseWriter, r *http.Request, found httpRequest, size int) {
	ses, m := found.session, found.message
	ses.introduce(m)
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), httpRequestKey{}, found))
	defer cancel()
	if m.mayBlock() {
		// mcp-go matches cancellations over HTTP, so the key only has to be unique.
		request, problem := ses.begin(rand.Text(), size)
		if problem != nil {
			refuse(w, http.StatusTooManyRequests, m.ID, problem)
			return
		}
		defer ses.finish(request)
	}
	if m.isSubscribe() && !ses.stateless {
		respond(w, http.StatusOK, t.server.subscribe(ctx, ses.session, m))
		return
	}
	// mcp-go sends no answer once the request's context has ended, so the session's end cancels only
	// streams here. Handlers learn of it through session.bind.
	if r.Method == http.MethodGet || m.Method == mcp.MethodSubscriptionsListen {
		defer context.AfterFunc(ses.ctx, cancel)()
	}
	t.streamable.ServeHTTP(w, r.WithContext(ctx))
}

// readBody parses the request's frame and leaves it to be read again. It answers if it cannot.
func readBody(w http.ResponseWriter, r *http.Request) (m *message, size int, ok bool) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxFrameBytes+1))
	if len(body) > maxFrameBytes {
		refuse(w, http.StatusRequestEntityTooLarge, nil, frameTooLarge())
		return nil, 0, false
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, nil, rpcErrorf(mcp.PARSE_ERROR, "reading the request: %v", err))
		return nil, 0, false
	}
	m, problem := parseMessage(body)
	if problem != nil {
		refuse(w, http.StatusBadRequest, m.ID, problem)
		return nil, 0, false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return m, len(body), true
}

func refuse(w http.ResponseWriter, status int, id []byte, problem *rpcError) {
	respond(w, status, problem.frame(id))
}

func respond(w http.ResponseWriter, status int, frame []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(frame)
}

// withExchange puts an exchange in the place of mcp-go's own session.
func (t *httpTransport) withExchange(ctx context.Context, _ *http.Request) context.Context {
	found := ctx.Value(httpRequestKey{}).(httpRequest)
	ses, transport := found.session, mcpserver.ClientSessionFromContext(ctx)
	e := &exchange{
		server: t.server, session: ses.session, message: found.message, ctx: ctx, id: ses.key,
		transport: transport, notifications: transport.NotificationChannel(), subscriptions: ses.subscriptions,
	}
	if ses.stateless {
		e.id = rand.Text() // clients that share a name must not share request ids
	} else if found.message.Method == mcp.MethodInitialize {
		ses.stream.Store(&e.notifications)
	}
	if found.message.Method == mcp.MethodSubscriptionsListen {
		e.subscriptions = &subscriptions{session: ses.session, notify: func(n mcp.JSONRPCNotification) { offer(e.notifications, n) }}
	}
	return t.server.mcp.WithContext(ctx, e)
}

// ResolveSessionIdManager implements mcp-go's SessionIdManagerResolver.
func (t *httpTransport) ResolveSessionIdManager(r *http.Request) mcpserver.SessionIdManager { //nolint:revive // the name is mcp-go's
	found, _ := r.Context().Value(httpRequestKey{}).(httpRequest)
	if found.session == nil {
		return checkedID("")
	}
	return checkedID(found.session.key)
}

// checkedID is the manager for one request, whose session httpSessions has already found or made.
type checkedID string

func (id checkedID) Generate() string            { return string(id) }
func (checkedID) Validate(string) (bool, error)  { return false, nil }
func (checkedID) Terminate(string) (bool, error) { return false, nil }

// forget frees what mcp-go holds for a session, which it does only on a DELETE.
func (t *httpTransport) forget(id string) {
	r := &http.Request{Method: http.MethodDelete, Header: http.Header{mcpserver.HeaderKeySessionID: {id}}}
	t.streamable.ServeHTTP(discardedResponse{}, r)
}

type discardedResponse struct{}

func (discardedResponse) Header() http.Header         { return http.Header{} }
func (discardedResponse) Write(p []byte) (int, error) { return len(p), nil }
func (discardedResponse) WriteHeader(int)             {}

// patientWriter gives up on a client that stops reading, without limiting how long a call may wait.
type patientWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w patientWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(deafLimit))
	defer func() { _ = w.control.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(p)
}

func (w patientWriter) Flush() {
	_ = w.control.SetWriteDeadline(time.Now().Add(deafLimit))
	_ = w.control.Flush()
	_ = w.control.SetWriteDeadline(time.Time{})
}
