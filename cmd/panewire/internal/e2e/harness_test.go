// Package e2e tests the real binary against real tmux, through MCP.
//
//	tmux := tmuxtest.New(t, "")
//	pane := tmux.Session("work")
//	pw := start(t, tmux, "--safety", "destructive")
//
//	ran := pw.call("run_command", args{"pane_id": pane, "command": "echo hi"})
//	ran.want("exit_status", 0, "output", []string{"hi"})
//	pw.fail("send_keys", args{"pane_id": "%99", "keys": "x"}, "%99")
//
//	wait := pw.async("wait_for_text", args{"pane_id": pane, "patterns": "ready"})
//	line := wait.result().str("matched_lines.0")
package e2e

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// patience is how long the harness waits for anything before it fails the test.
const patience = 60 * time.Second

// binary is the panewire under test.
var binary string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more run at once than there are cores. -parallel still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0))))
	if binary = cmp.Or(os.Getenv(isolatedBinary), os.Getenv("PANEWIRE_TEST_BINARY")); binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "panewire-e2e-")
	if err == nil {
		binary = filepath.Join(dir, "panewire")
		err = buildBinary(binary, "")
	}
	status := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func buildBinary(path, linkerFlags string) error {
	flags := []string{"build", "-buildvcs=false", "-ldflags=-w " + linkerFlags, "-o", path}
	if raceEnabled() {
		flags = append(flags, "-race")
	}
	if output, err := exec.Command("go", append(flags, "../..")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building panewire: %w\n%s", err, output)
	}
	return nil
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// start runs panewire against tmux and returns an initialized client. Both end with the test.
func start(t testing.TB, tmux *tmuxtest.Server, flags ...string) *client {
	t.Helper()
	return startEnv(t, tmux, nil, flags...)
}

// startEnv is start with changes to the environment: "NAME=value" sets, and a bare "NAME" removes.
func startEnv(t testing.TB, tmux *tmuxtest.Server, env []string, flags ...string) *client {
	t.Helper()
	c := newClient(spawn(t, tmux, env, flags...))
	c.initialize()
	return c
}

// readSources ties the test cache to the binary's sources: it knows only the files that a test opens.
var readSources = sync.OnceFunc(func() {
	for _, dir := range []string{"cmd", "controlmode", "server", "tools"} {
		_ = filepath.WalkDir(filepath.Join("../../../..", dir), func(string, os.DirEntry, error) error { return nil })
	}
})

// panewireCommand returns panewire, not yet started, in tmux's private environment changed as for startEnv.
func panewireCommand(tmux *tmuxtest.Server, env []string, arguments ...string) *exec.Cmd {
	readSources()
	cmd := exec.Command(binary, arguments...)
	cmd.Dir = tmux.Dir
	// The race detector otherwise sleeps for a second on exit.
	cmd.Env = append(tmux.Env(), "GORACE=atexit_sleep_ms=0")
	for _, change := range env {
		name, _, set := strings.Cut(change, "=")
		cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if set {
			cmd.Env = append(cmd.Env, change)
		}
	}
	return cmd
}

// process is a running panewire whose streams nobody has touched.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	log    lockedBuffer
	exited chan struct{}
}

// spawn starts panewire. When the test ends it must exit when asked, and must not have reported a
// race or a panic.
func spawn(t testing.TB, tmux *tmuxtest.Server, env []string, arguments ...string) *process {
	t.Helper()
	return spawnCommand(t, panewireCommand(tmux, env, arguments...))
}

func spawnCommand(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	stopDaemonsAfter(t, homeOf(p.cmd))
	stdout, childStdout, err := os.Pipe()
	check(t, err)
	p.stdout, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = stdout, childStdout, &p.log, time.Second
	p.stdin, err = p.cmd.StdinPipe()
	check(t, err)
	check(t, p.cmd.Start())
	check(t, childStdout.Close())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(p.cleanUp)
	return p
}

func (p *process) cleanUp() {
	_ = p.stdin.Close()
	// The signal spares a test that left calls pending the grace period.
	_ = p.cmd.Process.Signal(os.Interrupt)
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Error("panewire did not exit")
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	_ = p.stdout.Close()
	for _, sign := range []string{"DATA RACE", "panic", "fatal error:"} {
		if strings.Contains(p.stderr(), sign) {
			p.t.Errorf("panewire reported %q", sign)
		}
	}
	if p.t.Failed() && p.stderr() != "" {
		p.t.Logf("panewire's standard error:\n%s", p.stderr())
	}
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// stderr returns what panewire has logged so far.
func (p *process) stderr() string { return p.log.String() }

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(signal))
}

// wait returns panewire's exit status, which is -1 if a signal killed it.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("panewire did not exit")
	}
	return p.cmd.ProcessState.ExitCode()
}

// stop ends panewire's input, as a host does, and returns its exit status.
func (p *process) stop() int {
	p.t.Helper()
	_ = p.stdin.Close()
	return p.wait()
}

// output ends panewire's input and returns all that it printed and its exit status.
func (p *process) output() (stdout string, status int) {
	p.t.Helper()
	_ = p.stdin.Close()
	printed := make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(p.stdout)
		printed <- all
	}()
	status = p.wait()
	return string(<-printed), status
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// check fails the test on an error.
func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantContains fails the test unless text contains every fragment.
func wantContains(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Fatalf("%q is missing from:\n%.3000s", fragment, text)
		}
	}
}
