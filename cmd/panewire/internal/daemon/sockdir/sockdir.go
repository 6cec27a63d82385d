// Package sockdir keeps the private directory in which a user's panewire processes listen.
package sockdir

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/host"
)

const (
	draftSuffix = ".new"
	// longestAddress fits sockaddr_un on macOS, which has less room than Linux.
	longestAddress = 103
	dialLimit      = 2 * time.Second
)

// Path is the directory. It depends on HOME alone, because MCP hosts strip the other variables.
func Path() (string, error) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		return "", errors.New("HOME is not set to an absolute path")
	}
	return filepath.Join(home, ".panewire"), nil
}

// Make sees that the directory exists and that only this user can enter it, and returns it.
func Make() (string, error) {
	dir, err := Path()
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not a directory of this user's own", dir)
	}
	if info.Mode().Perm() != 0o700 {
		err = os.Chmod(dir, 0o700)
	}
	return dir, err
}

// MachinePrefix begins the names of this machine's sockets. In a home that machines share, the
// others' sockets refuse connections just as stale ones do.
func MachinePrefix() string {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(host.MachineID()))
	return fmt.Sprintf("%08x-", sum.Sum32())
}

// Listen replaces whatever is at path. The socket gets that name only when it is private and
// accepts connections, so that nobody takes it for stale. Closing the listener does not remove it.
func Listen(path string) (listener *net.UnixListener, err error) {
	draft := path + draftSuffix
	_ = os.Remove(draft) // left by a process that was killed just here
	err = withAddress(draft, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err = os.Chmod(draft, 0o600); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close(), os.Remove(draft))
	}
	return listener, nil
}

// Dial connects to a socket on which this user listens.
func Dial(path string) (conn *net.UnixConn, err error) {
	err = withAddress(path, func(address string) error {
		dialled, err := net.DialTimeout("unix", address, dialLimit)
		if err == nil {
			conn = dialled.(*net.UnixConn)
		}
		return err
	})
	if err == nil && !isOurs(conn) {
		return nil, errors.Join(fmt.Errorf("another user listens on %s", path), conn.Close())
	}
	return conn, err
}

// Accept returns the next connection from this user, or nil once the listener is closed.
func Accept(listener *net.UnixListener) *net.UnixConn {
	for {
		switch conn, err := listener.AcceptUnix(); {
		case errors.Is(err, net.ErrClosed):
			return nil
		case err != nil:
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
		case isOurs(conn):
			return conn
		default:
			_ = conn.Close()
		}
	}
}

func isOurs(conn *net.UnixConn) (ours bool) {
	raw, err := conn.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		uid, err := peerUser(int(fd))
		ours = err == nil && int(uid) == os.Geteuid()
	}) == nil && ours
}

// withAddress calls use with a name for path that fits a socket address. A long path is reached
// through a symlink that lasts only as long as the call.
func withAddress(path string, use func(address string) error) error {
	if len(path) <= longestAddress {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "panewire-") // TMPDIR can be long too
	if err != nil {
		return fmt.Errorf("%s is too long for a socket, and no shorter name could be made: %w", path, err)
	}
	defer func() { _ = os.RemoveAll(short) }()
	symlink := filepath.Join(short, "d")
	if err := os.Symlink(filepath.Dir(path), symlink); err != nil {
		return err
	}
	return use(filepath.Join(symlink, filepath.Base(path)))
}

// List returns the sockets whose names end in suffix, stale ones too.
func List(suffix string) (paths []string) {
	dir, err := Path()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what cannot be read holds nothing for us
	for _, entry := range entries {
		if entry.Type() == fs.ModeSocket && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Sweep is List without the sockets that killed processes left, which it removes.
// It is for sockets whose names are never used again.
func Sweep(suffix string) (paths []string) {
	for _, draft := range List(draftSuffix) {
		if info, err := os.Stat(draft); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(draft)
		}
	}
	for _, path := range List(suffix) {
		conn, err := Dial(path)
		if err == nil {
			_ = conn.Close()
			paths = append(paths, path)
		} else if errors.Is(err, syscall.ECONNREFUSED) && strings.HasPrefix(filepath.Base(path), MachinePrefix()) {
			_ = os.Remove(path)
		}
	}
	return paths
}
