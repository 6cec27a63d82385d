package host

import (
	"context"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// aliases returns paths to one socket that share no gate, so they meet only in
// flock, as separate processes do.
func aliases(t *testing.T, count int) (dir string, sockets []string) {
	dir, links := t.TempDir(), t.TempDir()
	for i := range count {
		link := links + "/" + strconv.Itoa(i)
		must(t, os.Symlink(dir, link))
		sockets = append(sockets, link+"/socket")
	}
	return dir, sockets
}

func TestLockExcludes(t *testing.T) {
	t.Parallel()
	h := Local()
	dir, sockets := aliases(t, 8)
	var inside atomic.Int32
	var workers sync.WaitGroup
	for _, socket := range append(sockets, sockets...) {
		workers.Go(func() {
			for range 20 {
				unlock := h.Lock(t.Context(), socket)
				if inside.Add(1) != 1 {
					t.Error("two hold the lock")
				}
				time.Sleep(50 * time.Microsecond)
				inside.Add(-1)
				unlock()
				unlock()
			}
		})
	}
	workers.Wait()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAbandonedLockIsReleased(t *testing.T) {
	t.Parallel()
	h := Local()
	_, sockets := aliases(t, 2)
	unlock := h.Lock(t.Context(), sockets[0])
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	h.Lock(ctx, sockets[1])()
	if ctx.Err() == nil {
		t.Error("got a lock that is held")
	}
	unlock()
	waiter, _ := gates.Load(sockets[1][:len(sockets[1])-len("/socket")])
	tmuxtest.Eventually(t, "the abandoned wait to let go", func() bool { return len(waiter.(*gate).token) == 0 })
}

func BenchmarkLock(b *testing.B) {
	h, socket := Local(), b.TempDir()+"/socket"
	for b.Loop() {
		h.Lock(b.Context(), socket)()
	}
}
