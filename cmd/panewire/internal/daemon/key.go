package daemon

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/panewire/panewire/tools"
)

// keyOf is the same for the fronts that can share a daemon. It covers all that a daemon takes from the front that
// starts it and cannot take from each of the others.
func keyOf(executable string, shared tools.Config) (string, error) {
	config := shared.Live
	build, err := os.Stat(executable)
	if err != nil {
		return "", err
	}
	groups, _ := os.Getgroups()
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	parts := []any{
		build.Size(), build.ModTime().UnixNano(), os.Getgid(), groups, umask, config.IdleDisconnect, config.PaneBytes,
		config.TotalBytes, shared.History,
	}
	parts = append(parts, slices.Sorted(slices.Values(config.Unmask)))
	for _, namespace := range []string{"mnt", "pid", "net", "user"} {
		name, _ := os.Readlink("/proc/self/ns/" + namespace) // only Linux has them
		parts = append(parts, name)
	}
	if len(config.Hosts) > 0 {
		parts = append(parts, config.TmuxBin, config.Hosts, absolute(config.SSHConfig), program("ssh"),
			os.Getenv("SSH_AUTH_SOCK"))
	} else {
		parts = append(parts, program(config.TmuxBin), os.Getenv("TMUX_TMPDIR"))
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:8]), nil
}

// program is the file that a name runs, or the name if there is none.
func program(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			return absolute(path)
		}
	}
	return name
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}
