package host

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// evidence is what Linux shows of one process, read here or fetched over ssh.
type evidence interface {
	threads() []int
	// call is /proc/PID/task/TID/syscall, or "" where ptrace rules hide it.
	call(tid int) string
	// channel is the kernel function that the thread sleeps in, or "" if hidden.
	channel(tid int) string
	// isTerminal judges a descriptor: ReadingTerminal if it is the pane's terminal.
	isTerminal(fd int) Reading
	memory(address uint64, size int) ([]byte, bool)
	epollSet(fd int) ([]epollWatch, bool)
	epollFDs() ([]int, bool)
}

// waitKind sorts system calls by how they can wait for input.
type waitKind int

const (
	waitOther      waitKind = iota
	waitRead                // read(fd, buffer, size)
	waitFirstFD             // readv, splice
	waitSecondFD            // sendfile
	waitSelect              // select(count, readable, ...)
	waitPoll                // poll(entries, count, ...)
	waitEpoll               // epoll_wait(fd, ...)
	waitRestarted           // resumed after a stop, under a number that hides the call
	waitUnknowable          // io_uring_enter
)

// waitCalls has the system call numbers of each machine, by its uname. All of
// these are little-endian.
var waitCalls = map[string]map[int]waitKind{
	"x86_64": {
		0: waitRead, 19: waitFirstFD, 327: waitFirstFD, 275: waitFirstFD, 40: waitSecondFD,
		23: waitSelect, 270: waitSelect, 7: waitPoll, 271: waitPoll,
		232: waitEpoll, 281: waitEpoll, 441: waitEpoll, 219: waitRestarted, 426: waitUnknowable,
	},
	"aarch64": genericCalls,
	"riscv64": genericCalls,
}

var genericCalls = map[int]waitKind{
	63: waitRead, 65: waitFirstFD, 286: waitFirstFD, 76: waitFirstFD, 71: waitSecondFD,
	72: waitSelect, 73: waitPoll, 22: waitEpoll, 441: waitEpoll, 128: waitRestarted, 426: waitUnknowable,
}

// Sleeping in one of these has nothing to do with a terminal.
var otherChannels = []string{
	"nanosleep", "do_wait", "kernel_wait", "futex", "pipe_", "sigsuspend", "sigtimedwait", "pause",
	"accept", "unix_stream", "sk_wait", "skb_wait", "wait_for_partner", "do_signal_stop", "ptrace_stop",
}

const (
	maxWatched   = 4096 // descriptors of one select or poll that are looked at
	pollEntry    = 8    // the size of struct pollfd
	eventsInput  = 0x41 // POLLIN and POLLRDNORM, the same for epoll
	eventsAlways = 1<<31 | 0x4
)

// either combines findings: one reader is enough, and one doubt spoils a no.
func either(a, b Reading) Reading {
	switch {
	case a == ReadingTerminal || b == ReadingTerminal:
		return ReadingTerminal
	case a == ReadingUnknown || b == ReadingUnknown:
		return ReadingUnknown
	}
	return NotReading
}

// detective finds out who waits for the terminal.
type detective struct {
	calls map[int]waitKind // nil on a machine whose numbers are not known
	about func(entry) evidence
	// readBlocked asks the terminal itself whether anyone is in read(2) on it.
	readBlocked func() Reading
}

func (d detective) examine(state *State, group []entry) {
	state.Reading = NotReading
	for _, member := range group {
		if member.stopped {
			continue
		}
		seen := d.about(member)
		for _, tid := range seen.threads() {
			reading, size := d.thread(seen, tid, member)
			state.Reading = either(state.Reading, reading)
			if reading == ReadingTerminal && (tid == member.PID || !state.SideThread) {
				state.Reader, state.ReadSize, state.SideThread = member.Process, size, tid != member.PID
				if !state.SideThread {
					return
				}
			}
		}
	}
}

func (d detective) thread(seen evidence, tid int, owner entry) (reading Reading, readSize int) {
	line := seen.call(tid)
	if line == "" || d.calls == nil {
		if owner.Running && tid == owner.PID {
			return NotReading, 0
		}
		return d.byChannel(seen, tid), 0
	}
	fields := strings.Fields(line)
	if len(fields) < 4 {
		return NotReading, 0 // running, or blocked outside any call
	}
	var args [3]uint64
	for i := range args {
		args[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
	}
	switch d.calls[number(fields[0])] {
	case waitRead:
		return seen.isTerminal(int(int32(args[0]))), int(args[2])
	case waitFirstFD:
		reading = seen.isTerminal(int(int32(args[0])))
	case waitSecondFD:
		reading = seen.isTerminal(int(int32(args[1])))
	case waitSelect:
		reading = inSelect(seen, args[1], int(int32(args[0])))
	case waitPoll:
		reading = inPoll(seen, args[0], int(int32(args[1])))
	case waitEpoll:
		reading = inEpoll(seen, int(int32(args[0])))
	case waitRestarted:
		reading = d.byChannel(seen, tid)
	case waitUnknowable:
		reading = ReadingUnknown
	case waitOther:
		reading = NotReading
	}
	// The set was read after the call was, and is void if the thread has moved on.
	if reading == ReadingTerminal && seen.call(tid) != line {
		reading = NotReading
	}
	return reading, 0
}

func inSelect(seen evidence, set uint64, count int) Reading {
	if set == 0 || count <= 0 {
		return NotReading
	}
	bits, ok := seen.memory(set, (min(count, maxWatched)+7)/8)
	if !ok {
		return ReadingUnknown
	}
	reading := beyondWatched(count)
	for fd := 0; fd < min(count, maxWatched) && reading != ReadingTerminal; fd++ {
		if bits[fd/8]&(1<<(fd%8)) != 0 {
			reading = either(reading, watched(seen, fd))
		}
	}
	return reading
}

func inPoll(seen evidence, address uint64, count int) Reading {
	if count <= 0 {
		return NotReading
	}
	entries, ok := seen.memory(address, min(count, maxWatched)*pollEntry)
	if !ok {
		return ReadingUnknown
	}
	reading := beyondWatched(count)
	for e := range slices.Chunk(entries, pollEntry) {
		fd, events := int32(binary.LittleEndian.Uint32(e)), binary.LittleEndian.Uint16(e[4:])
		if fd >= 0 && events&eventsInput != 0 && reading != ReadingTerminal {
			reading = either(reading, watched(seen, int(fd)))
		}
	}
	return reading
}

func beyondWatched(count int) Reading {
	if count > maxWatched {
		return ReadingUnknown
	}
	return NotReading
}

// watched judges a member of a select or poll set, which may be an epoll set.
func watched(seen evidence, fd int) Reading {
	if reading := seen.isTerminal(fd); reading != NotReading {
		return reading
	}
	return inEpoll(seen, fd)
}

func inEpoll(seen evidence, fd int) Reading {
	watches, ok := seen.epollSet(fd)
	if !ok {
		return ReadingUnknown
	}
	reading := NotReading
	for _, watch := range watches {
		if watch.events&eventsInput == 0 {
			continue
		}
		found := seen.isTerminal(watch.fd)
		// Go and tokio register every open file, edge-triggered and for output
		// too, whether or not anything reads it.
		if found == ReadingTerminal && watch.events&eventsAlways == eventsAlways {
			found = ReadingUnknown
		}
		reading = either(reading, found)
	}
	return reading
}

// byChannel is for threads whose system call is hidden, as it is under Yama.
func (d detective) byChannel(seen evidence, tid int) Reading {
	channel := seen.channel(tid)
	has := func(part string) bool { return strings.Contains(channel, part) }
	switch {
	case slices.ContainsFunc(otherChannels, has):
		return NotReading
	case has("ep_poll"), has("epoll"):
		return inAnyEpoll(seen)
	case has("wait_woken"), has("n_tty_read"):
		// Sockets and blocked writers sleep there too.
		return d.readBlocked()
	case channel == "" && d.readBlocked() == ReadingTerminal:
		return ReadingTerminal
	}
	return ReadingUnknown
}

// inAnyEpoll judges a thread in one of the process's epoll sets, not known which.
func inAnyEpoll(seen evidence) Reading {
	fds, ok := seen.epollFDs()
	if !ok || len(fds) == 0 {
		return ReadingUnknown
	}
	reading := inEpoll(seen, fds[0])
	for _, fd := range fds[1:] {
		if inEpoll(seen, fd) != reading {
			return ReadingUnknown
		}
	}
	return reading
}
