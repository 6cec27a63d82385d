package controlmode

import "syscall"

// dieWithParent is needed because a client whose output is queued in tmux does
// not leave when its pipes close.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
