package controlmode_test

import (
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	cm "github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a connection to a private server with one silent pane.
type fixture struct {
	*cm.Conn
	t      testing.TB
	server *tmuxtest.Server
	pane   string

	mu  sync.Mutex
	log []string
}

func connect(t testing.TB, conf string, opts cm.Options) *fixture {
	t.Helper()
	f := &fixture{t: t, server: tmuxtest.New(t, conf)}
	f.pane = f.server.Session("main", "cat")
	if opts.OnEvent == nil {
		opts.OnEvent = func(e cm.Event) { f.note(e.String()) }
	}
	var err error
	if f.Conn, err = cm.Start(t.Context(), attach(f.server), opts); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func attach(s *tmuxtest.Server, args ...string) *exec.Cmd {
	cmd := exec.Command(tmuxtest.Binary(), append([]string{"-u", "-N", "-S", s.Socket, "-C", "attach"}, args...)...)
	cmd.Env = s.Env()
	return cmd
}

func (f *fixture) note(line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, line)
}

func (f *fixture) saw(text string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.log, func(line string) bool { return strings.Contains(line, text) })
}

func (f *fixture) await(text string) {
	f.t.Helper()
	tmuxtest.Eventually(f.t, text, func() bool { return f.saw(text) })
}

func (f *fixture) do(cmds ...cm.Command) []string {
	f.t.Helper()
	reply, err := f.Do(f.t.Context(), cmds...)
	if err != nil {
		f.t.Fatal(err)
	}
	return reply.Lines()
}

// freeze stops the server until the returned function is called.
func freeze(t testing.TB, s *tmuxtest.Server) (resume func()) {
	t.Helper()
	pid := s.PID()
	s.Run("has-session") // let tmux finish with PID's connection
	send := func(sig syscall.Signal) {
		if err := syscall.Kill(pid, sig); err != nil {
			t.Fatal(err)
		}
	}
	send(syscall.SIGSTOP)
	tmuxtest.Eventually(t, "tmux to stop", func() bool { return strings.HasPrefix(processState(pid), "T") })
	return func() { send(syscall.SIGCONT) }
}

func echo(text string) cm.Command { return cm.Cmd("display-message", "-p", "--", text) }

func request(cmds ...cm.Command) cm.Request { return cm.Request{Commands: cmds} }

func wantLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %.200q\nwant %.200q", got, want)
	}
}
