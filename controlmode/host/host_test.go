package host

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// TestMain doubles as a process that holds a Host until it is killed.
func TestMain(m *testing.M) {
	pidFile := os.Getenv("HOST_TEST_PID_FILE")
	if pidFile == "" {
		os.Exit(m.Run())
	}
	h := Local()
	if config := os.Getenv("HOST_TEST_SSH_CONFIG"); config != "" {
		h, _ = SSH(os.Getenv("HOST_TEST_DESTINATION"), SSHOptions{ConfigFile: config})
	}
	_, _ = h.Run(context.Background(), nil, stubborn(pidFile)...)
}

// stubborn is a program that records its id and ignores SIGTERM.
func stubborn(pidFile string) []string {
	return []string{"sh", "-c", `trap '' TERM; echo $$ >"$0"; exec sleep 600`, pidFile}
}

// rig is a Host with a private tmux on its machine.
type rig struct {
	*Host
	tmux *tmuxtest.Server
	sshd *sshtest.Server
}

func localRig(t testing.TB) rig {
	h := Local()
	t.Cleanup(func() { must(t, h.Close()) })
	return rig{Host: h, tmux: tmuxtest.New(t, "")}
}

func sshRig(t testing.TB, env ...string) rig {
	r := rig{tmux: tmuxtest.New(t, "")}
	r.sshd = sshtest.Start(t, append(r.tmux.Env(), env...))
	r.Host = dial(t, r.sshd, r.sshd.Destination)
	return r
}

func dial(t testing.TB, sshd *sshtest.Server, destination string) *Host {
	h, err := SSH(destination, SSHOptions{ConfigFile: sshd.ConfigFile})
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func onBoth(t *testing.T, test func(*testing.T, rig)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { t.Parallel(); test(t, localRig(t)) })
	t.Run("ssh", func(t *testing.T) { t.Parallel(); test(t, sshRig(t)) })
}

// onBothInHome is onBoth for tests that need the private HOME and TMUX_TMPDIR locally too.
func onBothInHome(t *testing.T, test func(*testing.T, rig)) {
	t.Run("local", func(t *testing.T) {
		r := localRig(t)
		t.Setenv("HOME", r.tmux.Dir)
		t.Setenv("TMUX_TMPDIR", r.tmux.Dir)
		t.Chdir(r.tmux.Dir)
		test(t, r)
	})
	t.Run("ssh", func(t *testing.T) { test(t, sshRig(t)) })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func awaitPID(t testing.TB, file string) (pid int) {
	t.Helper()
	tmuxtest.Eventually(t, "a process id in "+file, func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func ended(pid int) bool {
	e, err := readEntry(pid)
	return err != nil || e.dead
}

func awaitEnd(t testing.TB, pid int) {
	t.Helper()
	tmuxtest.Eventually(t, "the end of process "+strconv.Itoa(pid), func() bool { return ended(pid) })
}

func everyByte() []byte {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return all
}

var awkward = []string{"", "a b", "it's", `"$HOME" $(id) \ \\ \'`, "!!", "two\nlines\n", "-n", "*", "%s", "~", string(everyByte()[1:])}

func checkArgumentsSurvive(t *testing.T, h *Host) {
	argv := append([]string{"sh", "-c", `printf '%s\000' "$ADDED" "$@"; cat`, "sh"}, awkward...)
	want := "\x00" + strings.Join(awkward, "\x00") + "\x00input"
	out, err := h.Run(t.Context(), []byte("input"), argv...)
	if err != nil || out != (Output{Stdout: want}) {
		t.Errorf("Run gave %+v, %v; want %q", out, err, want)
	}

	cmd := h.Command([]string{"ADDED=a 'b'\n!"}, argv...)
	cmd.Stdin = strings.NewReader("input")
	got, err := cmd.Output()
	if want = "a 'b'\n!" + want; h.Name() != "" {
		want = "\n" + want
	}
	if err != nil || !strings.HasSuffix(string(got), want) {
		t.Errorf("Command gave %q, %v; want %q", got, err, want)
	}
}

func TestArgumentsSurvive(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) { checkArgumentsSurvive(t, r.Host) })
}

func TestRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		big := strings.Repeat(string(everyByte()), 1024)
		for _, c := range []struct {
			script, stdin string
			want          Output
		}{
			{"printf out; printf err >&2; exit 3", "", Output{"out", "err", 3}},
			{"exit 127", "", Output{Status: 127}},
			{"exit 255", "unread", Output{Status: 255}},
			{"kill -KILL $$", "", Output{Status: 137}},
			{"cat", "", Output{}},
			{"cat", big, Output{Stdout: big}},
			{"test -t 0 || test -t 1", "", Output{Status: 1}},
		} {
			if out, err := r.Run(t.Context(), []byte(c.stdin), "sh", "-c", c.script); err != nil || out != c.want {
				t.Errorf("%s: got %.40q %.40q %d, %v", c.script, out.Stdout, out.Stderr, out.Status, err)
			}
		}
		for _, name := range []string{"no-such-program", "/no/such/program"} {
			if _, err := r.Run(t.Context(), nil, name); !errors.Is(err, ErrNotFound) {
				t.Errorf("%s: got %v, want ErrNotFound", name, err)
			}
		}
		_, err := r.Run(t.Context(), nil, "echo", "a\x00b")
		wantError(t, err, "NUL")
		wantError(t, r.Command(nil).Run(), "no program")
		_, err = r.Run(t.Context(), nil, "yes")
		wantError(t, err, "more than 32 MiB")
	})
}

func TestCancelEndsAStubbornProgram(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		pidFile := filepath.Join(r.tmux.Dir, "pid")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result := make(chan error, 1)
		go func() { _, err := r.Run(ctx, nil, stubborn(pidFile)...); result <- err }()
		pid := awaitPID(t, pidFile)
		cancel()
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want context.Canceled", err)
		}
		awaitEnd(t, pid)
		_, err := r.Run(t.Context(), nil, "true")
		must(t, err)
	})
}

func TestCancelReturnsWhileTmuxIsFrozen(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		r.tmux.Session("s")
		server := r.tmux.PID()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result := make(chan error, 1)
		go func() {
			_, err := r.Run(ctx, nil, tmuxtest.Binary(), "-S", r.tmux.Socket, "wait-for", "-S", "here", ";", "wait-for", "never")
			result <- err
		}()
		r.tmux.Run("wait-for", "here")
		must(t, syscall.Kill(server, syscall.SIGSTOP))
		defer func() { must(t, syscall.Kill(server, syscall.SIGCONT)) }()
		cancel()
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want context.Canceled", err)
		}
	})
}

func TestCloseEndsEverything(t *testing.T) {
	onBoth(t, func(t *testing.T, r rig) {
		pidFile := filepath.Join(r.tmux.Dir, "pid")
		result := make(chan error, 1)
		go func() { _, err := r.Run(t.Context(), nil, stubborn(pidFile)...); result <- err }()
		pid := awaitPID(t, pidFile)
		cat := startCat(t, r.Host)
		must(t, r.Close())
		if err := <-result; !errors.Is(err, errClosed) {
			t.Errorf("got %v, want errClosed", err)
		}
		awaitEnd(t, pid)
		awaitEnd(t, cat.Process.Pid)
		if _, err := r.Run(t.Context(), nil, "true"); !errors.Is(err, errClosed) {
			t.Errorf("after Close got %v, want errClosed", err)
		}
		if far, ok := r.machine.(*remote); ok && isOwned(far.controlDir) {
			t.Error("the control directory is left")
		}
	})
}

// echoing is a long-lived Command that is known to have started.
type echoing struct {
	*exec.Cmd
	in     io.Writer
	out    io.Reader
	stderr *strings.Builder
}

func startCat(t *testing.T, h *Host) echoing {
	e := echoing{Cmd: h.Command(nil, "cat"), stderr: &strings.Builder{}}
	e.Stderr = e.stderr
	var err error
	e.in, err = e.StdinPipe()
	must(t, err)
	e.out, err = e.StdoutPipe()
	must(t, err)
	must(t, e.Start())
	t.Cleanup(func() { _, _ = e.Process.Kill(), e.Wait() })
	e.ping(t)
	return e
}

func (e echoing) ping(t *testing.T) {
	t.Helper()
	_, err := e.in.Write([]byte("x"))
	for got := make([]byte, 1); err == nil && got[0] != 'x'; {
		_, err = e.out.Read(got)
	}
	must(t, err)
}

func TestTmuxOutlivesTheHostThatStartedIt(t *testing.T) {
	onBothInHome(t, func(t *testing.T, r rig) {
		tmux := []string{tmuxtest.Binary(), "-f", "/dev/null", "-S", r.tmux.Dir + "/own"}
		defer func() { _, _ = Local().Run(context.Background(), nil, append(tmux, "kill-server")...) }()
		out, err := r.Run(t.Context(), nil, append(tmux, "new-session", "-d", "cat", "-")...)
		if err != nil || out != (Output{}) {
			t.Fatalf("got %+v, %v", out, err)
		}

		client := r.Command(nil, append(tmux, "-C", "attach")...)
		in, err := client.StdinPipe()
		must(t, err)
		replies, err := client.StdoutPipe()
		must(t, err)
		must(t, client.Start())
		_, err = io.WriteString(in, "display-message -p answer\n")
		must(t, err)
		for lines := bufio.NewScanner(replies); lines.Text() != "answer"; {
			if !lines.Scan() {
				t.Fatal("the control client did not answer")
			}
		}
		must(t, r.Close())
		_ = client.Wait()
		tmuxtest.Eventually(t, "a living server with no client", func() bool {
			out, err := Local().Run(t.Context(), nil, append(tmux, "list-clients")...)
			return err == nil && out == Output{}
		})
	})
}

func TestLineage(t *testing.T) {
	got := (*Caller)(nil).Lineage()
	if got[0] != os.Getpid() || got[1] != os.Getppid() || got[len(got)-1] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestWaitExit(t *testing.T) {
	t.Parallel()
	r := localRig(t)
	cat := startCat(t, r.Host)
	pid := cat.Process.Pid
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, waiting := make(chan error), make(chan error)
	go func() { cancelled <- r.WaitExit(ctx, pid) }()
	go func() { waiting <- r.WaitExit(t.Context(), pid) }()
	cat.ping(t)
	cancel()
	if err := <-cancelled; !errors.Is(err, context.Canceled) {
		t.Errorf("on a living process got %v, want context.Canceled", err)
	}
	must(t, cat.Process.Kill())
	must(t, <-waiting)
	must(t, r.WaitExit(t.Context(), pid)) // a zombie
	_ = cat.Wait()
	must(t, r.WaitExit(t.Context(), pid)) // gone
}
