package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

var noticeLine = regexp.MustCompile(`\A(notice: .*\n)+|\nnotice: .*`)

// withoutNotices is for the other tests, since which result gets a notice depends on timing.
func withoutNotices(text string) string { return noticeLine.ReplaceAllString(text, "") }

// after is a shell line that waits for a file, which release makes.
func after(gate string) string { return "until [ -e " + gate + " ]; do sleep 0.05; done; " }

func (a agent) release(gate string) { check(a.t, os.WriteFile(filepath.Join(a.dir, gate), nil, 0o600)) }

// notices makes a call that has nothing to do with any job.
func (a agent) notices() string {
	a.t.Helper()
	text := a.async("list_sessions", nil).response().str("result.content.0.text")
	_, notices, _ := strings.Cut(text, "\nnotice: ")
	return notices
}

// hears waits for a notice, which must then not come again.
func (a agent) hears(fragments ...string) {
	a.t.Helper()
	var heard string
	tmuxtest.Eventually(a.t, "a notice", func() bool { heard = a.notices(); return heard != "" })
	wantContains(a.t, heard, fragments...)
	a.hearsNothing()
}

func (a agent) hearsNothing() {
	a.t.Helper()
	if heard := a.notices(); heard != "" {
		a.t.Fatalf("heard %s", heard)
	}
}

// startJob returns once the job has printed "up".
func (a agent) startJob(name, command string, stop ...string) result {
	a.t.Helper()
	started := a.call("start_process", args{"name": name, "command": "echo up; " + command, "patterns": "up", "stop": stop})
	started.want("outcome", "matched")
	return started
}

func TestAClientHearsOnceOfWhatItsJobsDo(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	a, other := w.agentIn("shop", []string{"API_TOKEN=hunter2hunter2hunter2"}), w.agentIn("shop", nil)
	id := a.startJob("dev", after("1")+"echo WARN: no cache; "+after("2")+"read -p 'Go on? ' x; "+after("3")+
		"echo Error: bad $API_TOKEN; seq 5; exit 3", "WARN").str("command_id")
	a.hearsNothing()
	a.release("1")
	a.hears(`job "dev"`, id, "stop pattern", "WARN: no cache")
	a.release("2")
	a.hears(`job "dev"`, "waits for input", "Go on?")
	listed := a.call("list_commands", args{"jobs_only": true})
	a.call("send_keys", args{"pane_id": listed.str("result.0.pane_id"), "keys": "y"})
	a.release("3")
	tmuxtest.Eventually(t, "the end", func() bool {
		listed := other.call("list_commands", args{"jobs_only": true})
		if listed.has("notices") {
			t.Fatalf("another client got %s", listed.value)
		}
		return listed.str("result.0.outcome") == "exited"
	})
	ran := a.gives("true", 0)
	wantContains(t, ran.strs("notices")[0], "exited with status 3", `"Error: bad [secret:API_TOKEN]" … "4" "5"`)
	a.hearsNothing()

	a.call("run_command", args{"command": after("4") + "echo built", "timeout": 0.1}).want("outcome", "timeout")
	a.release("4")
	a.hears("command ", "exited with status 0", `"built"`)
}

func TestAJobThatWasStoppedOrReadIsNoNews(t *testing.T) {
	t.Parallel()
	a := newWorkspace(t, "bash").agentIn("shop", nil, "--safety", "destructive")
	const polite = "trap 'exit 0' INT; while :; do sleep 0.05; done"
	for tool, arguments := range map[string]args{
		"interrupt": {}, "send_keys": {"keys": "C-c"}, "close_pane": {}, "kill_pane": {},
	} {
		job := a.startJob(tool, "sleep 600")
		if tool == "interrupt" {
			a.call(tool, args{"pane_id": a.startJob("polite", polite).str("pane_id")})
		}
		arguments["pane_id"] = job.str("pane_id")
		a.call(tool, arguments)
	}
	tmuxtest.Eventually(t, "their ends", func() bool {
		listed := a.call("list_commands", args{"jobs_only": true})
		if listed.has("notices") {
			t.Fatalf("got %s", listed.get("notices"))
		}
		return !strings.Contains(listed.text, "running")
	})
	job := a.startJob("read", after("1")+"exit 1")
	a.release("1")
	a.call("wait_for_text", args{"pane_id": job.str("pane_id"), "patterns": "never", "timeout": 40}).want("exit_status", 1)
	a.hearsNothing()
}

func TestADepartedClientsJobIsNewsInItsProject(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	first, elsewhere := w.agentIn("shop", nil), w.agentIn("blog", nil)
	first.startJob("dev", after("1")+"echo crashed; exit 2")
	first.stop()
	next := w.agentIn("shop", nil, "--results", "text")
	next.release("1")
	var heard string
	tmuxtest.Eventually(t, "a notice", func() bool {
		elsewhere.hearsNothing()
		heard = next.notices()
		return heard != ""
	})
	wantContains(t, heard, `job "dev"`, "status 2", "crashed")
}
