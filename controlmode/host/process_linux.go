package host

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TCGETS
	countInput = unix.TIOCINQ

	maxProcFile = 1 << 20
)

func childAttributes(orphanSignal syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: orphanSignal}
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func taskPath(pid, tid int, name string) string {
	return procPath(pid, "task/"+strconv.Itoa(tid)+"/"+name)
}

// readRecord reads a file that the kernel hands over in one piece. It makes
// three system calls where os.ReadFile makes eight.
func readRecord(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [maxArgs]byte
	n, err := unix.Read(fd, buffer[:])
	return string(buffer[:max(n, 0)]), err
}

// readList reads a file that may come in several pieces.
func readList(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(fd) }()
	var text strings.Builder
	var buffer [4096]byte
	for text.Len() < maxProcFile {
		n, err := unix.Read(fd, buffer[:])
		if n <= 0 {
			return text.String(), err
		}
		text.Write(buffer[:n])
	}
	return "", unix.EFBIG
}

// readNumbers lists the names in dir that are numbers.
func readNumbers(dir string) ([]int, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	names, err := file.Readdirnames(0)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

func readEntry(pid int) (entry, error) {
	stat, err := readRecord(procPath(pid, "stat"))
	if err != nil {
		return entry{}, err
	}
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return entry{}, err
	}
	e, ok := parseStat(stat, time.Duration(uptime.Nano()))
	if !ok {
		return entry{}, unknown("cannot parse the status of process %d", pid)
	}
	return e, nil
}

func readArgs(pid int) []string {
	cmdline, _ := readRecord(procPath(pid, "cmdline"))
	return parseArgs(cmdline)
}

func readTable() ([]entry, error) {
	pids, err := readNumbers("/proc")
	if err != nil {
		return nil, unknown("cannot list processes: %v", err)
	}
	var table []entry
	for _, pid := range pids {
		switch e, err := readEntry(pid); {
		case err == nil:
			table = append(table, e)
		case !isGone(err) && !errors.Is(err, os.ErrPermission):
			return nil, unknown("cannot read process %d: %v", pid, err)
		}
	}
	return table, nil
}

func threadsOf(e entry) []int {
	if e.threads <= 1 {
		return []int{e.PID}
	}
	tids, _ := readNumbers(procPath(e.PID, "task"))
	return tids
}

func hasRunningThread(e entry) bool {
	return e.threads > 1 && slices.ContainsFunc(threadsOf(e), func(tid int) bool {
		stat, _ := readRecord(taskPath(e.PID, tid, "stat"))
		thread, _ := parseStat(stat, 0)
		return thread.Running
	})
}

// readTree lists root and its descendants in the same session, and their children. It returns nil on
// a kernel that does not list children.
func readTree(root entry) []entry {
	tree := []entry{root}
	for i := 0; i < len(tree); i++ {
		if tree[i].session != root.session {
			continue
		}
		for _, tid := range threadsOf(tree[i]) {
			pids, err := readList(taskPath(tree[i].PID, tid, "children"))
			if err != nil && tid == root.PID {
				return nil
			}
			for pid := range strings.FieldsSeq(pids) {
				if child, err := readEntry(number(pid)); err == nil {
					tree = append(tree, child)
				}
			}
		}
	}
	return tree
}

func inspectForeground(root entry, t terminal) (State, error) {
	table := readTree(root)
	group := foregroundOf(root, table)
	if len(group) == 0 {
		// Orphans are nobody's descendants.
		var err error
		if table, err = readTable(); err != nil {
			return State{}, err
		}
		group = foregroundOf(root, table)
	}
	withArgs(&root, group)
	for i := range group {
		group[i].ThreadRunning = group[i].Running || hasRunningThread(group[i])
	}
	state := newState(root, group, table)
	if likeMacOS == "" {
		localDetective(root, t).examine(&state, group)
		return state, nil
	}
	for _, member := range group {
		for _, tid := range threadsOf(member) {
			status, _ := readList(taskPath(member.PID, tid, "status"))
			for _, rest := range strings.Split(status, "ctxt_switches:")[1:] {
				state.Activity += uint64(number(strings.Fields(rest)[0]))
			}
		}
	}
	return state, nil
}

// likeMacOS is set by the linker for tests, in which Linux then tells only as much as macOS does.
var likeMacOS string

// signalEntry takes hold of the process before it checks the start time, so the
// id cannot change hands in between.
func signalEntry(target entry, sig syscall.Signal) error {
	pidfd, openErr := unix.PidfdOpen(target.PID, 0)
	if openErr == nil {
		defer func() { _ = unix.Close(pidfd) }()
	}
	if now, err := readEntry(target.PID); err != nil || now.Started != target.Started {
		return err
	}
	if openErr != nil {
		return unix.Kill(target.PID, sig)
	}
	return unix.PidfdSendSignal(pidfd, sig, nil, 0)
}

func waitExit(ctx context.Context, pid int) error {
	pidfd, err := unix.PidfdOpen(pid, 0)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return unknown("cannot watch process %d: %v", pid, err)
	}
	// Go's poller takes only non-blocking files; a failure shows when waiting.
	_ = unix.SetNonblock(pidfd, true)
	return awaitReadable(ctx, pidfd, func(fd uintptr) bool {
		for {
			n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			if !errors.Is(err, unix.EINTR) {
				return n > 0
			}
		}
	})
}
