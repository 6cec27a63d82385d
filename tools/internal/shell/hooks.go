package shell

import (
	"embed"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode"
)

//go:embed all:hooks
var hookFiles embed.FS

// Hooks returns the script that makes bash, zsh or fish mark its commands.
func Hooks(name string) (string, error) {
	script, err := hookFiles.ReadFile("hooks/hooks." + programName(name))
	if err != nil {
		return "", fmt.Errorf("there are no hooks for %q; name bash, zsh or fish", name)
	}
	return string(script), nil
}

// InstallScript is a script for sh that puts the hooks into the user's cache, unless they are there, and prints their directory.
var InstallScript = sync.OnceValue(func() string {
	var writes strings.Builder
	entries, _ := hookFiles.ReadDir("hooks") // They are embedded.
	for _, entry := range entries {
		text, _ := hookFiles.ReadFile("hooks/" + entry.Name())
		fmt.Fprintf(&writes, "printf %%s %s >\"$new/%s\"\n", controlmode.ShellWord(string(text)), entry.Name())
	}
	// Each file is whole when it gets its name, and launch, which says that all are there, comes last.
	return fmt.Sprintf(`set -e
umask 077
dir=${XDG_CACHE_HOME:-$HOME/.cache}/panewire/hooks-%08x
if ! [ -r "$dir/launch" ]; then
mkdir -p "$dir"
new=$(mktemp -d "$dir/new.XXXXXX")
%smv "$new/.zshenv" "$new"/* "$dir"
rmdir "$new"
fi
echo "$dir"
`, crc32.ChecksumIEEE([]byte(writes.String())), &writes)
})

const launchScript = `[ -r "$0/launch" ] && . "$0/launch"; exec "$@"`

// HookedArgv starts a shell, given as [DefaultArgv] gives it, with the hooks that are in dir.
func HookedArgv(dir string, shell []string) []string {
	return slices.Concat([]string{"/bin/sh", "-c", launchScript, dir}, shell)
}

// IsLauncher reports the argv of [HookedArgv], which has yet to become its shell.
func IsLauncher(args []string) bool { return slices.Contains(args, launchScript) }

// DefaultArgv returns the shell that tmux starts in a new pane, with its flags. It is nil if
// default-command is anything but a shell that we can drive.
func DefaultArgv(defaultShell, defaultCommand string) []string {
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(defaultCommand), "exec "))
	if len(words) == 0 {
		words = []string{defaultShell, "-l"}
	} else if slices.Contains([]string{"$SHELL", "${SHELL}"}, strings.Trim(words[0], `"`)) {
		words[0] = defaultShell
	} else if strings.ContainsAny(words[0], "$~'\"\\=`") {
		return nil
	}
	known := func(flag string) bool { return slices.Contains([]string{"-l", "--login", "-i", "--noprofile"}, flag) }
	if dialectOf(path.Base(words[0])) == Unknown || slices.ContainsFunc(words[1:], func(flag string) bool { return !known(flag) }) {
		return nil
	}
	return words
}

// HasHooks reports a dialect for which there are hooks.
func (d Dialect) HasHooks() bool { return d == Bash || d == Zsh || d == Fish }
