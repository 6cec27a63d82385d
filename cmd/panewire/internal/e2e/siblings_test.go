package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestSlowCommandsOverlap(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", nil)
		a.gives("mkdir sub; cd sub; export V=1", 0)
		// None ends until all eight have started.
		var calls []*pending
		for i := range 8 {
			calls = append(calls, a.async("run_command", args{
				"command": fmt.Sprintf(`touch %d; until [ "$(ls | wc -l)" -ge 8 ]; do sleep 0.05; done; echo $V ${PWD##*/}`, i),
			}))
		}
		for _, call := range calls {
			call.result().want("exit_status", 0, "output", []string{"1 sub"})
		}
	})
}

func TestACommandRunsBesideAREPLAndTypingGoesOn(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", nil)
		repl := a.run(`while read -r line; do echo "<$line>"; done`)
		repl.want("outcome", "awaiting_input")
		beside := a.gives("cd /usr; export V=1", 0)
		wantContains(t, beside.str("note"), repl.str("command_id"), "still runs")
		a.call("wait_for_command", nil).want("command_id", beside.str("command_id"))
		a.call("send_and_wait", args{"text": "a"}).want("pane_id", repl.str("pane_id"), "lines", []string{"<a>"})

		build := a.call("run_command", args{"command": "sleep 600", "timeout": 0.2})
		a.call("send_and_wait", args{"text": "b"}).want("lines", []string{"<b>"})
		wantContains(t, a.call("capture_pane", nil).text, "<b>")
		a.fail("interrupt", nil, "several", repl.str("pane_id"), build.str("pane_id"), "sleep 600")
		other := a.run("cat")
		a.fail("send_keys", args{"keys": "c"}, "several", repl.str("pane_id"), other.str("pane_id"))
		for _, ran := range []result{other, build} {
			a.call("interrupt", args{"command_id": ran.str("command_id")}).want("outcome", "stopped", "pane_id", ran.str("pane_id"))
			a.call("wait_for_command", args{"command_id": ran.str("command_id")}).want("outcome", "interrupted")
		}
		a.call("interrupt", args{"command_id": build.str("command_id")}).want("outcome", "idle")

		a.call("send_and_wait", args{"keys": "C-d"})
		a.call("wait_for_command", args{"command_id": repl.str("command_id")}).want("exit_status", 0)
		a.call("send_and_wait", args{"text": "echo $V$PWD", "patterns": "1/usr"}).want("outcome", "matched", "pane_id", repl.str("pane_id"))
		a.gives("echo $V$PWD", 0, "1/usr").want("pane_id", repl.str("pane_id"))
	})
}

func TestPastTheBoundCommandsWaitTheirTurn(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	a := newWorkspace(t, "bash").agentIn("shop", nil)
	var busy []*pending
	for range 16 {
		busy = append(busy, a.async("run_command", args{"command": "cat"}))
	}
	for _, call := range busy {
		call.result().want("outcome", "awaiting_input")
	}
	a.fail("run_command", args{"command": "true", "timeout": 0.1}, "not run", "16 shells are busy")
	waiting := a.async("run_command", args{"command": "echo mine"})
	a.call("interrupt", args{"command_id": busy[5].result().str("command_id")})
	waiting.result().want("output", []string{"mine"}, "pane_id", busy[5].result().str("pane_id"))
}

func TestNoCommandOverflowsFromInsideAnotherShell(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		// It has ssh's name and passes every key on, after a login that takes until the gate opens.
		w.file(".bin/ssh", "#!/bin/sh\ncat ~/gate; WHERE=far exec "+tmuxtest.Need(t, "script")+" -qec 'bash --noprofile' /dev/null\n")
		w.file("enter", "#!/bin/sh\nWHERE=nested exec bash --noprofile\n")
		a := w.agentIn("shop", nil)
		own := a.gives("mkfifo ~/gate", 0).str("pane_id")

		a.call("run_command", args{"command": "ssh box", "timeout": 0.3}).want("outcome", "timeout")
		a.fail("run_command", args{"command": "touch here", "timeout": 0.1}, "not run")
		check(t, os.WriteFile(w.tmux.Dir+"/gate", nil, 0))
		a.call("wait_for_text", args{"patterns": "$ ", "timeout": 30}).want("found", true)
		a.gives("echo $WHERE", 0, "far").want("pane_id", own)
		w.agents.Run("kill-pane", "-t", "%0")
		a.fail("run_command", args{"command": "touch here"}, "not run", "this machine")
		own = a.gives("ls", 0).str("pane_id")

		a.run("~/enter").want("outcome", "awaiting_input")
		slow := a.async("run_command", args{"command": "sleep 0.6; echo $WHERE"})
		a.gives("echo $WHERE", 0, "nested").want("pane_id", own)
		slow.result().want("output", []string{"nested"}, "pane_id", own)
		behind := a.call("run_command", args{"command": "echo $WHERE", "run_in_background": true}).str("command_id")
		a.call("wait_for_command", args{"command_id": behind}).want("output", []string{"nested"}, "pane_id", own)
	})
}

func TestTheArgumentsThatModelsReachFor(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "bash")
	a := w.agentIn("shop", nil)
	a.fail("wait_for_command", nil, "no command")
	a.gives("mkdir -p a/b; cd a; mkfifo gate; export V=1", 0)
	a.call("run_command", args{"command": "pwd; cd /", "cwd": "b"}).want("output", []string{a.dir + "/a/b"})
	a.fail("run_command", args{"command": "true", "cwd": "missing"}, "missing")

	started := a.call("run_command", args{"command": "cat ../gate; echo $V ${PWD##*/}", "cwd": "b", "run_in_background": true, "description": "the build"})
	started.want("outcome", "running")
	a.gives("pwd", 0, a.dir+"/a")
	wantContains(t, a.call("list_commands", args{"running": true}).text, "the build")
	a.call("wait_for_command", args{"timeout": 0}).want("outcome", "timeout", "command_id", started.str("command_id"))
	cut := w.agentIn("shop", nil, "--max-wait", "1").call("wait_for_command", args{"command_id": started.str("command_id"), "timeout": 600})
	cut.want("outcome", "timeout")
	wantContains(t, cut.str("note"), "--max-wait", "1 s")
	check(t, os.WriteFile(a.dir+"/a/gate", nil, 0))
	a.call("wait_for_command", nil).want("exit_status", 0, "output", []string{"1 b"}, "command_id", started.str("command_id"))
}

func TestVariablesAndFunctionsReachSiblingsAndJobs(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		w.addToRC(filepath.Base(w.shell), "D=theirs")
		w.file("shop/lib.sh", "greet() { echo \"hi $1\"; each=called; }\nlist=(a 'b c')\n")
		a := w.agentIn("shop", nil)
		main := a.gives("D='build $x\n'; gone=1; . ./lib.sh", 0).str("pane_id")
		a.gives("unset gone; RANDOM=1", 0)
		a.call("run_command", args{"command": "read -r code"}).want("outcome", "awaiting_input")
		a.call("send_and_wait", args{"text": "made-up-$word", "secret": true}).want("exit_status", 0)
		a.call("run_command", args{"command": "cat"}).want("outcome", "awaiting_input")

		const show = `echo "[$D]${gone-}"; greet "${list[1]}"; echo "$code"`
		want := []string{"[build $x", "]", "hi b c", "[secret]"}
		if a.gives(show, 0, want...).str("pane_id") == main {
			t.Fatal("it ran in the busy shell")
		}
		a.gives(`[ "$RANDOM$RANDOM" != "$RANDOM$RANDOM" ]`, 0)
		a.call("run_command", args{"command": show, "run_in_background": true})
		a.call("wait_for_command", nil).want("output", want)
		a.gives("export D=exported; unset -f greet; unset list", 0)
		a.call("send_and_wait", args{"keys": "C-d"}).want("exit_status", 0)
		a.gives(`printenv D; echo "$each${list-}"; command -v greet`, 1, "exported", "called").want("pane_id", main)
	})
}

func TestAPersonsProgramInAnOwnShellIsLeftAlone(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	a := w.agentIn("shop", nil)
	own := a.gives("true", 0)
	pressAsPerson(w.agents, plainID(own), "echo theirs$?; cat >notes", "Enter")
	w.agents.WaitFor(plainID(own), "theirs0")
	a.fail("interrupt", nil, "nothing was stopped", "a person's")
	a.fail("close_pane", args{"pane_id": own.str("pane_id")}, "a person has started a program")
	a.call("send_and_wait", args{"text": "echo mine$?", "patterns": "mine0"}).want("outcome", "matched")
	for range 2 {
		a.run("sh -c 'read line'").want("outcome", "awaiting_input")
	}
	a.fail("interrupt", nil, "several of your shells")
	pressAsPerson(w.agents, plainID(own), "kept", "Enter")
	w.holds("shop/notes", "kept\n")
}

func TestInterruptSaysWhatItHasNotStopped(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	a := newWorkspace(t, "bash").agentIn("shop", nil)
	a.run(`sh -c 'trap "exit 0" INT; read line' && echo next`).want("outcome", "awaiting_input")
	wantContains(t, a.call("interrupt", nil).str("note"), "the rest of the command ran")
	job := a.call("run_command", args{"command": "sleep 600", "run_in_background": true}).str("command_id")
	wantContains(t, a.call("interrupt", nil).str("note"), "command_id "+job)

	// The note leads somewhere: a command's id or a job's name stands for its pane.
	asks := a.call("start_process", args{"command": `read n; echo "hi $n"; sleep 600`, "name": "asks", "cwd": "/", "description": "a job", "timeout": 0})
	a.call("send_and_wait", args{"command_id": "asks", "text": "ada", "patterns": "hi ada", "timeout": 60}).
		want("outcome", "matched", "pane_id", asks.str("pane_id"))
	wantContains(t, a.call("close_pane", args{"pane_id": asks.str("command_id")}).str("result"), asks.str("pane_id"))
}
