package host

import (
	"path"
	"slices"
	"strings"
)

var (
	// wrappers start a program on behalf of their own parent.
	wrappers = strings.Fields("sh bash dash zsh fish npm npx pnpm uv uvx go mise nix sudo timeout")
	// scriptRunners are told apart by their script.
	scriptRunners = strings.Fields("node nodejs bun deno python ruby perl java")
)

// SharedLauncher finds who else may have started the caller. A launcher without a terminal can be a daemon that serves
// every copy of its program, so that neither ancestry nor environment says which copy asked. The result lists the
// copies that have a terminal, and their ancestors. It is nil if the launcher has a terminal itself.
func (c *Caller) SharedLauncher() (pids []int) {
	var launcher string
	for _, pid := range c.Lineage()[1:] {
		if e, err := readEntry(pid); err != nil || e.hasTerminal() {
			return nil
		}
		if launcher = programOf(readArgs(pid)); launcher != "" {
			break
		}
	}
	if launcher == "" {
		return nil
	}
	table, _ := readTable() // What cannot be seen cannot be signalled either.
	for _, e := range table {
		if e.hasTerminal() && programOf(readArgs(e.PID)) == launcher {
			pids = append(pids, lineage(e.PID)...)
		}
	}
	return pids
}

// Launcher is the pid of the program that has started the caller, through any shell or wrapper. It is 1 for none.
func (c *Caller) Launcher() int {
	for _, pid := range c.Lineage()[1:] {
		if programOf(readArgs(pid)) != "" {
			return pid
		}
	}
	return 1
}

// programOf names the program that a command line runs. It is empty for a wrapper.
func programOf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	// A program may have put all its words into the first.
	name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(args[0]), "-"), " ")
	if slices.Contains(scriptRunners, strings.ToLower(strings.TrimRight(name, ".0123456789"))) {
		if at := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); at >= 0 {
			name = path.Base(args[at+1])
		}
	}
	if slices.Contains(wrappers, name) {
		return ""
	}
	return name
}
