package controlmode

import "syscall"

// likeMacOS is set by a test, through the linker, to do without the parent-death signal.
var likeMacOS string

// dieWithParent is needed because a client whose output is queued in tmux does
// not leave when its pipes close. SIGTERM lets a client that is connecting finish
// introducing itself: tmux before 3.7 crashes when it loses one halfway.
func dieWithParent(attr *syscall.SysProcAttr) (arranged bool) {
	if attr.Pdeathsig = syscall.SIGTERM; likeMacOS != "" {
		attr.Pdeathsig = 0
	}
	return attr.Pdeathsig != 0
}
