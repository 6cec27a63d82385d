package e2e

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestRoundTripsOnASlowLink(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, c := range []struct {
		name, tool string
		arguments  args
		want       int
	}{
		{"capture_pane", "capture_pane", nil, 1},
		{"send_keys", "send_keys", args{"keys": "true"}, 1},
		{"capture_since", "capture_since", nil, 1},
		{"get_pane_info", "get_pane_info", nil, 1},
		{"list_panes", "list_panes", nil, 1},
		{"run_command", "run_command", args{"command": "echo hi"}, 2},
		{"send_and_wait for a pattern", "send_and_wait", args{"text": "echo a$((1+1))", "patterns": "a2"}, 1},
		{"send_and_wait for the prompt", "send_and_wait", args{"text": "echo hi"}, 2},
		{"send_and_wait for quiet", "send_and_wait", args{"text": "PS1=x$PS1"}, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			term := openSlowTerminal(t)
			if strings.HasPrefix(c.tool, "send_") {
				// A person's pane costs a look before the input.
				term.pane = term.call("split_window", term.at(args{"shell": "exec bash --noprofile"})).str("pane_id")
				term.run("true")
			}
			if c.tool != "list_panes" {
				c.arguments = term.at(c.arguments)
			}
			// A keep-alive, or a machine too busy to keep requests together, adds a turn and never takes one away.
			fewest := math.MaxInt
			for try := 0; try < 30 && fewest > c.want; try++ {
				term.call("capture_pane", term.at(nil)) // lets earlier traffic end
				before := term.sshd.Turns()
				term.call(c.tool, c.arguments)
				fewest = min(fewest, term.sshd.Turns()-before)
			}
			if fewest != c.want {
				t.Fatalf("%d round trips, want %d", fewest, c.want)
			}
		})
	}
}

func TestPromptsAreJudgedOnASlowLink(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	// Three times the delay makes a single look outlast every local grace period.
	for name, factor := range map[string]int{"slow": 1, "slower": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			term := openSlowTerminal(t)
			term.sshd.SetDelay(slowLink * time.Duration(factor))
			term.keys("echo 'left open")
			ran := term.run("echo whole")
			ran.want("output", []string{"whole"})
			wantContains(t, ran.str("note"), "discarded")

			asked := term.run("read -s -p 'Password: ' p; echo ${#p}")
			asked.want("outcome", "password_prompt")
			term.say(args{"text": "hunter2", "secret": true, "patterns": "7"}).want("found", true)
			if note := term.neverSees("never").value; note.has("note") {
				t.Fatalf("a slow link was taken for a broken one: %s", note.str("note"))
			}
		})
	}
}

func TestWaitsEndForTheRightReasonOnASlowLink(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openSlowTerminal(t)
	term.run("printf 'Password: '; sleep 0.7; echo no").want("outcome", "exited", "exit_status", 0)
	asked := term.run("read -p 'Name? ' name; echo got $name")
	asked.want("outcome", "awaiting_input")
	term.fail("run_command", term.at(args{"command": "touch typed"}), "still running")
	term.say(args{"text": "Ada"}).want("outcome", "quiet", "lines.0", "got Ada")
	term.call("wait_for_command", args{"command_id": asked.str("command_id")}).want("exit_status", 0)
	term.keys("sleep 0.3")
	term.run("echo after").want("output", []string{"after"})
	term.lacks("typed")
}

func TestInterruptEscalatesOnTheFarHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for by, c := range map[string]struct {
		script string
		grace  float64
	}{
		"ctrl_c":  {"echo ready; exec sleep 100", 10},
		"sigterm": {"trap '' INT; sleep 100 & echo ready; wait", 0.3},
		"sigkill": {"trap '' INT TERM; sleep 100 & echo ready; wait", 0.1},
	} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			term := openSlowTerminal(t)
			ran := term.async("run_command", term.at(args{"command": "sh " + term.file("job.sh", c.script)}))
			term.tmux.WaitFor(term.pane, "ready")
			term.call("interrupt", term.at(args{"grace_seconds": c.grace})).want("stopped_by", by)
			ran.result().want("command_may_still_run", false)
			tty := strings.TrimPrefix(term.tmux.Show(term.pane, "pane_tty"), "/dev/")
			term.run("ps -o stat=,comm= -t "+tty+" | grep -v Z | grep -c sleep").want("output", []string{"0"})
		})
	}
}

func TestFarProcessesAndTheirEnds(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openSlowTerminal(t)
	term.call("start_process", args{"command": "seq 3; echo boom; exit 3", "patterns": "ready"}).
		want("outcome", "exited", "exit_status", 3, "lines", []string{"1", "2", "3", "boom"})
	term.call("start_process", args{"command": "printf 'Name? '; read n", "patterns": "ready"}).want("outcome", "awaiting_input")
}

// tmux announces nothing when a pane that remains dies.
func TestAFarPaneThatRemainsIsSeenToDie(t *testing.T) {
	t.Parallel()
	term := openSlowTerminal(t)
	if term.tmux.Show(term.pane, "version") == "3.2a" {
		t.Skip("tmux 3.2a cannot follow a pane that remains")
	}
	term.tmux.Run("set", "-g", "remain-on-exit", "on")
	wait := term.arm(args{"patterns": "never"})
	term.tmux.Run("send-keys", "-t", term.pane, "exit 4", "Enter")
	wait.result().want("outcome", "pane_died")
	term.fail("run_command", term.at(args{"command": "true"}), "dead")
}

func TestChannelsOnTheFarHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openSlowTerminal(t)
	wait := term.async("wait_for_channel", args{"channel": "built"})
	term.run("tmux wait-for -S built")
	wait.result()

	// A wait that gave up must not swallow the signal meant for the next.
	later := "later-" + filepath.Base(term.tmux.Dir)
	term.async("wait_for_channel", args{"channel": later, "timeout": 1}).response()
	tmuxtest.Eventually(t, "the helper waits", func() bool { return len(processesWith(t, "wait-fo -- "+later)) == 1 })
	term.stop()
	term.tmux.Run("wait-fo", "-S", later)
	term.tmux.Run("wait-fo", later)
}
