package shell

import "fmt"

// processScript takes the command, the formats of the two marks and the
// seconds to linger.
//
// With "set -m" the command is a foreground job, so signals to its group miss
// the wrapper; but a shell whose job dies of SIGINT raises that on itself,
// hence the trap. The wrapper's standard error is the terminal opened only for
// reading: bash hands the terminal over through it, and no shell can report
// killed jobs on it. A job that was only stopped has not ended, and nobody
// else could resume it. tmux drops unread output when a pane's process exits,
// hence the sleep.
const processScript = `read -r _ || exit
trap : INT
set -m
exec 3>&2 2</dev/tty
printf "$2"
(exec "${SHELL:-/bin/sh}" -c "$1" 2>&3 3>&-)
status=$?
resume() {
	case $status in 14[5-9] | 150) kill -0 %% || return ;; *) return ;; esac
	fg >/dev/null
	status=$?
	resume
}
resume
set +m
trap '' INT QUIT TSTP
printf "$3" "$status"
sleep "$4" || sleep 1
exit "$status"`

// ProcessArgv returns the argv of a pane that waits for one Enter, runs command
// with $SHELL between the marks for id, lingers, and exits with its status.
//
// It lingers 1.0 to 1.9 seconds, by serial, because windows that end together
// can crash tmux.
func ProcessArgv(command, id string, serial int) []string {
	start, end := markFormats(Dash, id)
	linger := fmt.Sprintf("1.%d", uint(serial)%10)
	return []string{"/bin/sh", "-c", processScript, "panewire", notAnOption(command), start, end, linger}
}
