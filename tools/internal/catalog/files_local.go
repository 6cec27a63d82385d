package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/panewire/panewire/tools/internal/dispatch"
)

// localFile is the end of a copy that is on the client's machine.
type localFile struct {
	path      string      // absolute, with no symbolic link in it
	inProject string      // the same from the client's directory; empty if it is outside
	info      fs.FileInfo // nil if there is no such file
}

func findLocal(ctx context.Context, c dispatch.Call, name string) (f localFile, err error) {
	if strings.HasSuffix(name, "/") {
		return f, errors.New("local_path must name a file, but it ends in a slash")
	}
	project, err := c.Directory(ctx)
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		name = filepath.Join(c.Config().Live.Caller.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(name) {
		if err != nil {
			return f, fmt.Errorf("local_path must be absolute, since %w", err)
		}
		name = filepath.Join(project, name)
	}
	if f.path, err = followLinks(filepath.Clean(name), new(255)); err != nil {
		return f, fmt.Errorf("local_path %q: %w", name, err)
	}
	project, _ = filepath.EvalSymlinks(project) // Nothing is inside one that is gone.
	if within, err := filepath.Rel(project, f.path); err == nil && filepath.IsLocal(within) {
		f.inProject = within
	} else if len(c.Config().Live.Hosts) > 0 {
		// No other tool reaches this machine then.
		return f, fmt.Errorf("with --ssh, local_path must be inside %q", project)
	}
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return f, fmt.Errorf("local_path %q is not a regular file", f.path)
	} else if err == nil {
		f.info = info
	}
	return f, nil
}

// followLinks is [filepath.EvalSymlinks] for a path whose end need not exist. It uses up steps.
func followLinks(name string, steps *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if *steps--; !errors.Is(err, fs.ErrNotExist) || *steps < 0 {
		return resolved, err
	}
	dir, err := followLinks(filepath.Dir(name), steps)
	name = filepath.Join(dir, filepath.Base(name))
	target, notLink := os.Readlink(name)
	if err != nil || notLink != nil {
		return name, err
	} else if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return followLinks(filepath.Clean(target), steps)
}

func (f localFile) read() ([]byte, error) {
	if f.info != nil && f.info.Size() > maxFile {
		return nil, tooLarge(f.path, f.info.Size())
	}
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFile+1))
}

// replace gives the file what fill writes, once that has succeeded. Mode is for a new file.
func (f localFile) replace(mode fs.FileMode, fill func(io.Writer) error) error {
	dir := filepath.Dir(f.path)
	err := os.MkdirAll(dir, 0o777)
	if f.info != nil {
		err = unix.Access(f.path, unix.W_OK)
	}
	if err != nil {
		return err
	}
	staged, err := renameio.NewPendingFile(f.path,
		renameio.WithTempDir(dir), renameio.WithPermissions(mode|0o600), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = staged.Cleanup() }()
	if f.info != nil {
		old := f.info.Sys().(*syscall.Stat_t)
		if err := staged.Chown(int(old.Uid), int(old.Gid)); err != nil {
			return fmt.Errorf("its owner could not be kept, so choose another local_path: %w", err)
		}
	}
	if err := fill(staged); err != nil {
		return err
	}
	return staged.CloseAtomicallyReplace()
}
