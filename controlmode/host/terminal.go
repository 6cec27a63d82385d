package host

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// terminal is an open tty from which no byte is ever taken.
type terminal struct {
	fd     int
	device uint64
}

func openTerminal(path string) (terminal, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return terminal{}, unknown("cannot find %s: %v", path, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFCHR {
		return terminal{}, unknown("%s is not a terminal", path)
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return terminal{}, unknown("cannot open %s: %v", path, err)
	}
	return terminal{fd: fd, device: uint64(stat.Rdev)}, nil //nolint:unconvert // Rdev's type differs between systems.
}

func (t terminal) close() { _ = unix.Close(t.fd) }

func (t terminal) modes() (Modes, error) {
	termios, err := unix.IoctlGetTermios(t.fd, getTermios)
	if err != nil {
		return Modes{}, unknown("cannot read the terminal's modes: %v", err)
	}
	return Modes{
		Canonical: termios.Lflag&unix.ICANON != 0,
		Echo:      termios.Lflag&unix.ECHO != 0,
		Signals:   termios.Lflag&unix.ISIG != 0,
		MapCR:     termios.Iflag&unix.ICRNL != 0,
	}, nil
}

func (t terminal) unread() bool {
	// Linux delivers typed bytes from a work queue, and poll waits for that.
	fds := []unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if fds[0].Revents&(unix.POLLIN|unix.POLLHUP) == unix.POLLIN {
		return true
	}
	count, err := unix.IoctlGetInt(t.fd, countInput)
	return err == nil && count != 0
}

func (l *local) terminal(_ context.Context, tty string) (Modes, error) {
	t, err := openTerminal(tty)
	if err != nil {
		return Modes{}, err
	}
	defer t.close()
	return t.modes()
}

// inspect looks at input, then processes, then modes. So a reader that it reports
// without Unread has consumed what was typed before the call, and had already
// set the modes that it reports.
func (l *local) inspect(_ context.Context, panePID int, tty string) (State, error) {
	t, err := openTerminal(tty)
	if err != nil {
		return State{}, err
	}
	defer t.close()
	unread := t.unread()
	root, err := readEntry(panePID)
	if err != nil || root.dead || root.terminal != t.device {
		return State{}, notOnTerminal(panePID, tty)
	}
	state, err := inspectForeground(root, t)
	if err != nil {
		return State{}, err
	}
	if state.Inner.PID != 0 {
		state.Inner.Args = readArgs(state.Inner.PID)
	}
	state.Unread = unread
	state.Modes, err = t.modes()
	return state, err
}

// withArgs fills in the arguments of root and of each member.
func withArgs(root *entry, group []entry) {
	root.Args = readArgs(root.PID)
	for i := range group {
		if group[i].PID == root.PID {
			group[i].Args = root.Args
		} else {
			group[i].Args = readArgs(group[i].PID)
		}
	}
}

// awaitReadable parks in Go's poller until ready is true of fd, and closes fd.
func awaitReadable(ctx context.Context, fd int, ready func(fd uintptr) bool) error {
	file := os.NewFile(uintptr(fd), "process")
	defer func() { _ = file.Close() }()
	conn, err := file.SyscallConn()
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Unix(1, 0)) })()
		err = conn.Read(ready)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return unknown("cannot wait for the process: %v", err)
}
