package tmuxtest

import (
	"os"
	"strconv"
	"syscall"
	"testing"
)

func TestServerIsPrivateAndLeavesNothing(t *testing.T) {
	var dir string
	var pids []int
	t.Run("use", func(t *testing.T) {
		s := New(t, "set -g @mark here")
		pane := s.Session("a")
		if got := s.Show(pane, "pane_width}x#{pane_height} #{@mark"); got != "120x40 here" {
			t.Errorf("size and option = %q", got)
		}
		if got := s.Show(pane, "pid"); got != strconv.Itoa(s.PID()) {
			t.Errorf("PID() = %d, tmux says %s", s.PID(), got)
		}
		s.Run("send-keys", "-t", pane, "env -u TMUX tmux display -p '#{socket_path}'; tmux -L other new -d; echo ok$?", "Enter")
		s.WaitFor(pane, s.Socket)
		s.WaitFor(pane, "ok0")
		other, err := listener(s.Socket[:len(s.Socket)-len("default")] + "other")
		if err != nil {
			t.Fatal(err)
		}
		dir, pids = s.Dir, []int{s.PID(), other}
		if err := syscall.Kill(s.PID(), syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
	})
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("%s is still there: %v", dir, err)
	}
	for _, pid := range pids {
		Eventually(t, "the server to go", func() bool { return !isTmux(pid) })
	}
}

func TestShellsPromptAlike(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "dash", "fish"} {
		t.Run(shell, func(t *testing.T) {
			s := New(t, "")
			pane := s.Session("a", Need(t, shell), "-i")
			s.WaitFor(pane, "$ ")
			if screen := s.Capture(pane); screen[0] != '$' {
				t.Errorf("the screen does not start with the prompt:\n%s", screen)
			}
		})
	}
}
