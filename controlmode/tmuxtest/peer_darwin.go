package tmuxtest

import (
	"bytes"

	"golang.org/x/sys/unix"
)

func peerPID(fd int) (int, error) {
	return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
}

func isTmux(pid int) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && bytes.HasPrefix(info.Proc.P_comm[:], []byte("tmux"))
}
