// Package install registers panewire in the user's settings of MCP hosts. It changes only the fields
// of panewire's entry that hosts.go lists and its own hook, and none of those is about approvals.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Settings is a host's file as it was read.
type Settings struct {
	Path string

	host       Host
	text       string
	entry      object // nil if panewire is not registered
	unreadable bool
}

// Read returns the files in which the host looks for panewire on this machine.
func (h Host) Read() (all []Settings, err error) {
	home, homeErr := os.UserHomeDir()
	config, configErr := os.UserConfigDir()
	if err := errors.Join(homeErr, configErr); err != nil {
		return nil, err
	}
	local, err := h.readOneOf(h.files(home, config))
	if h.remote[0] == "" || !exists(filepath.Join(home, h.remote[0])) {
		return []Settings{local}, err
	}
	remote, remoteErr := h.readOneOf(in(filepath.Join(home, h.remote[0]), h.remote[1]))
	if exists(filepath.Dir(local.Path)) {
		all = append(all, local)
	}
	return append(all, remote), errors.Join(err, remoteErr)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readOneOf returns the file that has panewire's entry, or else the first that exists, or else the one to create.
func (h Host) readOneOf(paths []string) (found Settings, err error) {
	for _, path := range paths {
		s := Settings{Path: path, host: h}
		if s.text, err = readText(path); err != nil {
			s.unreadable = true
			return s, err
		}
		if s.entry, _, err = h.split(s.text); err != nil {
			return s, s.refuse(err)
		}
		if s.entry != nil {
			return s, nil
		}
		if !exists(found.Path) {
			found = s
		}
	}
	return found, nil
}

// readText takes a missing file for an empty one.
func readText(path string) (string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(text), err
}

func (s Settings) refuse(cause error) error {
	return fmt.Errorf("%s was not changed: %w. Mend it, or edit it by hand; "+
		"`panewire install %s --print` shows the entry", s.Path, cause, s.host.Name)
}

// MayHaveEntry reports that panewire is registered here or, of a file that Read has refused, that it may be.
func (s Settings) MayHaveEntry() bool {
	_, _, err := s.host.split(s.text)
	named := strings.Contains(strings.ReplaceAll(s.text, "\x00", ""), entryName) // also in UTF-16
	return s.entry != nil || s.unreadable || err != nil && named
}

// Snippet returns a settings file that holds only an entry which starts argv.
func (h Host) Snippet(argv []string) (string, error) { return h.edit("", argv) }

// IsCurrent reports that registering argv would change nothing.
func (s Settings) IsCurrent(argv []string) bool {
	edited, err := s.host.edit(s.text, argv)
	return err == nil && edited == s.text
}

// Register makes the entry start argv, or removes it if argv is nil. It reports whether anything had to change.
func (s Settings) Register(ctx context.Context, argv []string) (changed bool, err error) {
	edited, err := s.host.edit(s.text, argv)
	if err != nil {
		return false, s.refuse(err)
	}
	if edited == s.text {
		return false, nil
	}
	if program, err := exec.LookPath(s.host.program); err == nil {
		entry, _, _ := s.host.split(edited) // edit has read it
		return true, s.replaceThrough(ctx, program, entry)
	}
	if err := write(s.Path, edited); err != nil {
		return false, s.refuse(err)
	}
	return true, nil
}

// write replaces a file in one step, keeping its mode and any symbolic link to it. One with hard links is written in
// place.
func write(path, text string) error {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(text), 0o600)
	}
	if err == nil {
		err = unix.Access(target, unix.W_OK) // a rename would not ask
	}
	if err != nil {
		return err
	}
	if stat := new(unix.Stat_t); unix.Stat(target, stat) == nil && stat.Nlink > 1 {
		return overwrite(target, text)
	}
	return renameio.WriteFile(target, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(target)))
}

// overwrite makes room before it changes a byte, so that a full disk leaves the settings readable.
func overwrite(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.WriteString(strings.Repeat("\n", max(0, len(text)-int(size))))
	}
	if err == nil {
		_, err = file.WriteAt([]byte(text), 0)
	}
	if err == nil {
		err = file.Truncate(int64(len(text)))
	}
	return errors.Join(err, file.Close())
}

// replaceThrough has Claude Code change its own file, which its running copies also write.
func (s Settings) replaceThrough(ctx context.Context, program string, entry object) error {
	run := func(verb string, entry object) error {
		arguments := []string{"mcp", verb, "--scope", "user", entryName}
		if entry != nil {
			encoded, _ := json.Marshal(entry) // it was decoded from JSON
			arguments = append(arguments, string(encoded))
		}
		if output, err := exec.CommandContext(ctx, program, arguments...).CombinedOutput(); err != nil {
			return fmt.Errorf("`%s mcp %s` failed (%w): %s", program, verb, err, strings.TrimSpace(string(output)))
		}
		return nil
	}
	// It refuses to add a name that it has.
	if s.entry != nil {
		if err := run("remove", nil); err != nil || entry == nil {
			return err
		}
	}
	err := run("add-json", entry)
	if err != nil && s.entry != nil {
		if run("add-json", s.entry) != nil {
			return fmt.Errorf("%w; the earlier entry is gone too, and was %q", err, s.CommandLine())
		}
	}
	return err
}
