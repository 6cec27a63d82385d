package e2e

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// channelRig is a server with a channel whose name no other test has, so that its waiters can be counted.
type channelRig struct {
	t       *testing.T
	tmux    *tmuxtest.Server
	pw      *client
	channel string
}

func newChannelRig(t *testing.T) channelRig {
	t.Parallel()
	tmuxtest.Need(t, "ps")
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	return channelRig{t, tmux, start(t, tmux), "ch-" + rand.Text()}
}

func (r channelRig) wait(timeout float64) *pending {
	return r.pw.async("wait_for_channel", args{"channel": r.channel, "timeout": timeout})
}

func (r channelRig) signal() { r.tmux.Run("wait-fo", "-S", r.channel) }

// awaitWaiters waits until n tmux clients name the channel. One that sleeps has sent its command.
func (r channelRig) awaitWaiters(n int) {
	r.t.Helper()
	tmuxtest.Eventually(r.t, fmt.Sprint(n, " waiters"), func() bool {
		processes, err := exec.Command("ps", "-A", "-ww", "-o", "stat=", "-o", "args=").Output()
		for line := range strings.Lines(string(processes)) {
			if strings.Contains(line, r.channel) && !strings.ContainsAny(strings.TrimSpace(line)[:1], "SI") {
				return false
			}
		}
		return err == nil && strings.Count(string(processes), r.channel) == n
	})
	r.tmux.Run("list-session") // tmux has run what came before.
}

// foreignWaiter waits on the channel as a person would. Its result is closed when it wakes.
func (r channelRig) foreignWaiter() <-chan struct{} {
	// tmux runs a line up to the wait in one go, so the option shows that the waiter is registered.
	cmd := exec.Command(tmuxtest.Binary(), "-S", r.tmux.Socket, "set-optio", "-g", "@waiting", "1", ";", "wait-fo", r.channel)
	check(r.t, cmd.Start())
	woke := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(woke)
	}()
	r.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-woke
	})
	tmuxtest.Eventually(r.t, "the other waiter", func() bool { return r.tmux.Show("work:", "@waiting") == "1" })
	return woke
}

func TestWaitForChannel(t *testing.T) {
	r := newChannelRig(t)
	first := r.wait(50)
	r.awaitWaiters(1)
	r.pw.call("capture_pane", nil)
	if first.done() {
		t.Fatal("the wait ended with no signal")
	}
	r.pw.call("signal_channel", args{"channel": r.channel})
	wantContains(t, first.result().text, "was signalled")

	r.signal()
	r.wait(50).result()
	r.wait(0.05).failure("timeout", r.channel)

	r.pw.call("signal_channel", args{"channel": "-L"})
	r.pw.call("wait_for_channel", args{"channel": "-L"})
	r.pw.fail("wait_for_channel", args{"channel": "a;"}, "channel")
	r.pw.fail("signal_channel", args{"channel": ""}, "channel")
}

func TestAbandonedChannelWaitsKeepTheSignalAndWakeNobody(t *testing.T) {
	r := newChannelRig(t)
	woke := r.foreignWaiter()
	cancelled := r.wait(50)
	r.awaitWaiters(2)
	cancelled.cancel()
	for range 3 {
		r.wait(0.1).failure("timeout")
	}
	r.awaitWaiters(2)

	r.signal()
	<-woke
	r.awaitWaiters(0)
	r.wait(50).result()
	r.wait(0.05).failure("timeout")
}

func TestChannelWaitEndsWithTheServer(t *testing.T) {
	r := newChannelRig(t)
	wait := r.wait(50)
	r.awaitWaiters(1)
	r.tmux.Run("kill-serve")
	wait.failure("server ended")
}

func TestShutdownLeavesNoChannelWaiter(t *testing.T) {
	r := newChannelRig(t)
	r.wait(0.1).failure("timeout")
	r.awaitWaiters(1)
	r.pw.stop()
	r.awaitWaiters(0)

	r.pw = start(t, r.tmux)
	r.signal()
	r.wait(20).result()
}

func TestShutdownWakesNoOtherChannelWaiter(t *testing.T) {
	r := newChannelRig(t)
	woke := r.foreignWaiter()
	r.wait(0.1).failure("timeout")
	r.awaitWaiters(2)
	r.pw.stop()
	r.awaitWaiters(1)
	select {
	case <-woke:
		t.Fatal("the other waiter woke with no signal")
	default:
	}
	r.signal()
	<-woke
}

func TestChannelHelpersDieWithPanewire(t *testing.T) {
	anyTmux(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ends a child with its parent")
	}
	r := newChannelRig(t)
	r.wait(50)
	r.awaitWaiters(1)
	r.pw.signalWorker(syscall.SIGKILL)
	r.awaitWaiters(0)
}

func TestChannelHelpersAreBounded(t *testing.T) {
	anyTmux(t)
	r := newChannelRig(t)
	for i := range 70 {
		r.pw.fail("wait_for_channel", args{"channel": fmt.Sprint(r.channel, "-", i), "timeout": 0}, "timeout")
	}
	r.pw.fail("wait_for_channel", args{"channel": r.channel + "-5", "timeout": 0.3}, "timeout")
	r.awaitWaiters(64)
	r.pw.stop()
	r.awaitWaiters(0)
}
