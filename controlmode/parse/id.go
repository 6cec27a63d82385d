package parse

import (
	"strconv"

	"github.com/panewire/panewire/controlmode/fault"
)

// NoProgram is pane_dead, which from tmux 3.7 on leaves out a pane that never had a program.
const NoProgram = "?pane_pid,#{pane_dead},1"

// IsID reports whether id is one of tmux's ids with that sigil, as %3 is with '%'.
func IsID(id string, sigil byte) bool {
	if len(id) < 2 || id[0] != sigil {
		return false
	}
	n, err := strconv.ParseUint(id[1:], 10, 32)
	return err == nil && strconv.FormatUint(n, 10) == id[1:]
}

// CheckID refuses an argument that is no such id.
func CheckID(argument, id string, sigil byte) error {
	if IsID(id, sigil) {
		return nil
	}
	return fault.Invalid("%s %q is not an id; it looks like %q, as in the listings", argument, id, string(sigil)+"3")
}
