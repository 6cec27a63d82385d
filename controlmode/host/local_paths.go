package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const maxSymlinks = 40

func (l *local) SocketDir(ctx context.Context) (string, error) {
	return l.dir.get("", func() (string, error) {
		// tmux passes over a TMUX_TMPDIR that does not exist.
		base := os.Getenv("TMUX_TMPDIR")
		if _, err := os.Stat(base); err != nil {
			base = "/tmp"
		}
		return l.resolve(ctx, base+"/tmux-"+strconv.Itoa(os.Getuid()))
	})
}

func (l *local) resolve(ctx context.Context, path string) (string, error) {
	path, err := callerOf(ctx).anchor(path)
	if err != nil {
		return "", err
	}
	for rest := ""; ; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest), nil
		}
		parent, name := filepath.Split(strings.TrimRight(path, "/"))
		if parent == "" {
			return filepath.Join("/", rest), nil
		}
		path, rest = parent, filepath.Join(name, rest)
	}
}

// anchor makes path absolute without cleaning it: link/.. is not the same as ".".
func (c *Caller) anchor(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir, err := c.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot place %q, so give its full path: %w", path, err)
	}
	return dir + "/" + path, nil
}

func (l *local) sockets(_ context.Context, dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list tmux's sockets: %w", err)
	}
	var paths []string
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (c *Caller) expand(path string) (string, error) {
	if name, rest, _ := strings.Cut(path, "/"); strings.HasPrefix(name, "~") {
		home := c.homeOf(name[1:])
		if home == "" {
			return "", noHome.at(path, "")
		}
		path = home + "/" + rest
	}
	path, err := c.anchor(path)
	return filepath.Clean(path), err
}

func (c *Caller) homeOf(name string) string {
	if name == "" {
		return c.Getenv("HOME")
	}
	account, err := user.Lookup(name)
	if err != nil {
		return ""
	}
	return account.HomeDir
}

func (l *local) checkDir(ctx context.Context, path string) (string, error) {
	path, err := callerOf(ctx).expand(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "", cannotEnter.at(path, "")
	case err != nil:
		return "", noDirectory.at(path, "")
	case !info.IsDir():
		return "", notDirectory.at(path, "")
	case unix.Access(path, unix.X_OK) != nil:
		return "", cannotEnter.at(path, "")
	}
	return path, nil
}

func (l *local) checkProgram(ctx context.Context, name, dir, pathVar string) error {
	caller := callerOf(ctx)
	if dir == "" {
		dir, _ = caller.Getwd() // without one, no relative name is found
	}
	pathVar = cmp.Or(pathVar, caller.Getenv("PATH"))
	path, err := findProgram(name, dir, pathVar)
	if err != nil {
		return err
	}
	for _, needed := range interpreters(path) {
		if _, err := findProgram(needed, dir, pathVar); err != nil {
			return fmt.Errorf("the #! line of %s names %q: %w", name, needed, err)
		}
	}
	return nil
}

// interpreters are the programs that a script's #! line needs. The kernel keeps a carriage return as part of the name.
func interpreters(path string) []string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case !isScript || len(words) == 0:
		return nil
	case len(words) == 2 && filepath.Base(words[0]) == "env" && words[1][0] != '-':
		return words
	}
	return words[:1]
}

func findProgram(name, dir, pathVar string) (string, error) {
	refusal := programNotFound(name, "")
	for _, path := range programPaths(name, pathVar) {
		if !filepath.IsAbs(path) && dir != "" {
			path = dir + "/" + path
		}
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
		refusal = notExecutable.at(name, "")
	}
	return "", refusal
}

func programPaths(name, pathVar string) []string {
	if strings.Contains(name, "/") {
		return []string{name}
	}
	var paths []string
	for _, dir := range filepath.SplitList(pathVar) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func (l *local) checkWritable(ctx context.Context, asked string) (string, error) {
	path, err := callerOf(ctx).expand(asked)
	if err != nil {
		return "", err
	}
	why := writeFault(path)
	if strings.HasSuffix(asked, "/") {
		why = isDirectory
	}
	if why != "" {
		return "", why.at(path, "")
	}
	return path, nil
}

func writeFault(path string) fault {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return createFault(path)
	case errors.Is(err, unix.ENOTDIR):
		return noParent
	case err != nil:
		return cannotWrite
	case info.IsDir():
		return isDirectory
	case info.Mode()&fs.ModeSocket != 0, unix.Access(path, unix.W_OK) != nil:
		return cannotWrite
	case info.Mode()&fs.ModeNamedPipe != 0:
		return fifoFault(path)
	}
	return ""
}

func createFault(path string) fault {
	// Writing to a dangling symlink creates its target.
	dir, _ := filepath.Split(path)
	for range maxSymlinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + target
		}
		dir, _ = filepath.Split(path)
	}
	switch err := unix.Access(dir, unix.W_OK|unix.X_OK); {
	case errors.Is(err, fs.ErrNotExist):
		return noParent
	case err != nil:
		return cannotWrite
	}
	// Permissions do not tell all: root passes them in /proc too.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil || errors.Join(file.Close(), os.Remove(path)) != nil {
		return cannotWrite
	}
	return ""
}
