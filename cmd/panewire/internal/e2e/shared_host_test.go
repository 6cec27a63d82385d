package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// mockHost is a host whose first copy starts the server: itself, or through a daemon that later copies share.
const mockHost = `
import os, subprocess, sys, time
role = sys.argv[1]
if role == "first":
    subprocess.Popen([sys.executable, sys.argv[0], "serve"] + sys.argv[2:], start_new_session=True)
if role == "serve":
    os.chdir(os.environ["HOME"])
    env = {name: value for name, value in os.environ.items() if name not in ("TMUX", "TMUX_PANE")}
    sys.exit(subprocess.call(sys.argv[2:], stdin=open("in"), stdout=open("out", "w"), env=env))
print("host is up", flush=True)
time.sleep(120)
`

// startUnderMockHost runs a host in the role in pane first, and a plain copy of it in pane second.
func startUnderMockHost(t *testing.T, role string) (pw *client, tmux *tmuxtest.Server, first, second string) {
	t.Helper()
	tmux = tmuxtest.New(t, "")
	first, second = tmux.Session("first"), tmux.Session("second")
	script := filepath.Join(tmux.Dir, "host.py")
	check(t, os.WriteFile(script, []byte(mockHost), 0o600))
	var ends []*os.File
	for _, name := range []string{"in", "out"} {
		path := filepath.Join(tmux.Dir, name)
		check(t, syscall.Mkfifo(path, 0o600))
		end, err := os.OpenFile(path, os.O_RDWR, 0)
		check(t, err)
		t.Cleanup(func() { check(t, end.Close()) })
		ends = append(ends, end)
	}
	host := tmuxtest.Need(t, "python3") + " " + script
	pressAsPerson(tmux, first, host+" "+role+" '"+binary+"' --safety destructive", "Enter")
	pressAsPerson(tmux, second, host+" second", "Enter")
	tmux.WaitFor(second, "host is up")
	pw = newClient(&process{t: t, stdin: ends[0], stdout: ends[1]})
	pw.initialize()
	return pw, tmux, first, second
}

func TestEveryCopyOfASharedHostIsSpared(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	pw, tmux, first, second := startUnderMockHost(t, "first")
	for _, pane := range []string{first, second} {
		pw.call("get_pane_info", args{"pane_id": pane}).want("is_caller", false)
		for _, tool := range []string{"interrupt", "respawn_pane", "kill_pane"} {
			pw.fail(tool, args{"pane_id": pane}, "refusing", "same program")
		}
	}
	pw.fail("kill_session", args{"session_name": "second"}, "refusing", second)

	// Another script of the same interpreter is another program.
	other := &terminal{pw, tmux, tmux.Session("other")}
	other.say(args{"text": tmuxtest.Need(t, "python3") + " " + other.file("job.py", "import time\nprint('up')\ntime.sleep(60)"), "patterns": "up"})
	other.call("interrupt", other.at(args{"grace_seconds": 15})).want("stopped_by", "ctrl_c")
}

func TestAHostOnATerminalMayStopAnotherCopy(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	pw, _, first, second := startUnderMockHost(t, "serve")
	pw.call("get_pane_info", args{"pane_id": first}).want("is_caller", true)
	pw.fail("interrupt", args{"pane_id": first}, "refusing", "is_caller")
	pw.call("interrupt", args{"pane_id": second, "grace_seconds": 15}).want("stopped_by", "ctrl_c")
}
