package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	stdlog "log"
	"mime"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// HTTPPath is where MCP is served.
const HTTPPath = "/mcp"

// HTTPConfig configures ServeStreamableHTTP.
type HTTPConfig struct {
	Token        string           // the bearer token; required
	Certificate  *tls.Certificate // nil serves plain HTTP
	AllowedHosts []string         // names to accept in Host, beyond loopback, the address dialled and the certificate's
	Idle         time.Duration    // how long a client's state outlives its last request
}

// ServeStreamableHTTP serves MCP at HTTPPath until ctx ends. It closes the listener.
func (s *Server) ServeStreamableHTTP(ctx context.Context, listener net.Listener, config HTTPConfig) error {
	defer func() { _ = listener.Close() }()
	if config.Token == "" {
		return errors.New("serving over HTTP needs a bearer token")
	}
	t := s.newHTTPTransport(config.Idle)
	mux := http.NewServeMux()
	mux.Handle(HTTPPath, t)
	web := &http.Server{
		Handler:           config.guard(mux),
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
	t.close()
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(closing) != nil {
		_ = web.Close()
	}
	return err
}

func (t *httpTransport) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &httpStream{w: w, closed: r.Context().Done()}
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	stateless := mcp.IsModernProtocol(version)
	if r.Method != http.MethodPost && (stateless && mcp.IsValidProtocolVersion(version) ||
		r.Method != http.MethodGet && r.Method != http.MethodDelete) {
		w.Header().Set("Allow", http.MethodPost)
		out.respond(http.StatusMethodNotAllowed,
			rpcErrorf(mcp.INVALID_REQUEST, "%.20s is not served here; use POST", r.Method).answerIn(version, nil))
		return
	}
	m, frame, status, problem := t.read(r)
	var ses *httpSession
	if problem == nil {
		ses, status, problem = t.enter(r, m, stateless)
	}
	if problem != nil {
		out.respond(status, problem.answerIn(version, m.ID))
		return
	}
	defer t.leave(ses)
	switch r.Method {
	case http.MethodPost:
		t.post(r.Context(), ses, m, frame, out)
	case http.MethodDelete:
		t.end(ses, false)
	case http.MethodGet:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(ses.ctx, cancel)()
		out.offer(nil)
		ses.subscriptions.deliver(ctx, out)
	}
}

// read returns a request's message, which is empty unless it is a POST, or else why it is refused.
func (t *httpTransport) read(r *http.Request) (m *message, frame []byte, status int, problem *rpcError) {
	m = new(message)
	if r.Method != http.MethodPost {
		return m, nil, http.StatusBadRequest, checkHeaders(r, m)
	}
	frame, err := io.ReadAll(io.LimitReader(r.Body, maxFrameBytes+1))
	if len(frame) > maxFrameBytes {
		return m, nil, http.StatusRequestEntityTooLarge, errFrameTooLarge
	}
	if err != nil {
		return m, nil, http.StatusBadRequest, rpcErrorf(mcp.PARSE_ERROR, "reading the request: %v", err)
	}
	if m, problem = parseMessage(frame); problem == nil {
		problem = checkHeaders(r, m)
	}
	if problem == nil {
		problem = t.server.checkMembers(r.Context(), m, frame)
	}
	return m, frame, http.StatusBadRequest, problem
}

// checkHeaders refuses a request whose headers do not fit its protocol version or its message.
func checkHeaders(r *http.Request, m *message) *rpcError {
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	stateless := mcp.IsModernProtocol(version)
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case r.Method == http.MethodPost && mediaType != jsonType:
		return rpcErrorf(mcp.INVALID_REQUEST, "Content-Type must be %s", jsonType)
	case version != "" && m.Params.Meta.Version == "" && !mcp.IsValidProtocolVersion(version) &&
		(stateless || m.Method != mcp.MethodInitialize):
		return errUnsupported(version)
	case stateless && m.isResponse():
		return rpcErrorf(mcp.INVALID_REQUEST, "protocol version %.20s has no requests from the server to respond to",
			version)
	case stateless && r.Header.Get(mcp.HeaderLastEventID) != "":
		return rpcErrorf(mcp.HEADER_MISMATCH,
			"protocol version %.20s cannot resume a stream: send the request again with a new id", version)
	case stateless && m.Params.Meta.Version == "":
		return rpcErrorf(mcp.INVALID_PARAMS, "missing or invalid _meta field %s", mcp.MetaKeyProtocolVersion)
	case (stateless || m.isStateless()) && version != m.Params.Meta.Version:
		return rpcErrorf(mcp.HEADER_MISMATCH, "the %s header must be %.20s, as in _meta", mcp.HeaderProtocolVersion,
			m.Params.Meta.Version)
	case !stateless || m.ID == nil:
		return nil
	}
	name := m.Params.Name
	if m.Method == mcp.MethodResourcesRead {
		name = m.Params.URI
	}
	if err := mcp.ValidateStandardHeadersFunc(r.Header.Get, version, m.Method,
		func() (string, bool) { return name, true }); err != nil {
		return rpcErrorf(mcp.HEADER_MISMATCH, "%v", err)
	}
	return nil
}

func (t *httpTransport) post(ctx context.Context, ses *httpSession, m *message, frame []byte, out *httpStream) {
	a, r := ses.receive(m, frame, out)
	if r != nil {
		defer r.finish()
		if ses.shared { // The revisions with a handshake cancel only by a notification.
			defer context.AfterFunc(ctx, func() { r.cancel(errClientCancelled) })()
		}
		if a = r.run(); r.forgotten() {
			out.offer(nil) // A request must get a stream or an answer, and a stream may be empty.
			return
		}
	}
	if m.Method == mcp.MethodInitialize && !ses.shared {
		if a.frame == nil || a.errorCode != 0 {
			t.end(ses, false)
		} else {
			out.w.Header().Set(mcpserver.HeaderKeySessionID, ses.key)
		}
	}
	if a.frame == nil {
		out.w.WriteHeader(http.StatusAccepted)
		return
	}
	if a.errorCode == 0 {
		_ = ses.subscriptions.flush(ctx, out) // for a client that opens no stream of its own
	}
	out.respond(httpStatus(a.errorCode, ses.shared || m.batch != nil), a)
}

// httpStatus is 200 for most errors, unless it is to be telling.
func httpStatus(errorCode int, telling bool) int {
	switch {
	case errorCode == codeBusy:
		return http.StatusTooManyRequests
	case !telling || errorCode == 0 || errorCode == mcp.INTERNAL_ERROR:
		return http.StatusOK
	case errorCode == mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}
