package host

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockPatience = 5 * time.Second
	// flock lets a process that has just unlocked overtake those it woke. So one
	// that has been busy for lockTurn stands back for lockPause.
	lockTurn  = 20 * time.Millisecond
	lockPause = time.Millisecond
)

// gates holds a *gate for each directory.
var gates sync.Map

// gate queues this process's callers, so that one thread at most waits in flock.
type gate struct {
	token               chan struct{}
	busySince, released time.Time // owned by the token's holder
}

func (*remote) Lock(context.Context, string) (unlock func()) { return func() {} }

func (*local) Lock(ctx context.Context, socketPath string) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	dir := filepath.Dir(socketPath)
	stored, ok := gates.Load(dir)
	if !ok {
		stored, _ = gates.LoadOrStore(dir, &gate{token: make(chan struct{}, 1)})
	}
	g := stored.(*gate)
	select {
	case g.token <- struct{}{}:
		return g.lock(ctx, dir)
	case <-ctx.Done():
		return func() {}
	}
}

func (g *gate) lock(ctx context.Context, dir string) func() {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		<-g.token
		return func() {}
	}
	unlock := sync.OnceFunc(func() {
		// Closing is not enough while a child between fork and exec shares fd.
		_ = unix.Flock(fd, unix.LOCK_UN)
		_ = unix.Close(fd)
		g.released = time.Now()
		<-g.token
	})
	g.standBack()
	if !errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return unlock
	}
	// flock cannot be cancelled: an abandoned wait ends when the holder lets go.
	locked := make(chan struct{})
	go func() {
		for errors.Is(unix.Flock(fd, unix.LOCK_EX), unix.EINTR) {
			continue
		}
		g.busySince = time.Now()
		select {
		case locked <- struct{}{}:
		case <-ctx.Done():
			unlock()
		}
	}()
	select {
	case <-locked:
		return unlock
	case <-ctx.Done():
		return func() {}
	}
}

func (g *gate) standBack() {
	switch {
	case time.Since(g.released) > lockPause:
		g.busySince = time.Now()
	case time.Since(g.busySince) > lockTurn:
		time.Sleep(lockPause)
		g.busySince = time.Now()
	}
}
