package dispatch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/panewire/panewire/tools/internal/policy"
)

// PolicyFile is a person's rules, as their file has them at each moment.
type PolicyFile struct {
	Path     string
	Optional bool // while there is no such file, everything is allowed

	mu      sync.Mutex
	text    []byte
	rules   *policy.Policy
	mistake error
	stream  bool // it is a pipe or the like, which can be read only once
}

// At returns the rules for a client with that home and directory.
func (f *PolicyFile) At(rules *policy.Policy, home, dir string) *policy.Policy {
	site := policy.Site{Dir: dir, Policy: f.Path, Follow: follow}
	if filepath.IsAbs(home) {
		site.Home = filepath.Clean(home)
	}
	if isProject(dir, home) {
		site.Project = dir
	}
	for _, name := range []string{site.Policy, site.Project, site.Home} {
		if target := resolved(name); target != name {
			site.Links = append(site.Links, [2]string{target, name})
		}
	}
	return rules.At(site)
}

// follow is [policy.Site.Follow] for this machine. A file that does not exist yet is where its directory leads.
func follow(name string) (target string, exists bool) {
	const longestPath = 4096
	// Links such as /dev/stderr lead elsewhere for each process.
	if len(name) > longestPath || strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/") {
		return name, false
	}
	for dir := name; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			return filepath.Join(resolved(dir), name[len(dir):]), dir == name
		}
	}
	return name, name == "/"
}

// save adds rules that allow the commands. Appending keeps the file's text, mode and links, and others' additions.
func (f *PolicyFile) save(commands []string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stream {
		return errors.New("it is not a regular file")
	}
	addition, err := policy.Addition(f.text, commands)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(addition)
	return errors.Join(err, file.Close())
}

// Rules returns the rules in force, which are nil if everything is allowed. An error names the file, and any line.
// It compares the text, since two edits can have the same size and time.
func (f *PolicyFile) Rules() (*policy.Policy, error) {
	if f == nil {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stream {
		return f.rules, f.mistake
	}
	// A link that leads nowhere stands for rules that have gone missing.
	if _, err := os.Lstat(f.Path); err != nil && f.Optional && !errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	text, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, fmt.Errorf("the policy cannot be read: %w", err)
	}
	if f.text == nil || !bytes.Equal(text, f.text) {
		f.text = text
		if f.rules, f.mistake = policy.Parse(text); f.mistake != nil {
			f.mistake = fmt.Errorf("%s, %w", f.Path, f.mistake)
		}
		info, err := os.Stat(f.Path)
		f.stream = err == nil && !info.Mode().IsRegular()
	}
	return f.rules, f.mistake
}
