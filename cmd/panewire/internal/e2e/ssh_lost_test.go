package e2e

import (
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// processesWith lists the command lines of the living processes that hold text.
func processesWith(t testing.TB, text string) []string {
	t.Helper()
	out, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	check(t, err)
	return slices.DeleteFunc(strings.Split(string(out), "\n"), func(line string) bool { return !strings.Contains(line, text) })
}

// stepwise starts a command that prints a line each time step is called, and ends after the second.
func (term farTerminal) stepwise() (commandID string, step func(name string)) {
	term.t.Helper()
	script := term.file("steps.sh", `echo begun; for s in one two; do until [ -e ~/$s ]; do sleep 0.05; done; echo "step $s"; done; exit 5`)
	ran := term.call("run_command", term.at(args{"command": "sh " + script, "timeout": 0}))
	term.waitFor("begun")
	return ran.str("command_id"), func(name string) {
		term.file(name, "")
		term.tmux.WaitFor(term.pane, "step "+name)
	}
}

func TestACommandIsResumedAfterACutLink(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	id, step := term.stepwise()
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	lost, hush := term.farClients(), term.keepBusy()
	quiet := term.arm(args{"quiet_ms": 1000, "timeout": 3})
	term.sshd.Cut()
	hush()
	step("one")
	silent := quiet.result()
	silent.want("outcome", "timeout")
	wantContains(t, silent.str("note"), "may be missing")
	wantContains(t, term.call("wait_for_command", args{"command_id": id, "timeout": 0.1}).str("note"), "ssh failed for far")
	term.fail("send_keys", term.at(args{"keys": "touch typed"}), "ssh failed for far")

	term.sshd.Restore()
	tmuxtest.Eventually(t, "panewire to reconnect unasked", func() bool {
		now := term.farClients()
		return len(now) == 1 && now[0] != lost[0]
	})
	term.call("capture_since", args{"cursor": cursor}).want("lines", []string{"step one"}, "lines_missed", true)
	step("two")
	term.call("wait_for_command", args{"command_id": id}).
		want("exit_status", 5, "output", []string{"begun", "step one", "step two"}, "lines_missed", true)
	term.run("true")
	term.lacks("typed")
}

func TestACommandThatEndsInABlackholeIsUnknown(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	id, step := term.stepwise()
	logins := term.sshd.Connections()
	term.sshd.Blackhole()
	sent := term.async("send_keys", term.at(args{"keys": "", "enter": true}))
	quiet := term.async("wait_for_command", args{"command_id": id, "timeout": 50})
	step("one")
	step("two")
	sent.failure("outcome unknown", "the link was lost")
	tmuxtest.Eventually(t, "a new login", func() bool { return term.sshd.Connections() > logins })
	// The old connection never delivers its end, as after a change of network.
	term.sshd.Strand()
	term.sshd.Restore()
	ended := quiet.result()
	ended.want("outcome", "unknown", "exit_status", nil, "lines_missed", true)
	wantContains(t, ended.text, "step two")
	term.run("echo back").want("output", []string{"back"})
}

func TestSilenceInABlackholeIsNotQuiet(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	term.run("true")
	hush := term.keepBusy()
	wait := term.arm(args{"quiet_ms": 1000, "timeout": 2})
	term.sshd.Blackhole()
	hush()
	wait.result().want("outcome", "timeout", "found", false)
	term.sshd.Restore()
}

func TestALostConnectionsClientIsRemoved(t *testing.T) {
	t.Parallel()
	term := openFarTerminal(t)
	term.run("true")
	stranded := term.farClients()
	term.sshd.Strand()
	term.awaitLink()
	tmuxtest.Eventually(t, "only the new client to be attached", func() bool {
		now := term.farClients()
		return len(now) == 1 && now[0] != stranded[0]
	})
}

func TestCallsDoNotHammerADeadHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	term.stepwise()
	logins, began := term.sshd.Connections(), time.Now()
	term.sshd.Cut()
	for range 50 {
		term.fail("capture_pane", term.at(nil), "ssh failed for far")
		term.call("list_servers", nil).want("result.0.is_alive", false)
		term.fail("create_window", args{"start_directory": "/"}, "ssh failed for far")
	}
	// The pauses double from a quarter second up to five. Sessions that were opening at the cut may try once each.
	took := time.Since(began)
	allowed := 4 + bits.Len(uint(took/(250*time.Millisecond))) + int(took/(5*time.Second))
	if tried := term.sshd.Connections() - logins; tried > allowed {
		t.Fatalf("150 calls in %v tried %d logins", took, tried)
	}
	term.sshd.Restore()
	term.awaitLink()
}

func TestNothingIsLeftOfSSH(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for name, end := range map[string]func(farTerminal){
		"exit": func(term farTerminal) { term.stop() },
		"SIGKILL": func(term farTerminal) {
			// Output is queued, but none is being printed, which could crash tmux.
			worker := term.worker()
			check(term.t, syscall.Kill(worker, syscall.SIGSTOP))
			term.file("enough", "")
			term.tmux.WaitFor("flood:", "ended2")
			check(term.t, syscall.Kill(worker, syscall.SIGKILL))
			term.wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			term := openFarTerminal(t)
			channel := "left-" + filepath.Base(term.tmux.Dir)
			term.async("wait_for_channel", args{"channel": channel, "timeout": 0.1}).response()
			tmuxtest.Eventually(t, "the helper waits", func() bool { return len(processesWith(t, "-- "+channel)) == 1 })
			// tmux keeps a client for as long as it has output for it.
			flood := term.in(term.tmux.Session("flood"))
			flood.keys("while [ -d ~ -a ! -e ~/enough ]; do seq 2000; sleep 0.01; done; seq 400000; echo ended$((1+1)); read")
			flood.waitFor("1999")
			if len(processesWith(t, term.sshd.ConfigFile+" -o")) == 0 {
				t.Fatal("no ssh process shows")
			}
			end(term)
			tmuxtest.Eventually(t, "every ssh to end", func() bool { return len(processesWith(t, term.sshd.ConfigFile)) == 0 })
			tmuxtest.Eventually(t, "the helper to end", func() bool { return len(processesWith(t, "-- "+channel)) == 0 })
			tmuxtest.Eventually(t, "the far clients to leave", func() bool { return len(term.farClients()) == 0 })
			if sockets, _ := filepath.Glob(term.cmd.Dir + "/panewire-ssh-*/*"); len(sockets) > 0 {
				t.Fatalf("%v is left", sockets)
			}
		})
	}
}

func TestCommandsInAPaneInsideSSH(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far, sshd := farHost(t, "", "SHELL="+tmuxtest.Need(t, "bash"))
	check(t, os.WriteFile(far.Dir+"/.bashrc", []byte("PS1='far$ '; unset HISTFILE PROMPT_COMMAND\n"), 0o600))
	term := openTerminal(t, "")
	term.tmux.Run("set", "-g", "remain-on-exit", "off")
	login := func() {
		term.say(args{"text": "clear; ssh -F " + sshd.ConfigFile + " " + sshd.Destination, "patterns": "far$ "}).want("found", true)
	}
	login()
	sshd.SetDelay(slowLink)
	term.fail("run_command", term.at(args{"command": "touch typed"}), "inside `ssh", "force: true")
	term.call("run_command", term.at(args{"command": "echo $HOME; (exit 3)", "force": true})).want("output", []string{far.Dir}, "exit_status", 3)
	term.run("cd /usr")
	term.run("pwd").want("output", []string{"/usr"})

	// The prompt still shows while this is on its way.
	term.tmux.WaitFor(term.pane, "\n/usr\nfar$")
	term.keys("cat >~/swallowed")
	term.fail("run_command", term.at(args{"command": "true"}), "not run")
	// A Ctrl-D that comes while the line editor has the terminal would not end cat.
	tmuxtest.Eventually(t, "cat's start", func() bool { _, err := os.Stat(far.Dir + "/swallowed"); return err == nil })
	term.say(args{"keys": []string{"C-d"}, "enter": false, "patterns": "far$ "})

	begin := func(word string) *pending {
		ran := term.async("run_command", term.at(args{"command": "sh -c 'echo " + word + "$((1+1)); exec sleep 100'"}))
		term.tmux.WaitFor(term.pane, word+"2")
		return ran
	}
	ran := begin("first")
	wantContains(t, term.call("interrupt", term.at(nil)).str("note"), "Only Ctrl-C")
	ran.result().want("outcome", "interrupted")
	term.run("echo still far in $HOME").want("output", []string{"still far in " + far.Dir})

	ran = begin("second")
	sshd.Cut()
	ran.result().want("outcome", "pane_died", "exit_status", nil)
	term.run("echo $HOME").want("output", []string{term.tmux.Dir})

	sshd.Restore()
	sshd.SetDelay(0)
	login()
	term.fail("run_command", term.at(args{"command": "true"}), "force: true")
}
