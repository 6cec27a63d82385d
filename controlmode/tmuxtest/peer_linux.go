package tmuxtest

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func peerPID(fd int) (int, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Pid), nil
}

func isTmux(pid int) bool {
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
	return bytes.HasPrefix(name, []byte("tmux"))
}
