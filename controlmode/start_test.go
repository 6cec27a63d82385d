package controlmode_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	cm "github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// processState returns ps's state letters, or "" if there is no such process.
func processState(pid int) string {
	if runtime.GOOS == "linux" { // ps may not be installed
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, state, _ := strings.Cut(string(stat), ") ")
		return state[:min(len(state), 1)]
	}
	out, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return strings.TrimSpace(string(out))
}

func TestStartReportsTmuxsWords(t *testing.T) {
	s := tmuxtest.New(t, "")
	fails := func(cmd *exec.Cmd, want string) {
		t.Helper()
		if _, err := cm.Start(t.Context(), cmd, cm.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	fails(attach(s), "error connecting to "+s.Socket)
	fails(exec.Command(s.Dir+"/missing"), "no such file")
	s.Session("main", "cat")
	fails(attach(s, "-t", "absent"), "can't find session: absent")
}

func TestStartAndCloseWhileTmuxIsFrozen(t *testing.T) {
	t.Parallel()
	f := connect(t, "", cm.Options{})
	resume := freeze(t, f.server)
	pending := f.Send(request(echo("unanswered")))
	_ = f.Close()
	if _, err := pending.Wait(t.Context()); !errors.Is(err, cm.ErrClosed) || errors.Is(err, cm.ErrNotSent) {
		t.Errorf("a written request: %v", err)
	}
	if _, err := f.Do(t.Context(), echo("x")); !errors.Is(err, cm.ErrClosed) || !errors.Is(err, cm.ErrNotSent) {
		t.Errorf("after Close: %v", err)
	}
	resume()
	noClients := func() bool { return f.server.Run("list-clients") == "" }
	tmuxtest.Eventually(t, "the client to go", noClients)

	resume = freeze(t, f.server)
	cmd := attach(f.server)
	if _, err := cm.Start(t.Context(), cmd, cm.Options{Timeout: 50 * time.Millisecond}); !errors.Is(err, cm.ErrTimeout) || cmd.ProcessState == nil {
		t.Errorf("Start: %v, process %v", err, cmd.ProcessState)
	}
	resume()
	tmuxtest.Eventually(t, "the client to go", noClients)
	f.server.Run("has-session", "-t", "main")
}

func TestCancelledStartsDoNotCrashTmux(t *testing.T) {
	s := tmuxtest.New(t, "")
	s.Session("main", "cat")
	for i := range 100 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*50*time.Microsecond)
		c, err := cm.Start(ctx, attach(s), cm.Options{})
		cancel()
		if err == nil {
			_ = c.Close()
		} else if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("start %d: %v", i, err)
		}
	}
	s.Run("has-session", "-t", "main")
}

func TestCommandThatEndsTheConnectionIsAnswered(t *testing.T) {
	for _, name := range []string{"kill-session", "kill-server", "detach-client"} {
		t.Run(name, func(t *testing.T) {
			f := connect(t, "", cm.Options{})
			wantLines(t, f.do(echo("bye"), cm.Cmd(name)), "bye")
			<-f.Done()
			if !errors.Is(f.Err(), cm.ErrClosed) || !f.saw("%exit") {
				t.Errorf("Err() = %v after %q", f.Err(), f.log)
			}
		})
	}
}

func TestClientDiesWithItsParent(t *testing.T) {
	if socket := os.Getenv("PANEWIRE_TEST_PARENT"); socket != "" {
		cmd := exec.Command("tmux", "-N", "-S", socket, "-C", "attach")
		_, err := cm.Start(t.Context(), cmd, cm.Options{OnEvent: func(e cm.Event) {
			if _, ok := e.(*cm.Output); ok {
				fmt.Println(cmd.Process.Pid)
				time.Sleep(time.Minute) // a backlog grows until the test kills us
			}
		}})
		time.Sleep(time.Minute)
		t.Fatal(err)
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a parent-death signal")
	}
	s := tmuxtest.New(t, "")
	s.Session("main", "yes")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	parent.Env = append(s.Env(), "PANEWIRE_TEST_PARENT="+s.Socket)
	out, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(out), &pid)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	if err != nil {
		t.Fatal(err)
	}
	tmuxtest.Eventually(t, "the client to die", func() bool { return processState(pid) == "" || processState(pid) == "Z" })
	s.Run("has-session", "-t", "main")
}
