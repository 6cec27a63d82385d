package host

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

var (
	unameOf    = map[string]string{"amd64": "x86_64", "arm64": "aarch64", "riscv64": "riscv64"}
	localCalls = waitCalls[unameOf[runtime.GOARCH]]
	devTTY     = unix.Mkdev(5, 0)
	// probing keeps two of our probes from taking each other for a reader.
	probing sync.Mutex
)

func localDetective(root entry, t terminal) detective {
	return detective{
		calls:       localCalls,
		about:       func(e entry) evidence { return procEvidence{e, t.device} },
		readBlocked: func() Reading { return t.readBlocked(root.session) },
	}
}

// readBlocked needs no right over the reader, so it sees through Yama and setuid.
// A blocked reader holds the terminal's read lock. A non-blocking read of zero
// bytes takes no input, and fails with EAGAIN only when that lock is held.
func (t terminal) readBlocked(session int) Reading {
	// Reading our own terminal from the background would stop us with SIGTTIN.
	if own, err := unix.Getsid(0); err != nil || own == session {
		return ReadingUnknown
	}
	probing.Lock()
	defer probing.Unlock()
	// Asking again rules out a reader that was only passing through.
	for range 3 {
		if _, err := unix.Read(t.fd, nil); err == nil {
			return NotReading
		} else if !errors.Is(err, unix.EAGAIN) {
			return ReadingUnknown
		}
	}
	return ReadingTerminal
}

// procEvidence reads this machine's /proc as it is asked.
type procEvidence struct {
	owner  entry
	device uint64
}

func (p procEvidence) threads() []int { return threadsOf(p.owner) }

func (p procEvidence) call(tid int) string {
	line, err := readRecord(taskPath(p.owner.PID, tid, "syscall"))
	if isGone(err) && !p.lives(tid) {
		return "ended" // Nothing is hidden: it has ended since it was listed, and is in no call.
	}
	return line
}

func (p procEvidence) lives(tid int) bool {
	_, err := readRecord(taskPath(p.owner.PID, tid, "stat"))
	return !isGone(err)
}

func (p procEvidence) channel(tid int) string {
	name, _ := readRecord(taskPath(p.owner.PID, tid, "wchan"))
	if name == "0" {
		return ""
	}
	return name
}

func (p procEvidence) isTerminal(fd int) Reading {
	// The attributes are not refreshed: the file may be on a mount that hangs.
	var stat unix.Statx_t
	path := procPath(p.owner.PID, "fd/"+strconv.Itoa(fd))
	if err := unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &stat); err != nil {
		if isGone(err) {
			return NotReading
		}
		return ReadingUnknown
	}
	device := unix.Mkdev(stat.Rdev_major, stat.Rdev_minor)
	if stat.Mode&unix.S_IFMT == unix.S_IFCHR && (device == p.device || device == devTTY) {
		return ReadingTerminal
	}
	return NotReading
}

func (p procEvidence) memory(address uint64, size int) ([]byte, bool) {
	fd, err := unix.Open(procPath(p.owner.PID, "mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = unix.Close(fd) }()
	data := make([]byte, size)
	n, _ := unix.Pread(fd, data, int64(address))
	return data, n == size
}

func (p procEvidence) epollSet(fd int) ([]epollWatch, bool) {
	fdinfo, err := readList(procPath(p.owner.PID, "fdinfo/"+strconv.Itoa(fd)))
	return parseEpoll(fdinfo), err == nil || isGone(err)
}

func (p procEvidence) epollFDs() ([]int, bool) {
	fds, err := readNumbers(procPath(p.owner.PID, "fd"))
	var sets []int
	for _, fd := range fds {
		if target, _ := os.Readlink(procPath(p.owner.PID, "fd/"+strconv.Itoa(fd))); target == "anon_inode:[eventpoll]" {
			sets = append(sets, fd)
		}
	}
	return sets, err == nil
}
