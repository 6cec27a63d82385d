package controlmode

import "syscall"

// dieWithParent is needed because a client whose output is queued in tmux does
// not leave when its pipes close. SIGTERM lets a client that is connecting finish
// introducing itself: tmux before 3.7 crashes when it loses one halfway.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
