package debugsock

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	socketSuffix = ".sock"
	draftSuffix  = ".new"
	// longestAddress fits sockaddr_un on macOS, which has less room than Linux.
	longestAddress = 103
)

// socketDir depends on HOME alone, because MCP hosts strip the other variables.
func socketDir() (string, error) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		return "", errors.New("HOME is not set to an absolute path")
	}
	return filepath.Join(home, ".panewire"), nil
}

// makePrivate sees that dir exists and that only this user can enter it.
func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a directory of this user's own", dir)
	}
	if info.Mode().Perm() != 0o700 {
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// machinePrefix begins the names of this machine's sockets. In a home that machines share, the
// others' sockets refuse connections just as stale ones do.
func machinePrefix() string {
	name, _ := os.Hostname()
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(name))
	return fmt.Sprintf("%08x-", sum.Sum32())
}

// listen returns a listener and its path. The socket gets its name only when it is private and
// accepts connections, so that nobody takes it for stale.
func listen(dir string) (listener *net.UnixListener, path string, err error) {
	if err := makePrivate(dir); err != nil {
		return nil, "", err
	}
	// Containers that share a home repeat process ids.
	stem := filepath.Join(dir, fmt.Sprintf("%s%d-%04x", machinePrefix(), os.Getpid(), rand.N(1<<16)))
	draft, path := stem+draftSuffix, stem+socketSuffix
	err = withAddress(draft, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, "", err
	}
	listener.SetUnlinkOnClose(false)
	if err = os.Chmod(draft, 0o600); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return nil, "", errors.Join(err, listener.Close(), os.Remove(draft))
	}
	return listener, path, nil
}

func dial(path string) (conn net.Conn, err error) {
	err = withAddress(path, func(address string) (err error) {
		conn, err = net.DialTimeout("unix", address, greetingLimit)
		return err
	})
	return conn, err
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

// sweep removes the sockets that killed processes left, and returns the others.
func sweep(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read holds nothing for us
	prefix := machinePrefix()
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type() != fs.ModeSocket {
			continue
		}
		if !strings.HasSuffix(path, socketSuffix) {
			if info, err := entry.Info(); err == nil && strings.HasSuffix(path, draftSuffix) && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(path)
			}
			continue
		}
		conn, err := dial(path)
		if err == nil {
			_ = conn.Close()
			paths = append(paths, path)
		} else if errors.Is(err, syscall.ECONNREFUSED) && strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(path)
		}
	}
	return paths
}
