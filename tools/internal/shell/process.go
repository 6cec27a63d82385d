package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/transcript"
)

// processScript takes the command, the formats of the two marks and the
// seconds to linger. A script and the shell of a new pane may follow.
//
//   - That shell reads the person's files and runs the script, which writes its
//     environment to a file. A pipe would be held open by an agent that they start.
//
//   - With "set -m" the command is a foreground job, so signals to its group
//     miss the wrapper.
//
//   - When a job dies of SIGINT, dash raises that on itself and bash exits, hence
//     the traps. bash also runs the EXIT trap when it is killed itself; then the
//     job is still there, and no status is claimed for it. In a trap, its bare "return" gives
//     the status from before the trap.
//
//   - Standard error is the terminal opened only for reading: bash hands the
//     terminal over through it, and no shell can report killed jobs on it.
//
//   - A job that was only stopped has not ended, and nobody else could resume it.
//     macOS's sh, which is bash 3.2, never hears of that, so its dash takes over.
//
//   - tmux drops unread output when a pane's process exits, hence the sleep.
//
//   - Whoever records the end removes the [StatusFile]. Until then the pane stays, since it holds the last output,
//     which may not go to a file unmasked. With a [Follower] it stays only while that lives, and for about a minute.
//
//   - Windows that end in one pass of tmux's loop can crash it. So a wrapper leaves a file as it ends, and stands back
//     while that of another names a process that tmux has yet to reap. tmux can miss the signal to do so.
const processScript = `case ${BASH_EXECUTION_STRING+$BASH_VERSION} in
3.*) [ -x /bin/dash ] && exec /bin/dash -c "$BASH_EXECUTION_STRING" "$0" "$@" ;;
esac
read -r _
[ -t 0 ] || exit
pw_resume() {
	case $pw_status in 14[5-9] | 150) kill -0 %1 || return ;; *) return ;; esac
	pw_status=130
	fg %1 >/dev/null
	pw_status=$?
	pw_resume
}
pw_awaited() {
	[ -t 1 ] && [ -O "$pw_left" ] || return 1
	[ -z "${__pw_follower-}" ] || { [ $((pw_rounds += 1)) -le 60 ] && kill -0 "$__pw_follower"; }
}
pw_crowded() {
	pw_ending=${pw_files%/*}/ending
	[ -O "${pw_files%/*}" ] && true >"$pw_ending.$PPID.$$" || return 1
	for pw_other in "$pw_ending".*; do
		kill -0 "${pw_other##*.}" || { command -p rm -f "$pw_other"; continue; }
		case $pw_other in *.$$) ;; "$pw_ending.$PPID".*) command -p rm -f "$pw_ending.$PPID.$$"; return 0 ;; esac
	done
	return 1
}
pw_finish() {
	trap '' INT QUIT TSTP
	kill -0 %1 && exit
	set +m
	pw_left=
	[ -O "$pw_files.end" ] && command exec 4>>"$pw_files.end" && echo "$pw_status" >&4 && pw_left=$pw_files.end
	printf "$pw_end" "$pw_status"
	[ -n "$pw_left" ] && command -p date +%s >&4
	sleep "$pw_linger" || sleep 1
	while pw_awaited && { command -p sleep "$pw_linger" || command -p sleep 1; }; do :; done
	[ -z "${__pw_follower-}" ] || command -p rm -f "$pw_left"
	for pw_try in 1 2 3 4 5 6 7 8; do pw_crowded || break; kill -s CHLD $PPID; command -p sleep "$pw_linger"; done
	exit "$pw_status"
}
pw_end=$3 pw_linger=$4 pw_status=130 pw_rounds=0
trap : INT
trap pw_finish EXIT
set -m
exec 3>&2 2</dev/tty
pw_command=$1 pw_start=$2
pw_hooks=${PANEWIRE_HOOKS-} pw_files=${PANEWIRE_FILES-}
if [ $# -gt 4 ] && [ -O "$pw_files.env" ]; then
	pw_script=$5
	shift 5
	"$@" -i -c "$pw_script" </dev/null >/dev/null 2>&1 3>&-
	[ -O "$pw_files.state" ] && command . "$pw_files.state"
fi
unset PANEWIRE_DIR PANEWIRE_HOOKS PANEWIRE_FILES
eval "${__pw_dyld-}"
if [ -O "$pw_files.env" ]; then
	. "$pw_hooks/environment.sh"
	__pw_path() { :; }
	__pw_set() { :; }
	__pw_final() { command eval "export $1=\$2"; }
	. "$pw_files.env"
	command -p rm -f "$pw_files.env" "$pw_files.state"
	case ${__pw_job_shell:-${SHELL:-/bin/sh}} in */sh | */[bd]ash | */[kz]sh) __pw_hide_dyld ;; esac
	pw_command=${__pw_dyld-}$pw_command
fi
pw_shell=${__pw_job_shell:-${SHELL:-/bin/sh}}
if [ -O "$pw_files.def" ]; then
	export __pw_def="$pw_files.def"
	pw_command='. "$__pw_def" 2>/dev/null; command -p rm "$__pw_def"; unset __pw_def; '$pw_command
fi
printf "$pw_start"
case $pw_shell in
*/fish) set -- -c ` + fishChildScript + ` "$pw_command" ;;
*/zsh*) set -- $(for pw_option in ${__pw_habits-}; do echo -o "$pw_option"; done) -c "$pw_command" ;;
*) set -- -c "$pw_command" ;;
esac
(
	[ -p "$pw_files.in" ] && [ -O "$pw_files.in" ] && exec <"$pw_files.in" && command -p rm "$pw_files.in"
	exec "$pw_shell" "$@" 2>&3 3>&-
)
pw_status=$?
pw_resume`

// ProcessArgv returns the argv of a pane that waits for one Ctrl-D, which has no echo, runs command
// with $SHELL between the marks for id, lingers, and exits with its status.
//
// It lingers 1.0 to 1.9 seconds, by serial, so that windows seldom have to wait for each other to end.
//
// If paneShell is not nil and the argv is given to a [Launch],
// the command gets the environment that this shell has at its first prompt.
func ProcessArgv(command, id string, serial int, paneShell []string) []string {
	start, end := markFormats(Dash, id)
	linger := fmt.Sprintf("1.%d", uint(serial)%10)
	argv := []string{"/bin/sh", "-c", processScript, "panewire", notAnOption(command), start, end, linger}
	if paneShell == nil {
		return argv
	}
	d, functions, hide := dialectOf(paneShell[0]), `. "$PANEWIRE_HOOKS/environment.sh"; . `, "__pw_hide_dyld; "
	if d == Fish {
		functions, hide = `source "$PANEWIRE_HOOKS/environment.fish"; source `, ""
	}
	// Hooks such as direnv's run only before a prompt. The last command keeps the shell from replacing itself.
	script := functions + `"$PANEWIRE_FILES.env"; __pw_cd "$PANEWIRE_DIR"; ` + beforePrompt[d] + hide +
		`/bin/sh -c 'exec >"$PANEWIRE_FILES.state"; unset PWD OLDPWD SHLVL SHELL _; export -p'; true`
	return slices.Concat(argv, []string{script}, paneShell)
}

// Follower is a line for the [EnvironmentFile] of a job that nobody would adopt. It names the process that follows
// the job. The pid of one on another machine is 0, which always seems to live.
func Follower(pid int) string { return fmt.Sprintf("__pw_follower=%d\n", pid) }

// ParseStatus reads the [StatusFile] of a job that began at a time, and reports whether the job has ended.
func ParseStatus(text string, began time.Time) (status int, at time.Time, ended bool) {
	var seconds int64
	n, _ := fmt.Sscan(text, &status, &seconds)
	if at = time.Unix(seconds, 0); n < 2 {
		at = time.Now()
	} else if at.Before(began) {
		at = began
	}
	return status, at, n > 0
}

// LongestArgument is the most text that is given to a program as one argument. Linux takes 128 KiB.
const LongestArgument = 100 << 10

// FromFile returns a short command that runs the text in a file, once, and removes the file.
func FromFile(d Dialect, file string) string {
	const gone = `echo 'echo "not run: its text is gone; start it again" >&2; exit 126'`
	if d == Fish {
		return fmt.Sprintf("eval (begin; command cat %s; and command rm %[1]s; or %s; end | string collect)",
			word(file), gone)
	}
	return fmt.Sprintf(`eval "$(command -p cat %s 2>/dev/null && command -p rm %[1]s || %s)"`, word(file), gone)
}

var beforePrompt = map[Dialect]string{
	Bash: `for pw_hook in "${PROMPT_COMMAND[@]}"; do [[ $pw_hook = *__pw_* ]] || eval "$pw_hook"; done; `,
	Zsh:  `for pw_hook in precmd ${precmd_functions:#(__pw_|_p9k_)*}; do $pw_hook; done; `,
	Fish: `functions -e __pw_first; emit fish_prompt; `,
}

var processMark = lazy.Regexp(`(?s)pw_finish.*\]` + strconv.Itoa(transcript.MarkOSC) + `;([a-z0-9]+);%d`)

// ProcessID finds the id in the argv of [ProcessArgv], however tmux has quoted it.
func ProcessID(startCommand string) (id string, ok bool) {
	if match := processMark().FindStringSubmatch(startCommand); match != nil {
		return match[1], true
	}
	return "", false
}

// ProcessCommand finds the command in the argv of [ProcessArgv].
func ProcessCommand(argv []string) (command string, ok bool) {
	at := slices.IndexFunc(argv, func(word string) bool { return strings.Contains(word, "pw_finish") })
	if at < 0 || at+2 >= len(argv) {
		return "", false
	}
	return argv[at+2], true
}
