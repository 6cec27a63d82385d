//go:build !linux

package controlmode

import "syscall"

// dieWithParent does nothing: the kernel offers no such signal.
func dieWithParent(*syscall.SysProcAttr) (arranged bool) { return false }
