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
			s.kill(path)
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
func (s *Server) kill(socket string) {
	if pid, err := listener(socket); err == nil && isTmux(pid) {
		if s.t.Failed() {
			_ = syscall.Kill(pid, syscall.SIGCONT)
			(&Server{Dir: s.Dir, Socket: socket, t: s.t}).logScreens()
		}
		// A shell in a loop can outlive the hang-up. tmux is stopped first, so that no pane's id is reused.
		_ = syscall.Kill(pid, syscall.SIGSTOP)
		for _, pane := range children(pid) {
			_ = syscall.Kill(pane, syscall.SIGKILL)
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// logScreens shows what the newest panes held when a test failed, since a rare failure may not come again.
func (s *Server) logScreens() {
	const mostPanes = 4
	listed, _ := s.Try("list-panes", "-a", "-F", "#{pane_id}")
	panes := strings.Fields(listed)
	for _, pane := range panes[max(0, len(panes)-mostPanes):] {
		screen, _ := s.Try("capture-pane", "-p", "-t", pane)
		s.t.Logf("pane %s on %s shows:\n%s", pane, filepath.Base(s.Socket), strings.TrimRight(screen, "\n"))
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
