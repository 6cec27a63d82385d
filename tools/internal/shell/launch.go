package shell

import (
	"path"
	"slices"
	"strings"
)

// LaunchKind is what a pane's program is, which decides when its environment is applied.
type LaunchKind string

// The kinds.
const (
	LaunchShell   LaunchKind = "shell" // an interactive shell that we can drive, as [DefaultArgv] gives it
	LaunchAgent   LaunchKind = "agent" // such a one that is an agent's own, and takes handovers
	LaunchJob     LaunchKind = "job"   // the wrapper of [ProcessArgv]
	LaunchProgram LaunchKind = "program"
)

// Launch starts a pane's program with the [Environment] in its private file, so that no value is on a command line.
type Launch struct {
	Hooks string // the directory that [InstallScript] prints
	Kind  LaunchKind
	Files string // the start of the names of the pane's private files
	Argv  []string
}

// The ends of the names of a pane's private files.
const (
	EnvironmentFile = ".env"
	HandoverFile    = ".run"
	ReportFile      = ".state"
	BaseFile        = ".base" // the client's variables, for a process that takes over a named context
	StatusFile      = ".end"  // for a job: its wrapper leaves the status here, and stays until the file is removed
	DefinitionsFile = ".def"  // for a job: the variables and functions that no environment holds
	InputFile       = ".in"   // for a job: a FIFO that is its standard input
)

// A pane may be respawned after the hooks have gone with a restart.
const launchScript = `[ -O "$0/launch" ] && . "$0/launch"; shift 2; exec "$@"`

// Command is the pane's command.
func (l Launch) Command() []string {
	return slices.Concat([]string{"/bin/sh", "-c", launchScript, l.Hooks, string(l.Kind), l.Files}, l.Argv)
}

// ParseLaunch undoes [Launch.Command].
func ParseLaunch(argv []string) (Launch, bool) {
	if len(argv) < 7 || argv[2] != launchScript {
		return Launch{}, false
	}
	return Launch{argv[3], LaunchKind(argv[4]), argv[5], argv[6:]}, true
}

// IsLauncher reports the argv of a [Launch] that has yet to become its program.
func IsLauncher(args []string) bool { return slices.Contains(args, launchScript) }

// DefaultArgv returns what tmux starts in a new pane, and whether that is a shell that we can drive.
func DefaultArgv(defaultShell, defaultCommand string) (argv []string, drivable bool) {
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(defaultCommand), "exec "))
	if len(words) == 0 {
		return []string{defaultShell, "-l"}, dialectOf(defaultShell) != Unknown
	}
	if slices.Contains([]string{"$SHELL", "${SHELL}"}, strings.Trim(words[0], `"`)) {
		words[0] = defaultShell
	}
	unknown := func(flag string) bool { return !slices.Contains([]string{"-l", "--login", "-i", "--noprofile"}, flag) }
	if strings.ContainsAny(words[0], "$~'\"\\=`") || dialectOf(path.Base(words[0])) == Unknown ||
		slices.ContainsFunc(words[1:], unknown) {
		return []string{defaultShell, "-c", defaultCommand}, false
	}
	return words, true
}

// ChooseScript is a script for sh that prints the first of its arguments that is zsh,
// or bash 4.4 or later, and then its path.
const ChooseScript = `for each; do
	found=$(command -v "$each") || continue
	case ${found##*/} in
	zsh*) ;;
	bash*) BASH_ENV= "$found" --norc -c '((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404))' || continue ;;
	*) continue ;;
	esac
	printf '%s\n' "$each" "$found"
	exit
done`

// ForModels are the shells that an agent gets if the person's is none that models write for.
var ForModels = []string{"bash", "/bin/bash", "/opt/homebrew/bin/bash", "/usr/local/bin/bash", "zsh", "/bin/zsh"}
