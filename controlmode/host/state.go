package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// Modes are the settings of a terminal that show what its program expects.
type Modes struct {
	Canonical bool // the kernel edits lines (ICANON)
	Echo      bool // the kernel echoes input (ECHO)
	Signals   bool // Ctrl-C sends SIGINT (ISIG)
	MapCR     bool // a carriage return arrives as a newline (ICRNL)
}

// Process is one process at one moment.
type Process struct {
	PID, Parent, Group int
	// Name is the kernel's short name for the program.
	Name string
	// Args is set in a State's Root, Leader, Group, Reader and Inner, where it can be read.
	Args []string
	// Started is opaque. It differs when the id has been given to another process.
	Started uint64
	Age     time.Duration
	// CPU is the time that it and the children it has reaped have run for. It is known only on Linux.
	CPU time.Duration
	// Running means on a CPU or waiting for one, as opposed to asleep. On
	// macOS it is set only in a State's Leader and Group.
	Running bool
	// ThreadRunning is the same of any of its threads. It is set only in a State's Group, by a local Linux.
	ThreadRunning bool
	// Stopped means by a signal, and not by a debugger.
	Stopped bool
}

// Reading says whether the foreground job waits for its terminal.
type Reading int

const (
	// ReadingUnknown means that the system does not tell.
	ReadingUnknown Reading = iota
	// NotReading means that every thread is running or waits for something else.
	NotReading
	// ReadingTerminal means that a thread is blocked until the terminal has input.
	ReadingTerminal
)

// State is what runs on a pane's terminal.
type State struct {
	// Root is the pane's process.
	Root Process
	// Leader leads the foreground group, or is its oldest living member. It is
	// zero in the moment between a job's end and the shell taking the terminal back.
	Leader Process
	// Group holds the living members of the foreground group, oldest first.
	Group []Process
	// Background holds the other living processes on the terminal, short of Root.
	Background []Process
	Modes      Modes
	// Unread reports input that no program has read yet. In canonical mode the
	// kernel counts only finished lines. Over ssh it can be seen only where bash
	// is installed, and is false elsewhere.
	Unread  bool
	Reading Reading
	// Reader is who waits, when Reading is ReadingTerminal.
	Reader Process
	// ReadSize is the byte count of Reader's read(2), or 0 if unknown or in another call.
	ReadSize int
	// SideThread reports that Reader waits in another thread than its first.
	SideThread bool
	// Activity changes whenever a member of Group runs.
	// It is counted where Reading cannot be told, on macOS, and is 0 elsewhere.
	Activity uint64
	// Inner leads the session on a terminal that the foreground group has made for a child, as script does.
	// It is zero if there is none.
	Inner Process
	// InnerJob reports that Inner has handed its terminal to a job.
	InnerJob bool
}

// Terminal reads a terminal's modes without disturbing it.
func (h *Host) Terminal(ctx context.Context, tty string) (Modes, error) {
	if err := checkPath(tty); err != nil {
		return Modes{}, unknown("no terminal was named")
	}
	return h.terminal(ctx, tty)
}

// Inspect reports what runs on tty, whose session panePID leads. It returns
// ErrUnknown when that process is gone or, seen from here, has another terminal.
func (h *Host) Inspect(ctx context.Context, panePID int, tty string) (State, error) {
	if panePID <= 0 || checkPath(tty) != nil {
		return State{}, unknown("the pane has no process or no terminal")
	}
	return h.inspect(ctx, panePID, tty)
}

// InspectAndSync is Inspect with a call of sync, which is to bring in the pane's output. Here the processes come first,
// so that what they printed before they slept is seen. Over ssh that would double the time: see [Sampling.Lag].
func (h *Host) InspectAndSync(ctx context.Context, panePID int, tty string, sync func()) (state State, err error) {
	h.both(func() { state, err = h.Inspect(ctx, panePID, tty) }, sync)
	return state, err
}

func (l *local) TerminalAtOnce(ctx context.Context, tty string) (Modes, error) {
	return l.terminal(ctx, tty)
}

func (*remote) TerminalAtOnce(context.Context, string) (Modes, error) { return Modes{}, ErrCostly }

func (l *local) InspectAtOnce(ctx context.Context, panePID int, tty string) (State, error) {
	return l.inspect(ctx, panePID, tty)
}

func (*remote) InspectAtOnce(context.Context, int, string) (State, error) { return State{}, ErrCostly }

// OnTerminal lists the other living processes that have the same terminal as one, whoever their parents are.
func (h *Host) OnTerminal(ctx context.Context, pid int) (others []Process, err error) {
	table, err := h.processes(ctx)
	root, alive := findLiving(table, pid)
	if err != nil || !alive {
		return nil, cmp.Or(err, unknown("process %d is gone", pid))
	}
	for _, e := range table {
		if e.terminal == root.terminal && e.PID != pid && !e.dead {
			others = append(others, e.Process)
		}
	}
	return others, nil
}

// Detached lists a shell's children that have left its terminal, as with setsid, and that it started with & while it
// had no job control. Only then does a shell have a child ignore SIGQUIT.
func (h *Host) Detached(ctx context.Context, shell int) (children []Process, err error) {
	table, err := h.processes(ctx)
	for _, e := range table {
		if e.Parent == shell && e.session == e.PID && e.ignoresQuit && !e.dead {
			children = append(children, e.Process)
		}
	}
	return children, err
}

func (*remote) WaitExit(context.Context, int) error {
	return unknown("an exit cannot be awaited over ssh")
}

func (*local) WaitExit(ctx context.Context, pid int) error {
	if pid <= 0 {
		return unknown("%d is not a process id", pid)
	}
	return waitExit(ctx, pid)
}

func (*remote) Exited(int) bool { return false }

func (*local) Exited(pid int) bool {
	e, err := readEntry(pid)
	return err != nil || e.dead
}

// lineage lists a process and its ancestors.
func lineage(pid int) (pids []int) {
	for pid > 0 && !slices.Contains(pids, pid) {
		pids = append(pids, pid)
		parent, err := readEntry(pid)
		if err != nil {
			break
		}
		pid = parent.Parent
	}
	return pids
}

func unknown(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnknown, fmt.Sprintf(format, args...))
}

func notOnTerminal(pid int, tty string) error {
	return unknown("process %d is gone or is not on %s; tmux may run in another container", pid, tty)
}

// entry is a row of the process table.
type entry struct {
	Process
	session    int // 0 where the system does not tell
	foreground int // the foreground group of its terminal
	terminal   uint64
	threads    int
	dead       bool
	stopped    bool

	ignoresQuit bool // false where the system does not tell
}

// hasTerminal reports a controlling terminal: without one there is no foreground group.
func (e entry) hasTerminal() bool { return e.foreground > 0 }

// foregroundOf picks the living members of root's foreground group, oldest first.
func foregroundOf(root entry, table []entry) []entry {
	var group []entry
	for _, e := range table {
		if e.Group == root.foreground && e.Group > 0 && !e.dead {
			group = append(group, e)
		}
	}
	slices.SortFunc(group, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.PID, b.PID))
	})
	return slices.CompactFunc(group, func(a, b entry) bool { return a.PID == b.PID })
}

// newState looks for Inner in table.
func newState(root entry, group, table []entry) State {
	state := State{Root: root.Process}
	for _, e := range table {
		isParent := func(m entry) bool { return m.PID == e.Parent }
		if e.hasTerminal() && e.terminal != root.terminal && !e.dead && slices.ContainsFunc(group, isParent) {
			state.Inner, state.InnerJob = e.Process, e.foreground != e.Group
			break
		}
	}
	for _, e := range table {
		if e.terminal == root.terminal && e.Group != root.foreground && e.PID != root.PID && !e.dead {
			state.Background = append(state.Background, e.Process)
		}
	}
	for i, member := range group {
		state.Group = append(state.Group, member.Process)
		if i == 0 || member.PID == member.Group {
			state.Leader = member.Process
		}
	}
	return state
}
