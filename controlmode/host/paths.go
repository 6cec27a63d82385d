package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// Resolve makes path absolute and resolves its symlinks as far as it exists.
// Over ssh the answer is remembered.
func (h *Host) Resolve(ctx context.Context, path string) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	return h.resolve(ctx, path)
}

// Sockets lists the paths of the sockets in SocketDir, sorted, stale ones included.
func (h *Host) Sockets(ctx context.Context) ([]string, error) {
	dir, err := h.SocketDir(ctx)
	if err != nil {
		return nil, err
	}
	return h.sockets(ctx, dir)
}

func (*remote) Absent(string) bool { return false }

func (*local) Absent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// CheckDir checks that path is a directory that can be entered, and returns it
// absolute, with a leading ~ or ~user expanded.
func (h *Host) CheckDir(ctx context.Context, path string) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	return h.checkDir(ctx, path)
}

// CheckProgram checks that a process in dir whose PATH is pathVar could run name.
// An empty dir or pathVar means the host's own. A missing program is ErrNotFound.
func (h *Host) CheckProgram(ctx context.Context, name, dir, pathVar string) error {
	if err := checkArgv([]string{name, dir, pathVar}, nil); err != nil {
		return err
	}
	return h.checkProgram(ctx, name, dir, pathVar)
}

// CheckWritable checks that path could be opened for writing, without leaving
// a new file or truncating one, and returns it as CheckDir does. Over ssh it refuses every
// FIFO, since a shell cannot ask whether one has a reader.
func (h *Host) CheckWritable(ctx context.Context, path string) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	return h.checkWritable(ctx, path)
}

func checkPath(path string) error {
	if path == "" {
		return errors.New("the path is empty; give one")
	}
	return checkText(path)
}

// fault is why a path was refused, in the same words on every machine.
type fault string

const (
	noDirectory   fault = "does not exist; create it, or choose another directory"
	notDirectory  fault = "is not a directory; choose one"
	cannotEnter   fault = "cannot be entered: permission denied; choose another directory"
	notExecutable fault = "is not an executable file; check its permissions, or choose another program"
	isDirectory   fault = "is a directory; name a file"
	noParent      fault = "is in a directory that does not exist; create that first"
	cannotWrite   fault = "cannot be written; check its permissions, or choose another file"
	noReader      fault = "is a FIFO with no reader; start the reader first, or name a file"
	unknownReader fault = "is a FIFO, and whether it has a reader cannot be known over ssh; name a file"
	noHome        fault = "starts with a home directory that is not known; give the full path"
)

func (f fault) at(path, where string) error { return fmt.Errorf("%q%s %s", path, where, string(f)) }

// cache remembers successful look-ups, and starts afresh when it is full.
type cache struct {
	mu     sync.Mutex
	values map[string]string
}

const maxCached = 256

func (c *cache) get(key string, lookUp func() (string, error)) (string, error) {
	c.mu.Lock()
	value, ok := c.values[key]
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := lookUp()
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[string]string{}
	}
	c.values[key] = value
	return value, nil
}
