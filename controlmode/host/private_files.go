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

func isOwned(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink == 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

func (*local) WritePrivate(_ context.Context, name string, data []byte) error {
	if dir := path.Dir(name); !isOwned(dir) {
		if err := os.Mkdir(dir, 0o700); err != nil && !isOwned(dir) {
			return err
		}
	}
	return os.WriteFile(name, data, 0o600)
}

func (*local) ReadPrivate(_ context.Context, name string) (string, error) {
	if !isOwned(name) {
		return "", fs.ErrNotExist
	}
	data, err := os.ReadFile(name)
	return string(data), err
}

func (*local) Remove(_ context.Context, name string) { _ = os.Remove(name) }

func (r *remote) WritePrivate(ctx context.Context, name string, data []byte) error {
	const script = `umask 077; [ -d "${0%/*}" ] || mkdir "${0%/*}"; [ ! -L "${0%/*}" ] && [ -O "${0%/*}" ] && cat >"$0"`
	out, err := r.run(ctx, data, []string{"/bin/sh", "-c", script, name})
	if err == nil && out.Status != 0 {
		return fmt.Errorf("cannot write %s%s: %s", name, r.Where(), strings.TrimSpace(out.Stderr))
	}
	return err
}

func (r *remote) ReadPrivate(ctx context.Context, name string) (string, error) {
	out, err := r.run(ctx, nil, []string{"/bin/sh", "-c", `[ -O "$0" ] && cat "$0"`, name})
	if out.Status != 0 {
		err = errors.Join(err, fs.ErrNotExist)
	}
	return out.Stdout, err
}

func (r *remote) Remove(ctx context.Context, name string) {
	_, _ = r.run(ctx, nil, []string{"rm", "-f", name})
}
