package tmuxtest

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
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
		// Closing its terminals hangs up the panes, even if tmux is stopped.
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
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
