package shell

import (
	"embed"
	"fmt"
	"hash/crc32"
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

// InstallScript is a script for sh that makes the user's private directory, in memory where the system offers that,
// and puts the hooks there. It prints their directory, whose parent is for the panes' own files.
var InstallScript = sync.OnceValue(func() string {
	var writes strings.Builder
	entries, _ := hookFiles.ReadDir("hooks") // They are embedded.
	for _, entry := range entries {
		text, _ := hookFiles.ReadFile("hooks/" + entry.Name())
		fmt.Fprintf(&writes, "printf %%s %s >\"$new/%s\"\n", controlmode.ShellWord(string(text)), entry.Name())
	}
	// Each file is whole when it gets its name, and launch, which says that all are there, comes last.
	// A shell that was killed leaves its files, and a living one writes its own again.
	return fmt.Sprintf(`set -e
umask 077
PATH=$PATH:/usr/bin:/bin
user=$(id -u)
for base in /dev/shm "${TMPDIR:-/tmp}" "$HOME/.panewire" ''; do
	[ -n "$base" ] || { echo "no private directory can be made in /dev/shm, TMPDIR or ~/.panewire" >&2; exit 1; }
	dir=${base%%/}/panewire-$user
	[ -d "$dir" ] || mkdir "$dir" 2>/dev/null || :
	[ -d "$dir" ] && [ ! -L "$dir" ] && [ -O "$dir" ] && chmod 700 "$dir" 2>/dev/null && break
done
find "$dir" -maxdepth 1 -type f -mtime +0 -exec rm -f {} + 2>/dev/null || :
dir=$dir/hooks-%08x
if ! [ -r "$dir/launch" ]; then
mkdir -p "$dir"
new=$(mktemp -d "$dir/new.XXXXXX")
%smv "$new/launch" "$new/.launch"
mv "$new/.zshenv" "$new"/* "$dir"
mv "$new/.launch" "$dir/launch"
rmdir "$new"
fi
echo "$dir"
`, crc32.ChecksumIEEE([]byte(writes.String())), &writes)
})

// HasHooks reports a dialect for which there are hooks.
func (d Dialect) HasHooks() bool { return d == Bash || d == Zsh || d == Fish }
