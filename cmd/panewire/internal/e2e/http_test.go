package e2e

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

const (
	testToken = "token-for-this-test"
	httpHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"web","version":"1"}}}`
)

// webServer is panewire serving HTTP, reached on loopback.
type webServer struct {
	*process
	url, token string
	web        *http.Client
}

func startWeb(t *testing.T, tmux *tmuxtest.Server, env []string, flags ...string) *webServer {
	t.Helper()
	s := &webServer{process: spawn(t, tmux, env, flags...), token: testToken, web: &http.Client{Transport: &http.Transport{}}}
	t.Cleanup(s.web.CloseIdleConnections)
	found := s.awaitLog(`serving MCP at (https?)://\S+:(\d+)/mcp\n`)
	s.url = found[1] + "://127.0.0.1:" + found[2] + "/mcp"
	return s
}

func startTokenWeb(t *testing.T, tmux *tmuxtest.Server, flags ...string) *webServer {
	t.Helper()
	return startWeb(t, tmux, []string{"PANEWIRE_HTTP_TOKEN=" + testToken}, append([]string{"--http", "0"}, flags...)...)
}

func (s *webServer) awaitLog(pattern string) (found []string) {
	s.t.Helper()
	tmuxtest.Eventually(s.t, "log line "+pattern, func() bool {
		found = regexp.MustCompile(pattern).FindStringSubmatch(s.stderr())
		return found != nil
	})
	return found
}

type webAnswer struct {
	status  int
	session string
	body    string
}

// try sends a request with the token. headers are pairs that add to it or override it.
func (s *webServer) try(ctx context.Context, verb, body string, headers ...string) (webAnswer, error) {
	request, err := http.NewRequestWithContext(ctx, verb, s.url, strings.NewReader(body))
	if err != nil {
		return webAnswer{}, err
	}
	headers = append([]string{
		"Authorization", "Bearer " + s.token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.web.Do(request)
	if err != nil {
		return webAnswer{}, err
	}
	content, err := io.ReadAll(response.Body)
	return webAnswer{response.StatusCode, response.Header.Get("Mcp-Session-Id"), string(content)}, errors.Join(err, response.Body.Close())
}

func (s *webServer) expect(status int, verb, body string, headers ...string) webAnswer {
	s.t.Helper()
	answer, err := s.try(s.t.Context(), verb, body, headers...)
	check(s.t, err)
	if answer.status != status {
		s.t.Fatalf("%s with %q: status %d, want %d: %.300s", verb, headers, answer.status, status, answer.body)
	}
	return answer
}

func webCall(t testing.TB, tool string, arguments, meta args) string {
	return toJSON(t, args{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": args{"name": tool, "arguments": arguments, "_meta": meta}})
}

// caller returns a function that calls tools in a new session, and that session's id.
func (s *webServer) caller() (call func(tool string, arguments args) value, session string) {
	session = s.expect(200, "POST", httpHello).session
	return func(tool string, arguments args) value {
		s.t.Helper()
		return parseValue(s.t, s.expect(200, "POST", webCall(s.t, tool, arguments, args{}), "Mcp-Session-Id", session).body).get("result")
	}, session
}

// stateless returns a function that calls tools under the stateless revision, always by the same name.
func (s *webServer) stateless(headers ...string) func(tool string, arguments args) value {
	return func(tool string, arguments args) value {
		s.t.Helper()
		return s.statelessCall(args{"name": tool, "arguments": arguments, "_meta": statelessMeta("same")}, headers...)
	}
}

func (s *webServer) statelessCall(params args, headers ...string) value {
	s.t.Helper()
	answer := s.expect(200, "POST", toJSON(s.t, args{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}),
		append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", params["name"].(string)}, headers...)...)
	return parseValue(s.t, answer.body).get("result")
}

func TestHTTPRefusesStrangers(t *testing.T) {
	anyTmux(t)
	s := startTokenWeb(t, tmuxtest.New(t, ""), "--http-allow-host", "named.test")
	wantContains(t, s.stderr(), "http://127.0.0.1:")
	for _, verb := range []string{"POST", "GET", "DELETE"} {
		for _, wrong := range []string{"", "Bearer", "Bearer wrong", "Bearer " + testToken + "x", "Basic " + testToken, testToken} {
			s.expect(401, verb, httpHello, "Authorization", wrong)
		}
		s.expect(403, verb, httpHello, "Origin", "http://foreign.test")
		s.expect(403, verb, httpHello, "Origin", "http://127.0.0.1:1")
		s.expect(403, verb, httpHello, "Origin", "null")
		s.expect(403, verb, httpHello, "Host", "foreign.test")
		s.expect(403, verb, httpHello, "Host", "foreign.test", "Origin", "http://foreign.test")
	}
	s.expect(200, "POST", httpHello, "Origin", strings.TrimSuffix(s.url, "/mcp"))
	s.expect(200, "POST", httpHello, "Host", "localhost:9")
	s.expect(200, "POST", httpHello, "Host", "named.test")

	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	s.expect(400, "POST", ping)
	s.expect(404, "POST", ping, "Mcp-Session-Id", "never-issued")
	s.expect(404, "GET", "", "Mcp-Session-Id", "never-issued")
	wantContains(t, s.expect(400, "POST", "{").body, "-32700")
	wantContains(t, s.expect(413, "POST", strings.Repeat(" ", 16<<20)+"{}").body, "16 MiB")
}

func TestHTTPTokenSources(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	generated := startWeb(t, tmux, []string{"TMPDIR=" + tmux.Dir}, "--http", "0")
	path := generated.awaitLog(`token is in (\S+)`)[1]
	wantPrivateFile(t, path)
	content, err := os.ReadFile(path)
	check(t, err)
	generated.expect(401, "POST", httpHello)
	generated.token = strings.TrimSpace(string(content))
	generated.expect(200, "POST", httpHello)

	check(t, os.WriteFile(path, []byte("\uFEFF"+generated.token+"\r\n"), 0o600)) // as some editors save it
	fromFile := startTokenWeb(t, tmux, "--http-token-file", path)
	fromFile.expect(401, "POST", httpHello)
	fromFile.token = generated.token
	fromFile.expect(200, "POST", httpHello)

	generated.signal(syscall.SIGTERM)
	if status := generated.wait(); status != 0 || strings.Contains(generated.stderr(), generated.token) {
		t.Errorf("exit status %d, standard error %q", status, generated.stderr())
	}
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the generated token outlived the server: %v", err)
	}
}

func TestHTTPTokenStaysOutOfPanes(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	call, _ := startTokenWeb(t, tmux).caller()
	call("create_session", args{"session_name": "made"}).want("structuredContent.session_name", "made")
	if environment := tmux.Run("show-environment", "-g"); strings.Contains(environment, testToken) {
		t.Errorf("tmux inherited the token:\n%s", environment)
	}
}

func TestHTTPBeyondLoopbackNeedsTLSOrAnOptOut(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	token := rand.Text()
	env := []string{"PANEWIRE_HTTP_TOKEN=" + token}
	plain := startWeb(t, tmux, env, "--http", "0.0.0.0:0", "--http-insecure")
	plain.token = token
	plain.expect(200, "POST", httpHello)

	certificate, key, roots := selfSigned(t, tmux.Dir, "certified.test")
	secure := startWeb(t, tmux, env, "--http", "0.0.0.0:0", "--http-tls-cert", certificate, "--http-tls-key", key)
	secure.token, secure.web.Transport = token, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	wantContains(t, secure.url, "https://")
	secure.expect(200, "POST", httpHello, "Host", "certified.test")
	secure.expect(403, "POST", httpHello, "Host", "foreign.test")
}

func selfSigned(t *testing.T, dir, name string) (certificatePath, keyPath string, roots *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	certificatePath, keyPath, roots = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), x509.NewCertPool()
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	roots.AppendCertsFromPEM(encoded)
	check(t, os.WriteFile(certificatePath, encoded, 0o600))
	check(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certificatePath, keyPath, roots
}

func TestHTTPFiftyClientsShareOneConnection(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	// Unlike cat's, its answer cannot pass for the echo where output has torn that apart.
	pane := tmux.Session("work", "sh", "-c", `while read -r _ n; do echo "<line $n>"; done`)
	s := startTokenWeb(t, tmux)
	var clients sync.WaitGroup
	for i := range 50 {
		clients.Go(func() {
			if err := converse(t.Context(), s.url, pane, i); err != nil {
				t.Errorf("client %d: %v", i, err)
			}
		})
	}
	clients.Wait()
	if attached := tmux.Run("list-clients", "-F", "x"); attached != "x" {
		t.Errorf("tmux has the clients %q, want one", attached)
	}
}

// converse is one client of mcp-go's own, in either protocol generation, which types a line and finds it.
func converse(ctx context.Context, url, pane string, n int) error {
	c, err := mcpclient.NewStreamableHttpClient(url, transport.WithHTTPHeaders(map[string]string{
		"Authorization": "Bearer " + testToken, "Panewire-Client": fmt.Sprint(n),
	}))
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	var hello mcp.InitializeRequest
	hello.Params.ProtocolVersion = []string{"2025-11-25", "2026-07-28"}[n%2]
	hello.Params.ClientInfo = mcp.Implementation{Name: fmt.Sprint("client", n), Version: "1"}
	if err := c.Start(ctx); err != nil {
		return err
	}
	if _, err := c.Initialize(ctx, hello); err != nil {
		return err
	}
	line := fmt.Sprintf("<line %d.>", n)
	var result *mcp.CallToolResult
	for _, call := range []mcp.CallToolParams{
		{Name: "send_keys", Arguments: args{"pane_id": pane, "keys": fmt.Sprintf("ask %d.", n)}},
		{Name: "wait_for_text", Arguments: args{"pane_id": pane, "patterns": line, "timeout": 30}},
	} {
		if result, err = c.CallTool(ctx, mcp.CallToolRequest{Params: call}); err != nil || result.IsError {
			return fmt.Errorf("%s: %v, %w", call.Name, result, err)
		}
	}
	if structured, _ := result.StructuredContent.(args); structured["found"] != true {
		return fmt.Errorf("%s was not found: %v", line, structured)
	}
	return nil
}

func TestHTTPClientsShareCommandsAndKeepTheirOwnPanes(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	s := startTokenWeb(t, tmux)
	first, _ := s.caller()
	second, _ := s.caller()
	for _, pair := range [][2]func(string, args) value{
		{first, second},
		{s.stateless("Panewire-Client", "a"), s.stateless("Panewire-Client", "b")},
		{s.stateless("Panewire-Client", "c"), s.stateless()},
	} {
		owner, other := pair[0], pair[1]
		ran := args{"command_id": owner("run_command", args{"pane_id": pane, "command": "echo mine"}).get("structuredContent.command_id").raw}
		other("wait_for_command", ran).want("structuredContent.output", []string{"mine"})
		owner("wait_for_command", ran).want("structuredContent.output", []string{"mine"})

		made := args{"pane_id": owner("split_window", args{"pane_id": pane}).str("structuredContent.pane_id")}
		other("close_pane", made).want("isError", true)
		owner("close_pane", made).get("structuredContent")
	}
}

// beginWait returns with the wait's first progress.
func (s *webServer) beginWait(session, pane, text string) *http.Response {
	request, err := http.NewRequestWithContext(s.t.Context(), "POST", s.url, strings.NewReader(
		webCall(s.t, "wait_for_text", args{"pane_id": pane, "patterns": text, "timeout": 50}, args{"progressToken": 1})))
	check(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + testToken}, "Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
	waiting, err := s.web.Do(request)
	check(s.t, err)
	return waiting
}

func TestHTTPCallOutlivesItsConnection(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	s := startTokenWeb(t, tmux, "--log-level", "debug")
	_, session := s.caller()
	check(t, s.beginWait(session, pane, "42nd").Body.Close())
	tmux.Run("send-keys", "-t", pane, "echo $((6 * 7))nd", "Enter")
	if outcome := s.awaitLog(`"tool":"wait_for_text","outcome":"(\w+)"`)[1]; outcome != "ok" {
		t.Errorf("the wait ended as %s", outcome)
	}
}

func TestHTTPAnonymousClientsGoOnOnlyByHandles(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	rules := filepath.Join(tmux.Dir, "rules.toml")
	check(t, os.WriteFile(rules, []byte("default = \"allow\"\n[[rule]]\ncommand = \"touch\"\ndecision = \"ask\"\n"), 0o600))
	s := startTokenWeb(t, tmux, "--own-pane", "--policy", rules)
	anyone := s.stateless()
	call := func(tool string, arguments args) value {
		t.Helper()
		result := anyone(tool, arguments)
		if strings.Contains(result.String(), "notice") {
			t.Errorf("%s told an anonymous client %s", tool, result)
		}
		return result.get("structuredContent")
	}
	const show = `echo "[$MINE]"; [ "$PWD" = /usr ]`
	first := call("run_command", args{"command": "cd /usr; export MINE=1; echo first", "timeout": 50})
	shell := first.str("pane_id")
	second := call("run_command", args{"command": show, "timeout": 50})
	second.want("output", []string{"[]"}, "exit_status", 1)
	call("run_command", args{"command": show, "timeout": 50, "pane_id": shell}).want("output", []string{"[1]"}, "exit_status", 0)
	call("wait_for_command", args{"command_id": first.str("command_id")}).want("output", []string{"first"})

	// In a person's pane, a wait starts from the input before it.
	persons := tmux.Session("work")
	call("send_keys", args{"pane_id": persons, "keys": "echo $((6 * 7))nd"})
	tmux.WaitFor(persons, "42nd")
	call("wait_for_text", args{"pane_id": persons, "patterns": "42nd", "timeout": 50}).want("found", true)

	// The end of a job is nobody else's news.
	job := call("start_process", args{"command": "read -r _; echo last words", "timeout": 0})
	call("send_keys", args{"pane_id": job.str("pane_id"), "keys": "Enter"})
	call("wait_for_text", args{"pane_id": job.str("pane_id"), "patterns": "last words", "timeout": 50})
	tmuxtest.Eventually(t, "the job's end", func() bool {
		return len(call("list_commands", args{"running": true}).list("result")) == 0
	})
	call("list_commands", args{"pane_id": job.str("pane_id")})
	call("wait_for_command", args{"command_id": job.str("command_id")}).want("exit_status", 0)

	// A question does not end the context that its retry needs.
	meta := statelessMeta("same")
	meta["io.modelcontextprotocol/clientCapabilities"] = withForms
	params := args{"name": "run_command", "arguments": args{"command": "touch ~/asked", "timeout": 50}, "_meta": meta}
	params["requestState"] = s.statelessCall(params).str("requestState")
	params["inputResponses"] = args{"approval": args{"action": "accept", "content": args{"allow": "once"}}}
	s.statelessCall(params).want("structuredContent.exit_status", 0)

	// Fresh shells push out the oldest, but not one that is in use.
	crowd := func(fresh int) {
		for range fresh {
			call("run_command", args{"command": "true", "timeout": 50})
		}
		call("run_command", args{"command": show, "timeout": 50, "pane_id": shell}).want("output", []string{"[1]"})
	}
	for range 4 {
		crowd(10)
	}
	tmuxtest.Eventually(t, "the oldest shell to close", func() bool {
		crowd(1)
		return !slices.Contains(call("list_panes", args{}).pluck("result", "pane_id"), second.str("pane_id"))
	})
	call("close_pane", args{"pane_id": shell})
}

func TestHTTPClientThatLeavesHasItsWaitCancelled(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	for _, way := range []string{"DELETE", "SIGTERM"} {
		s := startTokenWeb(t, tmux, "--log-level", "debug")
		_, session := s.caller()
		waiting := s.beginWait(session, pane, "never")
		switch way {
		case "DELETE":
			s.expect(200, "DELETE", "", "Mcp-Session-Id", session)
			s.expect(404, "POST", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", session)
		case "SIGTERM":
			s.signal(syscall.SIGTERM)
		}
		stream, err := io.ReadAll(waiting.Body)
		check(t, err)
		wantContains(t, string(stream), "notifications/progress", "cancelled")
		s.awaitLog("session ended")
		check(t, waiting.Body.Close())
		s.awaitLog(`"tool":"wait_for_text","outcome":"cancelled"`)
	}
}

func TestHTTPIdleClientIsFreed(t *testing.T) {
	anyTmux(t)
	s := startTokenWeb(t, tmuxtest.New(t, ""), "--http-idle", "50ms", "--log-level", "debug")
	_, session := s.caller()
	s.awaitLog(`"client":"web".*session ended`)
	s.expect(404, "POST", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", session)
}
