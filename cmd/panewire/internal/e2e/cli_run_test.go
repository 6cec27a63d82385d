package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestCLIRunNeedsNoServerAndLeavesNone(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	runCLI(t, tmux, nil, "run", "--", "echo $((6 * 7)); exit 3").want(3, "42\n")
	if sessions, err := tmux.Try("-N", "list-session"); err == nil && sessions != "" {
		t.Fatalf("left %s", sessions)
	}
	awaitNoServer(t, tmux)
}

func TestCLIRunPrintsEachLineOnce(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	var many strings.Builder
	for i := range 300000 {
		fmt.Fprintln(&many, i+1)
	}
	for _, c := range []struct{ name, command, want string }{
		{"nothing", "true", ""},
		{"many", "seq -f %.0f 300000", many.String()},
		{"blank and repeated", `printf '\n\na\na\n\ta\n\n'`, "\n\na\na\n\ta\n\n"},
		{"unfinished", `printf 'a\nb'; sleep 0.1; printf c`, "a\nbc"},
		{"one byte", `printf a`, "a"},
		{"unfinished repeat", `printf 'a\na'; sleep 0.1; printf 'b\n'`, "a\nab\n"},
		{"progress", `for i in 1 2 3; do printf '\r%s0%%' $i; sleep 0.05; done; printf '\r   \r'; sleep 0.05; echo done`, "done\n"},
		{"progress last", `printf '10%%\r'; sleep 0.05; printf '99%%\r'`, "99%"},
		{"wrapped", `printf '%0900d' 1; sleep 0.05; echo é`, fmt.Sprintf("%0900dé\n", 1)},
		{"both streams", `printf '\033[31mred\033[m\n'; echo error >&2`, "red\nerror\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			runCLI(t, tmux, nil, "run", "--", c.command).want(0, c.want)
			runCLI(t, tmux, nil, "run", "--pane", tmux.Session("work"), "--", c.command).want(0, c.want)
		})
	}
}

func TestCLIRunKeepsWordsInEveryShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	words := []string{"two words", "it's", `a\\b\`, "", "$HOME", "*", "#{pid};", "--json", "--", "a=b", "~"}
	for _, shell := range []string{"dash", "bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			runCLI(t, tmux, []string{"SHELL=" + tmuxtest.Need(t, shell)}, append([]string{"run", "--", "printf", `[%s]\n`}, words...)...).
				want(0, "["+strings.Join(words, "]\n[")+"]\n")
		})
	}
}

func TestCLIRunHasTheCallersDirectoryAndEnvironment(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g default-shell /bin/bash\nsetenv -g SERVERS_OWN 1\nsetenv -g BOTH server")
	tmux.Session("work")
	dir := filepath.Join(tmux.Dir, "a #{b} c")
	check(t, os.Mkdir(dir, 0o700))
	cmd := panewireCommand(tmux, []string{"BOTH=caller\n#{x} $y", "PATH=/nowhere:" + os.Getenv("PATH")},
		"--tmux-bin", tmuxtest.Binary(), "run", "--", `pwd; echo "${SERVERS_OWN-unset} $SHELL ${PATH%%:*} $BOTH"`)
	cmd.Dir = dir
	printed, err := cmd.CombinedOutput()
	if want := dir + "\nunset /bin/sh /nowhere caller\n#{x} $y\n"; err != nil || string(printed) != want {
		t.Fatalf("got %q, %v; want %q", printed, err, want)
	}
}

func TestCLIRunPassesItsStandardInput(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	data := strings.Repeat("a\tb\r\n\x00\x03\x04\xff", 50000)
	file := filepath.Join(tmux.Dir, "input")
	check(t, os.WriteFile(file, []byte(data), 0o600))
	opened, err := os.Open(file)
	check(t, err)
	defer opened.Close()
	endless, open, err := os.Pipe()
	check(t, err)
	defer endless.Close()
	defer open.Close()
	for _, c := range []struct {
		input         io.Reader
		command, want string
	}{
		{opened, "cmp - " + file + " && echo same", "same\n"},
		{strings.NewReader(data), "cmp - " + file + " && echo same", "same\n"},
		{strings.NewReader(strings.Repeat("y\n", 1<<20)), "head -n 1", "y\n"},
		{endless, "echo unread", "unread\n"},
		{nil, "[ -t 0 ] && echo terminal", "terminal\n"},
	} {
		cmd := panewireCommand(tmux, nil, "--tmux-bin", tmuxtest.Binary(), "run", "--", c.command)
		cmd.Stdin = c.input
		if printed, err := cmd.CombinedOutput(); err != nil || string(printed) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.command, printed, err, c.want)
		}
	}
}

func TestCLIRunIsNotCappedByMaxWait(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	runCLI(t, tmux, nil, "--max-wait", "0.01", "run", "--", "sleep 0.3; kill -9 $$").want(137, "")
}

// stubbornJob has a child in the background and one that ignores polite signals. It prints their ids and its own.
const stubbornJob = `sh -c 'trap "" INT TERM HUP; sleep 600 & a=$!; trap - INT TERM HUP; sleep 600 & echo $a $! $$; while echo tick; do sleep 0.05; done'`

func TestCLIRunStopsEverythingOnEveryPath(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, c := range []struct {
		name    string
		timeout string
		end     func(*liveCLI)
		status  int
	}{
		{"timeout", "4", func(*liveCLI) {}, 124},
		{"SIGINT twice", "0", func(c *liveCLI) { c.signal(syscall.SIGINT); c.signal(syscall.SIGINT) }, 130},
		{"SIGTERM", "0", func(c *liveCLI) { c.signal(syscall.SIGTERM) }, 143},
		{"closed output", "0", func(c *liveCLI) { _ = c.stdout.Close() }, 141},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "set -g remain-on-exit on\nset -g detach-on-destroy off")
			tmux.Session("work")
			theirs := func() string { return tmux.Run("list-pane", "-a", "-F", "#S #{pane_pid} #{pane_width}x#{pane_height}") }
			before := theirs()
			run := startCLI(t, tmux, "run", "--timeout", c.timeout, "--", stubbornJob)
			pids := strings.Fields(run.line())
			c.end(run)
			if status := run.wait(); status != c.status || len(pids) != 3 {
				t.Errorf("status %d, want %d; pids %q", status, c.status, pids)
			}
			wantProcessesEnded(t, pids...)
			if after := theirs(); after != before {
				t.Errorf("panes were %q and are %q", before, after)
			}
		})
	}
}

func TestCLIRunSessionOutlivesSIGKILLOnlyAsLongAsItsCommand(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g remain-on-exit on")
	run := startCLI(t, tmux, "run", "--", "echo up; tmux wait-fo go")
	run.line()
	run.signal(syscall.SIGKILL)
	run.wait()
	tmux.Run("wait-fo", "-S", "go")
	awaitNoServer(t, tmux)
}

func TestCLIRunThatIsSuspendedLosesNothing(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	g := newGate(t, tmux, "gate")
	run := startCLI(t, tmux, "run", "--json", "--", g.command()+"; echo last; exit 3")
	pane := run.event().str("pane_id")
	thaw := freeze(t, run.pid())
	g.open()
	awaitLinger(t, tmux, pane)
	time.Sleep(2 * time.Second) // A wrapper that nobody awaits has gone by then.
	thaw()
	result, events := run.result()
	result.want("outcome", "exited", "exit_status", 3)
	events[len(events)-1].want("line", "last")
}

func TestCLIRunCountsWhatASlowReaderLost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const total = 200000
	tmux := tmuxtest.New(t, "")
	run := startCLI(t, tmux, "--transcript-bytes", "64KiB", "run", "--", fmt.Sprintf("seq %d; touch ended", total))
	tmuxtest.Eventually(t, "the command has ended", func() bool { _, err := os.Stat(filepath.Join(tmux.Dir, "ended")); return err == nil })
	awaitNoServer(t, tmux) // although nothing has been read
	printed, status := run.output()
	lines, lost, last := strings.Fields(printed), 0, 0
	for _, count := range regexp.MustCompile(`(\d+) lines were lost`).FindAllStringSubmatch(run.stderr(), -1) {
		n, _ := strconv.Atoi(count[1])
		lost += n
	}
	for _, line := range lines {
		n, _ := strconv.Atoi(line)
		if n <= last {
			t.Fatalf("%q came after %d", line, last)
		}
		last = n
	}
	if status != 0 || lost == 0 || lost+len(lines) != total || last != total {
		t.Fatalf("status %d, %d lines up to %d, %d said to be lost", status, len(lines), last, lost)
	}
}

func TestCLIRunObeysASignalWhileItsReaderIsStuck(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	run := startCLI(t, tmux, "run", "--", "seq 100000; tmux wait-fo -S full; sleep 600")
	run.line()
	tmux.Run("wait-fo", "full")
	run.signal(syscall.SIGTERM)
	if status := run.wait(); status != 143 {
		t.Fatalf("status %d", status)
	}
	awaitNoServer(t, tmux)
}

func TestCLIRunsSideBySide(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	var runs []*process
	for i := range 6 {
		runs = append(runs, spawn(t, tmux, nil, "run", "--", fmt.Sprintf("echo %d; exit %[1]d", i)))
	}
	for i, run := range runs {
		printed, status := run.output()
		finishedCLI{t, printed, run.stderr(), status}.want(i, fmt.Sprintln(i))
	}
	awaitNoServer(t, tmux)
}

func TestCLIRunInAPane(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	inPane := func(arguments ...string) finishedCLI {
		return runCLI(t, tmux, nil, append([]string{"run", "--pane", pane}, arguments...)...)
	}
	inPane("--", "export KEPT=yes; false").want(1, "")
	inPane("--", "echo $KEPT; exit 7").want(7, "yes\n")

	stopped := inPane("--timeout", "4", "--", `sh -c 'echo $$; exec sleep 600'; touch after`)
	pid, _, _ := strings.Cut(stopped.stdout, "\n")
	stopped.want(124, pid+"\n", "timed out")
	wantProcessesEnded(t, pid)
	inPane("--", "test -e after").want(1, "")

	run := startCLI(t, tmux, "run", "--pane", pane, "--json", "--", `sh -c 'echo up; exec sleep 600'`)
	run.through("line", "up")
	inPane("--", "echo second").want(125, "", "sleep")
	tmux.Run("send-key", "-t", pane, "C-c")
	result, _ := run.result()
	result.want("outcome", "interrupted", "exit_status", 130)
}

func TestCLIRunFailures(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	runCLI(t, tmux, nil, "run").want(2, "", "command")
	runCLI(t, tmux, nil, "run", "--", " ").want(2, "", "empty")
	runCLI(t, tmux, nil, "run", "--timeout", "soon", "--", "true").want(2, "", "--timeout")
	runCLI(t, tmux, nil, "run", "--tmux-bin", "/missing", "--", "true").want(125, "", "install tmux")
	runCLI(t, tmux, nil, "run", "--safety", "readonly", "--", "true").want(125, "", "--safety mutating")
	tmux.Session("work")
	runCLI(t, tmux, nil, "run", "--pane", "%99", "--", "true").want(125, "", "%99")
}

func TestCLIRunJSON(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	seen := map[string]bool{}
	finish := func(run *liveCLI, outcome string, status int) []value {
		t.Helper()
		result, events := run.result()
		result.want("outcome", outcome, "exit_status", status)
		for _, e := range append(events, result) {
			seen[e.str("type")] = true
		}
		return events
	}
	startJSON := func(arguments ...string) *liveCLI {
		return startCLI(t, tmux, append([]string{"run", "--json"}, arguments...)...)
	}

	events := finish(startJSON("--", `printf 'a\n\nb'; exit 3`), "exited", 3)
	events[1].want("line", "a")
	events[2].want("line", "")
	events[3].want("line", "b", "unfinished", true)
	finish(startJSON("--timeout", "0.001", "--", "sleep 600"), "timeout", 124)
	finish(startJSON("--pane", "%99", "--", "true"), "error", 125)

	asking := startJSON("--", `printf 'name? '; read -r name </dev/tty; echo "hello $name"`)
	pane := asking.event().str("pane_id")
	wantContains(t, asking.event().str("message"), "name? ", pane)
	seen["notice"] = true
	tmux.Run("send-key", "-t", pane, "you", "Enter")
	finish(asking, "exited", 0)[1].want("line", "hello you")

	signalled := startJSON("--", "sleep 600")
	signalled.event()
	signalled.signal(syscall.SIGHUP)
	finish(signalled, "signal", 129)

	killed := startJSON("--", "sleep 600")
	tmux.Run("kill-sessio", "-t", killed.event().str("pane_id"))
	finish(killed, "pane_died", 125)

	slow := startJSON("--transcript-bytes", "4KiB", "--", "seq 30000; tmux wait-fo -S printed")
	tmux.Run("wait-fo", "printed")
	finish(slow, "exited", 0)
	for kind := range slow.schema {
		if !seen[kind] {
			t.Errorf("%s is documented and was not seen", kind)
		}
	}
}

func TestCLIRunOverSSH(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	sshd := sshtest.Start(t, tmux.Env())
	remote := []string{"run", "--ssh", sshd.Destination, "--ssh-config", sshd.ConfigFile, "--"}
	runCLI(t, tmux, []string{"NEAR=1"}, append(remote, `pwd; echo "${NEAR-unset}"; exit 4`)...).want(4, tmux.Dir+"\nunset\n")

	run := startCLI(t, tmux, append(remote, "sleep 600 & echo $! $$; wait")...)
	pids := strings.Fields(run.line())
	run.signal(syscall.SIGTERM)
	if rest, _ := io.ReadAll(run.reader); run.wait() != 143 || len(rest) > 0 {
		t.Errorf("status %d after %q", run.wait(), rest)
	}
	wantProcessesEnded(t, pids...)
	awaitNoServer(t, tmux)
}
