package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestDestinationIsNeverAnOption(t *testing.T) {
	for _, destination := range []string{"", "-V", "-oProxyCommand=true", "me@-V", "a b", "a\nb"} {
		_, err := SSH(destination, SSHOptions{})
		wantError(t, err, "is not an ssh destination")
	}
}

func TestLoginShellsAndTheirNoise(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"bash", "dash", "zsh", "fish", "tcsh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := os.Stat("/bin/tcsh"); name == "tcsh" && err != nil {
				t.Skip("tcsh is optional, and not installed")
			}
			login := t.TempDir() + "/login"
			script := "#!/bin/sh\nprintf 'hello\\nunfinished'; printf warning >&2\nexec " + tmuxtest.Need(t, name) + ` "$@"`
			// A child writes it: a file of ours could still be open in a concurrent fork.
			_, err := Local().Run(t.Context(), []byte(script), "sh", "-c", `cat >"$0"; chmod +x "$0"`, login)
			must(t, err)
			checkArgumentsSurvive(t, sshRig(t, "SHELL="+login).Host)
		})
	}
}

func commandFailure(h *Host, argv ...string) error {
	stderr := &strings.Builder{}
	cmd := h.Command(nil, argv...)
	cmd.Stderr = stderr
	err := cmd.Run()
	return h.Explain(fmt.Errorf("%w: %s", err, stderr))
}

func wantLinkError(t *testing.T, err, cause error) {
	t.Helper()
	if !errors.Is(err, ErrLink) || !errors.Is(err, cause) {
		t.Errorf("got %v\nwant %v", err, cause)
	}
}

func TestEachFailureHasItsOwnMessage(t *testing.T) {
	t.Parallel()
	r := sshRig(t)
	if r.sshd.Connections() > 0 {
		t.Error("connected before first use")
	}
	check := func(destination string, cause error) {
		h := dial(t, r.sshd, destination)
		_, err := h.Run(t.Context(), nil, "true")
		wantLinkError(t, err, cause)
		wantLinkError(t, commandFailure(h, "true"), cause)
		t.Log(err)
	}
	check(sshtest.WrongKey, errLogin)
	check(sshtest.UnknownHostKey, errNewKey)
	check(sshtest.ChangedHostKey, errChangedKey)
	if err := commandFailure(r.Host, "no-such-tmux"); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), `"no-such-tmux" on far`) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
	tmuxSays := errors.New("exit status 1: error connecting to /tmp/s (Permission denied)")
	if err := r.Explain(tmuxSays); !errors.Is(err, tmuxSays) || errors.Is(err, ErrLink) {
		t.Errorf("blamed ssh for %v", err)
	}
	if err := r.WaitExit(t.Context(), 1); !errors.Is(err, ErrUnknown) {
		t.Errorf("got %v, want ErrUnknown", err)
	}
	r.sshd.Cut()
	check(r.sshd.Destination, errUnreachable)

	_, err := sshRig(t, "SHELL=uname").Run(t.Context(), nil, "true")
	wantLinkError(t, err, errNoShell)
}

func TestSessionsShareAConnectionAndOutgrowIt(t *testing.T) {
	t.Parallel()
	r := sshRig(t)
	_, err := r.SocketDir(t.Context())
	must(t, err)
	var cats []echoing
	for i := range 12 {
		if cats = append(cats, startCat(t, r.Host)); i == 5 && r.sshd.Connections() != 1 {
			t.Errorf("six commands took %d connections", r.sshd.Connections())
		}
	}
	var burst sync.WaitGroup
	for range 30 {
		burst.Go(func() {
			if out, err := r.Run(t.Context(), nil, "echo", "hi"); err != nil || out != (Output{Stdout: "hi\n"}) {
				t.Errorf("got %+v, %v", out, err)
			}
		})
	}
	burst.Wait()
	must(t, cats[0].Process.Kill())
	for _, cat := range cats[1:] {
		cat.ping(t)
	}
}

func TestInspectCostsOneRoundTrip(t *testing.T) {
	t.Parallel()
	r := sshRig(t)
	p := r.shellPane(t, "s")
	p.await(t, "a first answer", func(State) bool { return true })
	r.sshd.SetDelay(20 * time.Millisecond)
	const calls = 10
	before := r.sshd.Turns()
	for range calls {
		_, err := r.Inspect(t.Context(), p.pid, p.tty)
		must(t, err)
	}
	// Keep-alives and window adjustments add a few.
	if turns := r.sshd.Turns() - before; turns < calls || turns >= 2*calls {
		t.Errorf("%d calls took %d round trips", calls, turns)
	}
}

func TestLostLink(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*sshtest.Server){"cut": (*sshtest.Server).Cut, "blackhole": (*sshtest.Server).Blackhole} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := sshRig(t)
			pidFile := r.tmux.Dir + "/pid"
			result := make(chan error, 1)
			go func() { _, err := r.Run(t.Context(), nil, stubborn(pidFile)...); result <- err }()
			pid := awaitPID(t, pidFile)
			_, err := r.CheckDir(t.Context(), "/") // leaves an idle shell
			must(t, err)
			cat := startCat(t, r.Host)

			lose(r.sshd)
			wantLinkError(t, <-result, errLinkLost)
			_, _ = io.Copy(io.Discard, cat.out)
			err = cat.Wait()
			wantLinkError(t, r.Explain(fmt.Errorf("%w: %s", err, cat.stderr)), errLinkLost)
			<-r.machine.(*remote).link.master.exited

			r.sshd.Restore()
			_, err = r.CheckDir(t.Context(), "/")
			must(t, err)
			awaitEnd(t, pid)
		})
	}
}

func TestPausesBetweenLoginsDouble(t *testing.T) {
	for cause, want := range map[error]string{
		errUnreachable: "[250ms 500ms 1s 2s 4s 5s 5s]",
		errLogin:       "[2s 4s 8s 16s 32s 1m0s 1m0s]",
	} {
		pauses := []time.Duration{0}
		for i := range 7 {
			pauses = append(pauses, nextPause(pauses[i], cause))
		}
		if got := fmt.Sprint(pauses[1:]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
