package shell

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"strings"
)

// WrapRequest is a command with what its wrapper needs to know.
type WrapRequest struct {
	Text string
	ID   string // for its marks: lower-case letters and digits
	Dir  string // if set, it runs there, in a child shell
	// LeaveFullScreen first ends the alternate screen that an earlier program left on, where output has no lines.
	LeaveFullScreen bool
	// Verify is for text that may pass through key bindings.
	// The command then runs only if its checksum has come out right.
	Verify bool
	// Store, if set, may put a long text into a file that the shell can read, and return its path, or "".
	Store  func(text string) string
	Limits Limits
}

// Wrapped is a command made ready to type at a shell's prompt.
type Wrapped struct {
	// Text is printable ASCII, with \r between physical lines and none after the
	// last. The command starts once the shell has read all of it and an Enter.
	Text string
	// Subshell says why the command runs in a child of the shell, where its directory and variables do not persist.
	// It is empty if it does not.
	Subshell string
}

var errNUL = errors.New("the command contains a NUL byte, which no shell can take; " +
	"produce it with printf '\\0' instead")

// Wrap returns the keys that run a command in the shell itself, between a start mark and an end mark.
// The command sees the status of the one before it, and leaves its own.
//
// The command is an argument of eval, so that nothing in it, not even a syntax
// error, reaches the marks. Ctrl-C may still make the shell drop the end mark.
func Wrap(d Dialect, c WrapRequest) (w Wrapped, err error) {
	e, returning, subshell, err := c.contain(d)
	if w.Subshell = subshell; err != nil {
		return w, err
	}
	start, end := markFormats(d, c.ID)
	// What stands below the cursor, as after a resize, would be merged into the output.
	start = escape(d) + "[J" + start
	if c.LeaveFullScreen {
		start = escape(d) + "[?1049l" + start
	}
	if d == Fish {
		w.Text = fishText(c, start, end, w.Subshell != "", returning)
		return w, nil
	}
	w.Text = betweenMarks(d, evalLine(d, c.word(d), e, returning), start, end)
	return w, nil
}

// contain changes the command's text so that it cannot end its shell, or says why it must run in a child.
func (c *WrapRequest) contain(d Dialect) (e effects, returning bool, subshell string, err error) {
	if strings.Contains(c.Text, "\x00") {
		return e, false, "", errNUL
	}
	if !validID(c.ID) {
		return e, false, "", fmt.Errorf("command id %q is not 1 to %d lower-case letters and digits", c.ID, maxID)
	}
	e = effectsOf(d, c.Text)
	if c.Dir != "" {
		c.Text, e.endsShell = "cd "+dirWord(c.Dir)+" || exit 126\n"+c.Text, true
	} else if e.endsShell && !e.lateOutput {
		c.Text, returning = withReturns(d, c.Text)
	}
	switch {
	case c.Dir != "":
		subshell = "it was given a directory"
	case e.lateOutput && d != Dash:
		subshell = "its output goes through another process, which had to be waited for"
	case e.endsShell && !returning:
		subshell = "it could have ended the pane's shell"
	}
	c.Text = notAnOption(c.Text)
	return e, returning, subshell, nil
}

// notAnOption keeps eval and -c from reading a command as their own options.
// Not every shell accepts "--" there.
func notAnOption(command string) string {
	if strings.HasPrefix(command, "-") || strings.HasPrefix(command, "+") {
		return " " + command
	}
	return command
}

// stored returns the path of a file with the text, or "" if it is to be typed.
func (c WrapRequest) stored(text string) string {
	longest := longestTyped
	if strings.Contains(string(c.Limits), anyCommand) {
		longest = maxPiece / 4 // It then fits on one line however it is spelt, and ble.sh runs no more at Enter.
	}
	if len(text) <= longest || c.Store == nil {
		return ""
	}
	return c.Store(text)
}

// word is a word that expands to the command. In bash the status of a substitution is the next $?.
func (c WrapRequest) word(d Dialect) string {
	if file := c.stored(c.Text); file != "" {
		return fmt.Sprintf(`"$(s=$?;\command -p cat %s&&\command -p rm %[1]s||echo '(exit 126)';\exit $s)"`,
			typedWord(d, file))
	}
	if !c.Verify {
		return typedWord(d, c.Text)
	}
	text := strings.TrimRight(c.Text, "\n") // as a command substitution does
	return fmt.Sprintf(`"$(s=$? c=%s;[ "$(\printf %%s "$c"|cksum||echo %d %d)" = '%[2]d %[3]d' ]&&\printf %%s "$c"||`+
		`echo 'echo not run: the line editor changed the command;(exit 126)';\exit $s)"`,
		typedWord(d, text), cksum(text), len(text))
}

// cksum is the checksum of POSIX: CRC-32 with its bits the other way round, over the text and its length.
func cksum(text string) uint32 {
	data := []byte(text)
	for n := len(text); n > 0; n >>= 8 {
		data = append(data, byte(n))
	}
	for i, b := range data {
		data[i] = bits.Reverse8(b)
	}
	return bits.Reverse32(crc32.Update(math.MaxUint32, crc32.IEEETable, data))
}

// evalLine runs the quoted word. A backslash before a name turns off aliases.
func evalLine(d Dialect, word string, e effects, returning bool) string {
	eval := `\eval `
	if d == Dash {
		// Without "command", an error in eval abandons the rest of the line.
		eval = `\command eval `
	}
	switch {
	case e.lateOutput && d != Dash:
		// The substitution ends once every process that holds descriptor 9 has.
		return `(_=$(\eval ` + word + ` 9>&1 >&8)) 8>&1`
	case returning:
		eval = `\eval "_pw(){ \unset -f _pw;` + eval + `\"shift;(\exit $?)&&:;\$1\";}";_pw `
	case e.endsShell:
		return `(\eval ` + word + ")"
	case d == Unknown:
		// In zsh "command" finds no builtins. Only there is funcstack set, and
		// at a prompt it is empty.
		eval = `${funcstack-command} \eval `
	}
	if e.sources {
		return eval + word + " &&:" // A file's "set -e" has no effect in a condition.
	}
	return eval + word
}

// betweenMarks prints the marks to descriptor 0, which is still the terminal
// after "exec >log 2>&1" and, unlike /dev/tty, exists under su and in a chroot.
// Closing descriptor 2 keeps them out of a "set -x" trace. Each $? is expanded
// before eval runs, and so is the status that the mark then restores.
func betweenMarks(d Dialect, run, start, end string) string {
	if strings.Contains(run, "\r") {
		// Without a line editor, the continuation prompts come after the echo and would start the output.
		start = `\n` + start
	}
	mark := func(format string) string {
		return `{ \eval "\printf '` + strings.Replace(format, "%d", "$?", 1) +
			`';set +e;[ $? = 0 ]||(\exit $?)";}>&0 2>&- &&:`
	}
	if d == Zsh {
		// Some errors, such as ${x?}, pass through eval; none skips "always".
		return mark(start) + ";{ " + run + ";} always { " + mark(end) + ";}"
	}
	return mark(start) + "; " + run + "; " + mark(end)
}
