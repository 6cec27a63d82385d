package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func statelessMeta(client string) args {
	return args{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": args{},
		"io.modelcontextprotocol/clientInfo":         args{"name": client, "version": "1"},
	}
}

func TestInitializeNeedsNoTmux(t *testing.T) {
	anyTmux(t)
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
		pw := newClient(spawn(t, tmuxtest.New(t, ""), nil, "--tmux-bin", "/nonexistent/tmux"))
		hello := pw.request("initialize", args{"protocolVersion": version, "capabilities": args{}, "clientInfo": args{"name": "x", "version": "1"}})
		hello.want("result.protocolVersion", version, "result.serverInfo.name", "panewire", "result.capabilities.resources.subscribe", true)
		if size := len(hello.str("result.instructions")); size == 0 || size >= 2000 {
			t.Errorf("the instructions take %d bytes", size)
		}
		pw.request("ping", nil).want("result", args{})
		if status := pw.stop(); status != 0 || pw.stderr() != "" {
			t.Errorf("exit status %d, standard error %q", status, pw.stderr())
		}
	}
}

func TestStatelessProtocolOverStdio(t *testing.T) {
	anyTmux(t)
	pw := newClient(spawn(t, tmuxtest.New(t, ""), nil))
	meta := statelessMeta("modern")
	wantContains(t, pw.request("server/discover", args{"_meta": meta}).get("result.supportedVersions").String(), "2026-07-28")
	pw.request("tools/list", args{"_meta": meta}).want("result.resultType", "complete")

	call := args{"_meta": meta, "name": "retrieve_tools", "arguments": args{"query": "retrieve_tools"}}
	answer := pw.request("tools/call", call)
	answer.want("result.resultType", "complete", "result.structuredContent.tools.0.name", "retrieve_tools")
	wantContains(t, answer.get("result._meta").String(), "serverInfo", "panewire")
	pw.request("resources/read", args{"_meta": meta, "uri": "tmux://nothing"}).want("error.code", -32602)

	delete(meta, "io.modelcontextprotocol/clientCapabilities")
	pw.request("tools/call", call).want("error.code", -32602)
	call["_meta"] = args{"io.modelcontextprotocol/protocolVersion": "2099-01-01", "io.modelcontextprotocol/clientCapabilities": args{}}
	wantContains(t, pw.request("tools/call", call).get("error").String(), "2026-07-28")
}

func TestBrokenFramesAreAnsweredAndSurvived(t *testing.T) {
	anyTmux(t)
	pw := start(t, tmuxtest.New(t, ""))
	huge := strings.Repeat("x", 16<<20)
	cases := []struct {
		frame string
		code  int
		id    any
	}{
		{`{"jsonrpc":"2.0","id":"a","method"`, -32700, nil},
		{"\xff\x00", -32700, nil},
		{`[{"jsonrpc":"2.0","id":"a","method":"ping"}]`, -32600, nil},
		{`7`, -32600, nil},
		{`null`, -32600, nil},
		{`{"id":"a","method":"ping"}`, -32600, "a"},
		{`{"jsonrpc":"2.0","id":"a"}`, -32600, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":5}`, -32600, "a"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, -32600, nil},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, -32600, nil},
		{`{"jsonrpc":"2.0","id":"a","method":"no/such"}`, -32601, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call"}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":5}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":[]}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"resources/read","params":{}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"resources/subscribe","params":{}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"resources/list","params":{"cursor":5}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"resources/list","params":{"cursor":"?"}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/list","params":{"cursor":"enp6"}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"list_panes","arguments":[1]}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"a","Method":"tools/call","params":{"name":"list_panes"}}`, -32600, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"list_panes","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-01-01"}}}`, -32022, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"resources/read","params":{"uri":"tmux://nothing"}}`, -32002, "a"},
		{`{"jsonrpc":"2.0","id":"a","method":"prompts/get","params":{"name":"run_and_wait","arguments":{"timeout":5}}}`, -32602, "a"},
		{`{"jsonrpc":"2.0","id":"first","method":"ping","params":{"id":1,"x":"` + huge + `"}}`, -32600, "first"},
		{`{"method":"ping","params":{"id":1,"x":"` + huge + `"},"jsonrpc":"2.0","id":"last"}`, -32600, "last"},
	}
	for i, c := range cases {
		pw.send(c.frame)
		refusal := pw.notification("", i+1)
		refusal.want("error.code", c.code)
		if id, present := refusal.raw.(args)["id"]; id != c.id || present != (c.id != nil) {
			t.Errorf("%.100s is answered with %s", c.frame, refusal)
		}
	}
	for _, unanswered := range []string{
		"", "  \r", `{"jsonrpc":"2.0","id":"a","result":{}}`, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"x"}}`,
		`{"jsonrpc":"2.0","method":"notifications/unknown","params":[]}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":999}}`,
	} {
		pw.send(unanswered)
	}
	pw.request("ping", nil).want("result", args{})
	if got := len(pw.notifications("")); got != len(cases) {
		t.Errorf("%d stray answers, want %d", got, len(cases))
	}
}

func TestABatchIsAnsweredUnderTheRevisionThatHasThem(t *testing.T) {
	anyTmux(t)
	p := spawn(t, tmuxtest.New(t, ""), nil)
	_, err := fmt.Fprint(p.stdin, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}
[{"jsonrpc":"2.0","method":"notifications/initialized"}]
[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_sessions"}}, 7, {"jsonrpc":"2.0","id":2,"method":"ping"}]
`)
	check(t, err)
	answers := bufio.NewReader(p.stdout) // The input stays open, since its end gives calls only a short time.
	check(t, p.stdout.(*os.File).SetReadDeadline(time.Now().Add(patience)))
	_, _ = answers.ReadString('\n')
	batch, _ := answers.ReadString('\n')
	if rest, _ := p.output(); rest != "" || answers.Buffered() > 0 {
		t.Errorf("more than two answers came: %q", rest)
	}
	parseValue(t, batch).want("0.id", 1, "0.result.structuredContent.total", 0, "1.id", nil, "1.error.code", -32600, "2.result", args{})
}

func TestPipedRequestIsAnswered(t *testing.T) {
	anyTmux(t)
	p := spawn(t, tmuxtest.New(t, ""), nil)
	_, err := fmt.Fprint(p.stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_sessions"}}`)
	check(t, err)
	stdout, status := p.output()
	parseValue(t, stdout).want("id", 1, "result.structuredContent.result", []string{})
	if status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestSignalsAndAClosedOutputEndTheServerCleanly(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	ends := map[string]func(*client){
		"end of input": func(pw *client) { check(t, pw.stdin.Close()) },
		"closed output": func(pw *client) {
			check(t, pw.stdout.Close())
			pw.begin("ping", nil)
		},
	}
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		ends[signal.String()] = func(pw *client) { pw.signal(signal) }
	}
	for name, end := range ends {
		pw := start(t, tmux)
		pw.async("wait_for_text", args{"pane_id": pane, "patterns": "never", "timeout": 50})
		pw.call("capture_pane", args{"pane_id": pane})
		end(pw)
		if status := pw.wait(); status != 0 {
			t.Errorf("%s: exit status %d: %s", name, status, pw.stderr())
		}
		tmuxtest.Eventually(t, "no client after "+name, func() bool { return tmux.Run("list-clients") == "" })
	}
	tmux.Run("has-session", "-t", "=work")
}

func TestBlockedCallsDelayNothing(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	pw := start(t, tmux)
	waits := make([]*pending, 1000)
	for i := range waits {
		waits[i] = pw.async("wait_for_text", args{"pane_id": pane, "patterns": "never", "timeout": 50})
	}
	pw.request("ping", nil).want("result", args{})
	pw.request("tools/list", nil).get("result.tools.0")
	pw.call("send_keys", args{"pane_id": pane, "keys": "echo still$((1+1))"})
	tmux.WaitFor(pane, "still2")
	for _, wait := range waits {
		wait.cancel()
	}
	if status := pw.stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	<-pw.closed
	for _, wait := range waits {
		if wait.done() {
			t.Fatalf("a cancelled call was answered: %s", wait.response())
		}
	}
}

func TestWaitSendsProgressWhenAsked(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	pw := start(t, tmux, "--max-wait", "40")
	pw.begin("tools/call", args{
		"name": "wait_for_text", "_meta": args{"progressToken": "p"},
		"arguments": args{"pane_id": pane, "patterns": "never", "timeout": 500},
	})
	progress := pw.notification("notifications/progress", 1)
	progress.want("params.progressToken", "p")
	if done, total := progress.float("params.progress"), progress.float("params.total"); done <= 0 || total < 39 || total > 60 {
		t.Errorf("progress is %v of %v, want a part of the 40 s cap", done, total)
	}
}

func TestPrompts(t *testing.T) {
	anyTmux(t)
	pw := start(t, tmuxtest.New(t, ""))
	get := func(name string, arguments args) value {
		return pw.request("prompts/get", args{"name": name, "arguments": arguments})
	}
	const text = "result.messages.0.content.text"
	names := strings.Join(pw.request("prompts/list", nil).pluck("result.prompts", "name"), " ")
	if want := "build_dev_workspace diagnose_failing_pane interrupt_gracefully run_and_wait"; names != want {
		t.Errorf("the prompts are %s", names)
	}
	wantContains(t, get("run_and_wait", args{"command": `echo "{pane_id}" && x`, "pane_id": "%1"}).str(text),
		`run_command(pane_id="%1", command="echo \"{pane_id}\" && x", timeout=60)`)
	wantContains(t, get("diagnose_failing_pane", args{"pane_id": "%2"}).str(text), `snapshot_pane(pane_id="%2")`)
	wantContains(t, get("interrupt_gracefully", args{"pane_id": "%3"}).str(text), `interrupt(pane_id="%3")`)
	wantContains(t, get("build_dev_workspace", args{"session_name": "dev"}).str(text), `session_name="dev"`, "watch -n 1 date")

	for fragment, refused := range map[string]value{
		`"pane_id" is required`: get("run_and_wait", args{"command": "x"}),
		`"pane" is unknown`:     get("diagnose_failing_pane", args{"pane": "%1"}),
		"number of seconds":     get("run_and_wait", args{"command": "x", "pane_id": "%1", "timeout": "soon"}),
		`"nothing" not found; the prompts are run_and_wait, `: get("nothing", nil),
	} {
		refused.want("error.code", -32602)
		wantContains(t, refused.str("error.message"), fragment)
	}
}
