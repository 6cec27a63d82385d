package e2e

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// projectIn makes a directory with a subdirectory src, and returns it and itself as a host's roots.
func projectIn(t *testing.T, tmux *tmuxtest.Server, name string) (dir string, roots args) {
	dir = filepath.Join(tmux.Dir, name)
	check(t, os.MkdirAll(dir+"/src", 0o700))
	return dir, args{"roots": []args{{"uri": "https://example.invalid/"}, {"uri": (&url.URL{Scheme: "file", Path: dir}).String()}}}
}

func TestDirectorySetsWherePanesStart(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	dir, _ := projectIn(t, tmux, "a project")
	for _, pw := range []*client{
		startApart(t, tmux, "--directory", "a project"),
		startEnv(t, tmux, []string{"PANEWIRE_DIRECTORY=~/a project"}, "--own-pane", "--no-daemon"),
	} {
		pw.call("run_command", args{"command": "pwd -P"}).want("output.0", dir)
		pw.call("start_process", args{"command": "pwd -P", "until_exit": true}).want("lines.0", dir)
	}
	runCLI(t, tmux, nil, "--directory", "missing").want(2, "", "--directory", "no such file")
	runCLI(t, tmux, nil, "--directory", "${workspaceFolder}").want(2, "", "did not expand")
}

func TestAHostsRootSetsWherePanesStart(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	dir, roots := projectIn(t, tmux, "100% done")
	other, otherRoots := projectIn(t, tmux, "other")
	for startedIn, want := range map[string]string{"/": dir, tmux.Dir: dir, other: dir, dir + "/src": dir + "/src"} {
		cmd := panewireCommand(tmux, nil, "--own-pane")
		cmd.Dir = startedIn
		pw := newClient(spawnCommand(t, cmd))
		pw.request("initialize", args{"protocolVersion": "2025-11-25", "capabilities": args{"roots": args{}}, "clientInfo": args{"name": "e2e"}})
		answer := func(nth int, roots args) {
			pw.send(toJSON(t, args{"jsonrpc": "2.0", "id": pw.notification("roots/list", nth).str("id"), "result": roots}))
		}
		pw.call("list_panes", nil)
		if asked := pw.notifications("roots/list"); len(asked) > 0 {
			t.Error("a listing asked for the roots")
		}
		first := pw.async("run_command", args{"command": "pwd -P"})
		answer(1, roots)
		first.result().want("output.0", want)

		pw.send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
		made := pw.async("create_session", nil)
		answer(2, otherRoots)
		if got := tmux.Show(made.result().str("active_pane_id"), "session_path"); got != other {
			t.Errorf("after the roots have changed, a session starts in %s", got)
		}
	}
}

func TestAStatelessHostIsAskedForRootsOnlyOutsideAProject(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	dir, roots := projectIn(t, tmux, "project")
	params := args{"name": "run_command", "arguments": args{"command": "pwd -P"}, "_meta": args{
		"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": args{"roots": args{}},
	}}
	pw := newClient(spawn(t, tmux, nil, "--own-pane"))
	asked := pw.request("tools/call", params)
	asked.want("result.inputRequests.roots.method", "roots/list")
	retry := args{"requestState": asked.str("result.requestState"), "inputResponses": args{"roots": roots}}
	maps.Copy(retry, params)
	pw.request("tools/call", retry).want("result.structuredContent.output.0", dir)
	pw.request("tools/call", params).want("result.structuredContent.output.0", dir)

	cmd := panewireCommand(tmux, nil, "--own-pane")
	cmd.Dir = dir + "/src"
	newClient(spawnCommand(t, cmd)).request("tools/call", params).want("result.structuredContent.output.0", cmd.Dir)
}

func TestAHostThatGivesNoRootsIsNotWaitedForTwice(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := newClient(spawn(t, tmux, nil, "--own-pane"))
	pw.request("initialize", args{"protocolVersion": "2025-11-25", "capabilities": args{"roots": args{}}, "clientInfo": args{"name": "e2e"}})
	for range 2 {
		pw.call("run_command", args{"command": "pwd -P"}).want("output.0", tmux.Dir)
	}
	if asked := pw.notifications("roots/list"); len(asked) != 1 {
		t.Errorf("the host was asked %d times", len(asked))
	}
}
