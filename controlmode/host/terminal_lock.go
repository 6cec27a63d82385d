package host

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

func (*remote) TryLockTerminal(epoch, tty string) (unlock func(), ok bool) {
	return tryLockFile(fmt.Sprintf("/tmp/panewire-%d-%.8x.lock", os.Geteuid(), sha256.Sum256([]byte(epoch+tty))))
}

func (*local) TryLockTerminal(_, tty string) (unlock func(), ok bool) {
	// The device itself is the same in every home and mount namespace.
	t, err := openTerminal(tty)
	if err != nil {
		return func() {}, true
	}
	return tryLock(t.fd)
}

// tryLock closes fd when it fails or unlocks.
func tryLock(fd int) (unlock func(), ok bool) {
	if errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		_ = unix.Close(fd)
		return nil, false
	}
	return sync.OnceFunc(func() {
		_ = unix.Flock(fd, unix.LOCK_UN) // as in gate.lock
		_ = unix.Close(fd)
	}), true
}

// tryLockFile makes a file that lasts as long as the lock.
func tryLockFile(path string) (unlock func(), ok bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return func() {}, true
	}
	var opened, named unix.Stat_t
	if unix.Fstat(fd, &opened) != nil || int(opened.Uid) != os.Geteuid() {
		_ = unix.Close(fd)
		return func() {}, true
	}
	release, ok := tryLock(fd)
	if !ok {
		return nil, false
	}
	if unix.Lstat(path, &named) != nil || named.Ino != opened.Ino {
		release() // Its last holder removed it just now.
		return nil, false
	}
	return sync.OnceFunc(func() {
		_ = os.Remove(path)
		release()
	}), true
}
