package server

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"
)

// streamedResponse lets a test read a response while its handler runs, with no network in between.
type streamedResponse struct {
	*httptest.ResponseRecorder
	body *io.PipeWriter
}

func (r streamedResponse) Write(p []byte) (int, error) { return r.body.Write(p) }

type httpRig struct {
	*scriptedResources
	t         *testing.T
	transport *httpTransport
}

func newHTTPRig(t *testing.T) httpRig {
	s, provider := newScriptedServer(t)
	rig := httpRig{provider, t, s.newHTTPTransport(time.Minute)}
	t.Cleanup(rig.transport.close)
	return rig
}

func rigRequest(ctx context.Context, verb, body string, headers ...string) *http.Request {
	r := httptest.NewRequestWithContext(ctx, verb, HTTPPath, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func (h httpRig) do(ctx context.Context, verb, session, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.transport.ServeHTTP(response, rigRequest(ctx, verb, body, mcpserver.HeaderKeySessionID, session))
	return response
}

func (h httpRig) stream(r *http.Request) (await func(fragment string) string) {
	body, writer := io.Pipe()
	go func() {
		h.transport.ServeHTTP(streamedResponse{httptest.NewRecorder(), writer}, r)
		_ = writer.Close()
	}()
	h.t.Cleanup(func() { _ = body.Close() })
	lines := bufio.NewScanner(body)
	return func(fragment string) string {
		for lines.Scan() {
			if strings.Contains(lines.Text(), fragment) {
				return strings.TrimPrefix(lines.Text(), "data: ")
			}
		}
		h.t.Fatalf("the stream ended without %s", fragment)
		return ""
	}
}

// subscribedSession returns a session that holds one subscription, by which its state can be seen.
func (h httpRig) subscribedSession() string {
	id := h.do(h.t.Context(), "POST", "", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`).
		Header().Get(mcpserver.HeaderKeySessionID)
	h.do(h.t.Context(), "POST", id, `{"jsonrpc":"2.0","id":2,"method":"resources/subscribe","params":{"uri":"x"}}`)
	return id
}

func (h httpRig) want(when string, watching, blocked int32) {
	h.t.Helper()
	if synctest.Wait(); h.watching.Load() != watching || h.blocked.Load() != blocked {
		h.t.Fatalf("%s: %d watches and %d waits, want %d and %d", when, h.watching.Load(), h.blocked.Load(), watching, blocked)
	}
}

func TestHTTPClientThatLeavesIsCancelledAndFreed(t *testing.T) {
	const block = `{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"block"}}`
	synctest.Test(t, func(t *testing.T) {
		h := newHTTPRig(t)
		id := h.subscribedSession()
		cancelled := make(chan *httptest.ResponseRecorder, 1)
		go func() { cancelled <- h.do(t.Context(), "POST", id, block) }()
		h.want("waiting", 1, 1)
		h.do(t.Context(), "POST", id, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
		h.want("cancelled", 1, 0)
		if response := <-cancelled; response.Body.Len() > 0 || response.Header().Get("Content-Type") != "text/event-stream" {
			t.Errorf("a cancelled request got %v %s", response.Header(), response.Body)
		}
		go h.do(t.Context(), "POST", id, block)
		h.want("waiting again", 1, 1)
		h.do(t.Context(), "DELETE", id, "")
		h.want("deleted", 0, 0)

		id = h.subscribedSession()
		connected, hangUp := context.WithCancel(t.Context())
		go h.do(connected, "POST", id, block)
		time.Sleep(time.Hour)
		h.want("in a long wait", 1, 1)
		hangUp()
		time.Sleep(time.Hour)
		h.want("hung up", 1, 1)
		h.do(t.Context(), "POST", id, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
		time.Sleep(59 * time.Second)
		h.want("cancelled after hanging up", 1, 0)
		time.Sleep(2 * time.Second)
		h.want("expired", 0, 0)
		if status := h.do(t.Context(), "POST", id, block).Code; status != http.StatusNotFound {
			t.Errorf("an expired session gets status %d", status)
		}
	})
}

func TestHTTPSubscriptionsNotifyInBothGenerations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHTTPRig(t)
		await := h.stream(rigRequest(t.Context(), "GET", "", mcpserver.HeaderKeySessionID, h.subscribedSession()))
		(<-h.changed)()
		await("notifications/resources/updated")

		connected, hangUp := context.WithCancel(t.Context())
		await = h.stream(rigRequest(connected, "POST",
			`{"jsonrpc":"2.0","id":9,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["y"]},`+statelessMeta+`}}`,
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen"))
		await("acknowledged")
		(<-h.changed)()
		await(`"uri":"y"`)
		h.want("listening", 2, 0)
		hangUp()
		h.want("hung up", 1, 0)
	})
}

func TestHTTPChecksHeadersAndMembers(t *testing.T) {
	const (
		version = "Mcp-Protocol-Version"
		call    = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"retrieve_tools","arguments":{"query":"pane"}`
		legacy  = call + `}}`
		modern  = call + `,` + statelessMeta + `}}`
	)
	h := newHTTPRig(t)
	session := []string{mcpserver.HeaderKeySessionID, h.subscribedSession()}
	old := h.do(t.Context(), "POST", "", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}`)
	withBatches := []string{mcpserver.HeaderKeySessionID, old.Header().Get(mcpserver.HeaderKeySessionID)}
	stateless := []string{version, "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "retrieve_tools"}
	with := func(headers []string, more ...string) []string { return slices.Concat(headers, more) }
	for _, c := range []struct {
		verb, body string
		headers    []string
		status     int
		fragment   string
	}{
		{"POST", legacy, session, 200, "structuredContent"},
		{"POST", modern, stateless, 200, `"resultType":"complete"`},
		{"POST", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, session, 202, ""},
		{"POST", `{"jsonrpc":"2.0","id":1,"method":"no/such"}`, session, 200, "-32601"},
		{"POST", legacy, with(session, "Content-Type", "text/plain"), 400, "Content-Type"},
		{"POST", legacy, with(session, version, "2026-01-01"), 400, "-32022"},
		{"DELETE", "", with(session, version, "2026-01-01"), 400, "-32022"},
		{"DELETE", "", with(session, version, "2099-01-01"), 400, "-32022"},
		{"POST", legacy, with(session, version, "latest"), 400, "-32022"},
		{"POST", call + `,"name":"list_panes"}}`, session, 400, "duplicate member"},
		{"POST", strings.Replace(legacy, "method", "Method", 1), session, 400, "-32600"},
		{"POST", modern, nil, 400, "-32020"},
		{"POST", legacy, stateless, 400, "-32602"},
		{"POST", modern, with(stateless, version, "2099-01-01"), 400, "-32020"},
		{"POST", strings.Replace(modern, "2026-07-28", "2099-01-01", 1), with(stateless, version, "2099-01-01"), 400, "-32022"},
		{"POST", strings.Replace(modern, "clientCapabilities", "other", 1), stateless, 400, "-32602"},
		{"POST", modern, with(stateless, "Mcp-Method", "ping"), 400, "-32020"},
		{"POST", modern, with(stateless, "Mcp-Name", "list_panes"), 400, "-32020"},
		{"POST", modern, with(stateless, "Last-Event-ID", "1"), 400, "-32020"},
		{"POST", strings.Replace(modern, "retrieve_tools", "nothing", 1), with(stateless, "Mcp-Name", "nothing"), 400, "-32602"},
		{"POST", strings.Replace(modern, "tools/call", "no/such", 1), with(stateless, "Mcp-Method", "no/such"), 404, "-32601"},
		{"POST", `{"jsonrpc":"2.0","id":1,"result":{"a":1}}`, stateless, 400, "-32600"},
		{"POST", "[" + legacy + "]", session, 400, `{"jsonrpc":"2.0","error":{"code":-32600`},
		{"POST", "[" + legacy + "]", withBatches, 200, `[{"jsonrpc":"2.0","id":1,"result":`},
		{"POST", "[" + call + `,"name":"list_panes"}}]`, withBatches, 200, "duplicate member"},
		{"POST", `[{"jsonrpc":"2.0","method":"notifications/initialized"}]`, withBatches, 202, ""},
		{"POST", "{", with(session, version, "2025-06-18"), 400, `"id":null`},
		{"POST", "{", stateless, 400, `{"jsonrpc":"2.0","error":{"code":-32700`},
		{"GET", "", stateless, 405, "use POST"},
	} {
		response := httptest.NewRecorder()
		h.transport.ServeHTTP(response, rigRequest(t.Context(), c.verb, c.body, c.headers...))
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.fragment) {
			t.Errorf("%s %s with %q: %d %.200s, want %d and %s", c.verb, c.body, c.headers, response.Code, response.Body, c.status, c.fragment)
		}
	}
}
