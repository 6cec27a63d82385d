package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// WritePrivate writes a file that only the user can read,
// in a directory of theirs that is made again if a cleaner has removed it.
func (h *Host) WritePrivate(ctx context.Context, name string, data []byte) error {
	return h.machine.writePrivate(ctx, name, data)
}

// ReadPrivate reads a file that the user owns. Any other is fs.ErrNotExist.
func (h *Host) ReadPrivate(ctx context.Context, name string) (string, error) {
	return h.machine.readPrivate(ctx, name)
}

// Remove removes a file, if it is there and can be.
func (h *Host) Remove(ctx context.Context, name string) { h.machine.remove(ctx, name) }

func isOwned(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink == 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

func (*local) writePrivate(_ context.Context, name string, data []byte) error {
	if dir := path.Dir(name); !isOwned(dir) {
		if err := os.Mkdir(dir, 0o700); err != nil && !isOwned(dir) {
			return err
		}
	}
	return os.WriteFile(name, data, 0o600)
}

func (*local) readPrivate(_ context.Context, name string) (string, error) {
	if !isOwned(name) {
		return "", fs.ErrNotExist
	}
	data, err := os.ReadFile(name)
	return string(data), err
}

func (*local) remove(_ context.Context, name string) { _ = os.Remove(name) }

func (r *remote) writePrivate(ctx context.Context, name string, data []byte) error {
	const script = `umask 077; [ -d "${0%/*}" ] || mkdir "${0%/*}"; [ ! -L "${0%/*}" ] && [ -O "${0%/*}" ] && cat >"$0"`
	out, err := r.run(ctx, data, []string{"/bin/sh", "-c", script, name})
	if err == nil && out.Status != 0 {
		return fmt.Errorf("cannot write %s%s: %s", name, r.where(), strings.TrimSpace(out.Stderr))
	}
	return err
}

func (r *remote) readPrivate(ctx context.Context, name string) (string, error) {
	out, err := r.run(ctx, nil, []string{"/bin/sh", "-c", `[ -O "$0" ] && cat "$0"`, name})
	if out.Status != 0 {
		err = errors.Join(err, fs.ErrNotExist)
	}
	return out.Stdout, err
}

func (r *remote) remove(ctx context.Context, name string) {
	_, _ = r.run(ctx, nil, []string{"rm", "-f", name})
}
