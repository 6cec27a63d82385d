package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// Wrapped is a command made ready to type at a shell's prompt.
type Wrapped struct {
	// Text is printable ASCII, with \r between physical lines and none after the
	// last. The command starts once the shell has read all of it and an Enter.
	Text string
	// Subshell says that the command would have ended the shell and so runs in
	// a child of it: its directory and variables do not persist.
	Subshell bool
}

var errNUL = errors.New("the command contains a NUL byte, which no shell can take; produce it with printf '\\0' instead")

// Marks says what is printed around a command.
type Marks struct {
	ID string // lower-case letters and digits
	// LeaveFullScreen first ends the alternate screen that an earlier program left on, where output has no lines.
	LeaveFullScreen bool
}

// Wrap returns the keys that run command in the shell itself, between a start
// mark and an end mark.
//
// The command is an argument of eval, so that nothing in it, not even a syntax
// error, reaches the marks. Ctrl-C may still make the shell drop the end mark.
func Wrap(d Dialect, command string, marks Marks) (Wrapped, error) {
	if strings.Contains(command, "\x00") {
		return Wrapped{}, errNUL
	}
	if !validID(marks.ID) {
		return Wrapped{}, fmt.Errorf("command id %q is not 1 to %d lower-case letters and digits", marks.ID, maxID)
	}
	subshell := endsShell(d, command)
	command = notAnOption(command)
	if d == Fish {
		return Wrapped{Text: fishText(command, marks, subshell), Subshell: subshell}, nil
	}
	run := evalLine(d, typedWord(d, command), subshell)
	return Wrapped{Text: betweenMarks(d, run, marks), Subshell: subshell}, nil
}

// notAnOption keeps eval and -c from reading a command as their own options.
// Not every shell accepts "--" there.
func notAnOption(command string) string {
	if strings.HasPrefix(command, "-") || strings.HasPrefix(command, "+") {
		return " " + command
	}
	return command
}

// evalLine runs the quoted word. A backslash before a name turns off aliases.
func evalLine(d Dialect, word string, subshell bool) string {
	switch {
	case subshell:
		return `(\eval ` + word + ")"
	case d == Dash:
		// Without "command", an error in eval abandons the rest of the line.
		return `\command eval ` + word
	case d == Unknown:
		// In zsh "command" finds no builtins. Only there is funcstack set, and
		// at a prompt it is empty.
		return `${funcstack-command} \eval ` + word
	default:
		return `\eval ` + word
	}
}

// betweenMarks prints the marks to descriptor 0, which is still the terminal
// after "exec >log 2>&1" and, unlike /dev/tty, exists under su and in a chroot.
// Closing descriptor 2 keeps the end mark's printf out of a "set -x" trace.
func betweenMarks(d Dialect, run string, marks Marks) string {
	start, end := markFormats(d, marks)
	if strings.Contains(run, "\r") {
		// Without a line editor, the continuation prompts come after the echo and would start the output.
		start = `\n` + start
	}
	start, end = controlmode.ShellWord(start), controlmode.ShellWord(end)
	if d == Zsh {
		// Some errors, such as ${x?}, pass through eval; none skips "always".
		return fmt.Sprintf(`\printf %s>&0;{ %s;} always { { \printf %s $?;}>&0 2>&-;}`, start, run, end)
	}
	return fmt.Sprintf(`\printf %s>&0; %s; { \printf %s $?;}>&0 2>&-`, start, run, end)
}
