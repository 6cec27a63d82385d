package host

import (
	"strconv"
	"strings"
	"time"
)

// The formats of Linux's /proc are parsed on every system, since the far end of
// ssh may be Linux.

const (
	clockTick = 10 * time.Millisecond // USER_HZ, which is fixed in the kernel's ABI
	maxArgs   = 4096                  // bytes of a command line that are kept
)

// parseStat reads /proc/PID/stat. The name may hold any byte, brackets included.
func parseStat(stat string, uptime time.Duration) (entry, bool) {
	open, end := strings.Index(stat, " ("), strings.LastIndex(stat, ") ")
	if open < 0 || end < open {
		return entry{}, false
	}
	fields := strings.SplitN(stat[end+2:], " ", 32)
	pid, err := strconv.Atoi(stat[:open])
	if err != nil || len(fields) < 21 {
		return entry{}, false
	}
	started, _ := strconv.ParseUint(fields[19], 10, 64)
	state, threads := fields[0], number(fields[17])
	ticks := number(fields[11]) + number(fields[12]) + number(fields[13]) + number(fields[14])
	const ignoredSignals, quit = 30, 1 << (3 - 1)
	return entry{
		Process: Process{
			PID: pid, Parent: number(fields[1]), Group: number(fields[2]), Name: stat[open+2 : end],
			Started: started, Age: max(0, uptime-time.Duration(started)*clockTick),
			Running: state == "R", Stopped: state == "T", CPU: time.Duration(ticks) * clockTick,
		},
		session:    number(fields[3]),
		terminal:   uint64(uint32(number(fields[4]))),
		foreground: number(fields[5]),
		threads:    threads,
		// A main thread that ended before the others shows as a zombie too.
		dead:    (state == "Z" || state == "X") && threads <= 1,
		stopped: state == "T" || state == "t",

		ignoresQuit: len(fields) > ignoredSignals && number(fields[ignoredSignals])&quit != 0,
	}, true
}

func parseArgs(cmdline string) []string {
	if cmdline == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(cmdline, "\x00"), "\x00")
}

// epollWatch is one descriptor in an epoll set.
type epollWatch struct {
	fd     int
	events uint64
}

func parseEpoll(fdinfo string) []epollWatch {
	var watches []epollWatch
	for line := range strings.Lines(fdinfo) {
		if f := strings.Fields(line); len(f) >= 4 && f[0] == "tfd:" {
			events, _ := strconv.ParseUint(f[3], 16, 32)
			watches = append(watches, epollWatch{fd: number(f[1]), events: events})
		}
	}
	return watches
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
