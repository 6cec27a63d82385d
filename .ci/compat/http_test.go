package compat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// paths are those of every release. HTTP has no listing, so a new route needs a line here.
var paths = []string{"/mcp"}

// routes opens a session at each path, listens to it and ends it.
func routes(t *testing.T, origin string) facts {
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"compat","version":"1"}}}`
	f := facts{}
	for _, path := range paths {
		header := http.Header{
			"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		for _, step := range []struct{ method, body string }{{"POST", hello}, {"GET", ""}, {"DELETE", ""}} {
			request, err := http.NewRequest(step.method, origin+path, strings.NewReader(step.body))
			check(t, err)
			request.Header = header.Clone()
			response, err := (&http.Client{Timeout: patience}).Do(request)
			check(t, err)
			check(t, response.Body.Close())
			if session := response.Header.Get("Mcp-Session-Id"); session != "" {
				header.Set("Mcp-Session-Id", session)
			}
			if response.StatusCode < 300 {
				f.add("%s %s succeeds", step.method, path)
			}
		}
	}
	return f
}

func TestRouteCheckTellsBreaksFromAdditions(t *testing.T) {
	released := routes(t, firstRelease(t).serveHTTP(t))
	for want, patterns := range map[string][]string{
		"":                     {"/mcp", "/new"},
		"POST /mcp succeeds":   {"/moved"},
		"GET /mcp succeeds":    {"POST /mcp", "DELETE /mcp"},
		"DELETE /mcp succeeds": {"POST /mcp", "GET /mcp"},
	} {
		mux := http.NewServeMux()
		for _, pattern := range patterns {
			mux.HandleFunc(pattern, func(http.ResponseWriter, *http.Request) {})
		}
		server := httptest.NewServer(mux)
		wantBreak(t, missing(released, routes(t, server.URL)), want)
		server.Close()
	}
}
