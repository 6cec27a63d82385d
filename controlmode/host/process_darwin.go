package host

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TIOCGETA
	countInput = 0x4004667f // FIONREAD

	statusStopped = 4 // SSTOP
	statusZombie  = 5 // SZOMB
)

// macOS has no signal for a parent's death. A control client and ssh end when
// their standard input does.
func childAttributes(syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

// newEntry leaves Running false: sysctl calls every living process runnable.
func newEntry(info *unix.KinfoProc) entry {
	started := time.Unix(info.Proc.P_starttime.Unix())
	return entry{
		Process: Process{
			PID: int(info.Proc.P_pid), Parent: int(info.Eproc.Ppid), Group: int(info.Eproc.Pgid),
			Name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
			Started: uint64(started.UnixMicro()), Age: max(0, time.Since(started)),
			Stopped: info.Proc.P_stat == statusStopped,
		},
		foreground: int(info.Eproc.Tpgid),
		terminal:   uint64(info.Eproc.Tdev),
		dead:       info.Proc.P_stat == statusZombie,
		stopped:    info.Proc.P_stat == statusStopped,
	}
}

func readEntries(name string, args ...int) ([]entry, error) {
	infos, err := unix.SysctlKinfoProcSlice(name, args...)
	if err != nil {
		return nil, unknown("cannot list processes: %v", err)
	}
	table := make([]entry, len(infos))
	for i := range infos {
		table[i] = newEntry(&infos[i])
	}
	return table, nil
}

func readEntry(pid int) (entry, error) {
	table, err := readEntries("kern.proc.pid", pid)
	if err != nil {
		return entry{}, err
	}
	if len(table) == 0 {
		return entry{}, unix.ESRCH
	}
	return table[0], nil
}

// readArgs decodes a count, the program's path, padding, and the arguments.
func readArgs(pid int) []string {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	rest = strings.TrimLeft(rest, "\x00")
	args := parseArgs(rest[:min(len(rest), maxArgs)])
	return args[:min(len(args), int(binary.NativeEndian.Uint32(raw)))]
}

func readTable() ([]entry, error) { return readEntries("kern.proc.all") }

// inspectForeground leaves Reading unknown: macOS does not show what a thread waits for.
func inspectForeground(root entry, _ terminal) (State, error) {
	table, err := readTable()
	if err != nil {
		return State{}, err
	}
	group := foregroundOf(root, table)
	withArgs(&root, group)
	var activity uint64
	counted := true
	for i := range group {
		info, ok := readTaskInfo(group[i].PID)
		group[i].Running, counted = info.running > 0, counted && ok
		activity += uint64(info.machCalls) + uint64(info.unixCalls) + uint64(info.switches)
	}
	state := newState(root, group, table)
	if counted {
		state.Activity = activity
	}
	return state, nil
}

// taskInfo is XNU's struct proc_taskinfo.
type taskInfo struct {
	_                                          [6]uint64
	_                                          [6]uint32
	machCalls, unixCalls, switches, _, running uint32
	_                                          uint32
}

// readTaskInfo is proc_pidinfo, which x/sys lacks. It fails for another user's process.
func readTaskInfo(pid int) (info taskInfo, ok bool) {
	const procInfo, callPIDInfo, flavorTaskInfo = 336, 2, 4
	size, _, errno := syscall.Syscall6(procInfo, callPIDInfo, uintptr(pid), flavorTaskInfo, 0,
		uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	return info, errno == 0 && size == unsafe.Sizeof(info)
}

func signalEntry(target entry, sig syscall.Signal) error {
	if now, err := readEntry(target.PID); err != nil || now.Started != target.Started {
		return err
	}
	return unix.Kill(target.PID, sig)
}

func waitExit(ctx context.Context, pid int) error {
	queue, err := unix.Kqueue()
	if err != nil {
		return unknown("cannot watch process %d: %v", pid, err)
	}
	unix.CloseOnExec(queue)
	watch := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	if _, err := unix.Kevent(queue, watch, nil, nil); err != nil {
		_ = unix.Close(queue)
		if errors.Is(err, unix.ESRCH) {
			return nil
		}
		return unknown("cannot watch process %d: %v", pid, err)
	}
	// Go's poller takes only non-blocking files. A kqueue records the flag even
	// though it reports an error.
	_ = unix.SetNonblock(queue, true)
	return awaitReadable(ctx, queue, func(fd uintptr) bool {
		if n, _ := unix.Kevent(int(fd), nil, watch, &unix.Timespec{}); n > 0 {
			return true
		}
		e, err := readEntry(pid)
		return e.dead || errors.Is(err, unix.ESRCH)
	})
}
