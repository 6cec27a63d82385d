package e2e

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestHTTPUpdatesArriveWithOrWithoutAStream(t *testing.T) {
	anyTmux(t)
	const updated = `"method":"notifications/resources/updated","params":{"uri":"tmux://sessions"}`
	tmux := tmuxtest.New(t, "set -g automatic-rename off")
	tmux.Session("work", "cat")
	s := startTokenWeb(t, tmux)
	_, session := s.caller()
	post := func(body string) string { return s.expect(200, "POST", body, "Mcp-Session-Id", session).body }
	parseValue(t, post(`{"jsonrpc":"2.0","id":1,"method":"resources/subscribe","params":{"uri":"tmux://sessions"}}`)).want("result", args{})

	tmux.Run("rename-session", "-t", "work", "first")
	tmuxtest.Eventually(t, "an update before an answer", func() bool {
		return strings.Contains(post(`{"jsonrpc":"2.0","id":1,"method":"ping"}`), updated)
	})

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, "GET", s.url, nil)
	check(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + testToken}, "Mcp-Session-Id": {session}}
	stream, err := s.web.Do(request)
	check(t, err)
	defer func() { _ = stream.Body.Close() }()
	wantContains(t, stream.Header.Get("Content-Type"), "text/event-stream")
	tmux.Run("rename-session", "-t", "first", "second")
	for lines := bufio.NewScanner(stream.Body); !strings.Contains(lines.Text(), updated); {
		if !lines.Scan() {
			t.Fatalf("the stream ended without an update: %v", lines.Err())
		}
	}
}
