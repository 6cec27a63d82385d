package tmuxtest

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func (s *Server) cleanup() {
	_ = filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSocket != 0 {
			kill(path)
		}
		return nil
	})
	// Dying shells may still be writing their history.
	var err error
	if !poll(func() bool { err = os.RemoveAll(s.Dir); return err == nil }) {
		s.t.Errorf("removing the server's directory: %v", err)
	}
}

// kill ends the tmux server on a socket, and leaves any other listener alone.
func kill(socket string) {
	if pid, err := listener(socket); err == nil && isTmux(pid) {
		// A shell in a loop can outlive the hang-up. tmux is stopped first, so that no pane's id is reused.
		_ = syscall.Kill(pid, syscall.SIGSTOP)
		for _, pane := range children(pid) {
			_ = syscall.Kill(pane, syscall.SIGKILL)
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// children lists a process's children, where the system tells.
func children(pid int) (pids []int) {
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for field := range strings.FieldsSeq(string(list)) {
		if child, err := strconv.Atoi(field); err == nil {
			pids = append(pids, child)
		}
	}
	return pids
}

// listener asks the kernel which process listens on a socket.
func listener(socket string) (int, error) {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close() }()
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	var pid int
	var peerErr error
	err = raw.Control(func(fd uintptr) { pid, peerErr = peerPID(int(fd)) })
	return pid, errors.Join(err, peerErr)
}
