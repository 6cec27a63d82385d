package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
)

// homes holds a *homeUsers for each HOME that panewire has run in.
var homes sync.Map

type homeUsers struct {
	sync.Mutex
	count int
}

func homeOf(cmd *exec.Cmd) string {
	if at := slices.IndexFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=/") }); at >= 0 {
		return strings.TrimPrefix(cmd.Env[at], "HOME=")
	}
	return cmd.Dir
}

// stopDaemonsAfter has the last test that uses a home stop its daemons, which must not have reported anything.
func stopDaemonsAfter(t testing.TB, home string) {
	stored, _ := homes.LoadOrStore(home, new(homeUsers))
	users := stored.(*homeUsers)
	users.Lock()
	defer users.Unlock()
	users.count++
	t.Cleanup(func() {
		users.Lock()
		defer users.Unlock()
		if users.count--; users.count > 0 {
			return
		}
		eachDaemon(t, home, func(conn *daemon.Conn) {
			if err := conn.Stop(context.Background()); err != nil {
				t.Error(err)
				_ = syscall.Kill(conn.Status.PID, syscall.SIGKILL)
			}
		})
		logs, _ := filepath.Glob(filepath.Join(home, ".panewire", "*.log"))
		for _, path := range logs {
			if text, _ := os.ReadFile(path); len(text) > 0 {
				t.Errorf("the daemon reported:\n%s", text)
			}
		}
	})
}

func eachDaemon(t testing.TB, home string, visit func(*daemon.Conn)) {
	t.Helper()
	sockets, _ := filepath.Glob(filepath.Join(home, ".panewire", "*.daemon"))
	for _, path := range sockets {
		conn, err := daemon.Dial(context.Background(), path)
		if check(t, err); conn != nil {
			visit(conn)
			conn.Close()
		}
	}
}

// daemons describes those that run in a home.
func daemons(t testing.TB, home string) (found []daemon.Status) {
	t.Helper()
	eachDaemon(t, home, func(conn *daemon.Conn) { found = append(found, conn.Status) })
	return found
}

// worker is the process that does the work of one that is serving: its daemon, or else itself.
func (p *process) worker() int {
	p.t.Helper()
	for _, status := range daemons(p.t, homeOf(p.cmd)) {
		if slices.ContainsFunc(status.Clients, func(c daemon.ClientStatus) bool { return c.PID == p.pid() }) {
			return status.PID
		}
	}
	return p.pid()
}

func (p *process) signalWorker(signal syscall.Signal) {
	p.t.Helper()
	check(p.t, syscall.Kill(p.worker(), signal))
}
