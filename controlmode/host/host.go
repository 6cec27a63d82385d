// Package host is the one seam to the machine that tmux runs on: this one, or
// another through the system's ssh. It starts programs, checks paths, reads
// process and terminal state, and sends signals. What a machine cannot tell is
// reported as unknown, never guessed.
package host

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/internal/workers"
)

var (
	// ErrNotFound means that the machine has no such program.
	ErrNotFound = errors.New("program not found")
	// ErrLink means that ssh could not reach the machine, trust it or log in,
	// or lost it. A program that was already started may have run.
	ErrLink = errors.New("ssh failed")
	// ErrUnknown means that the answer cannot be known from here.
	ErrUnknown = errors.New("process state cannot be known")
	// ErrCostly is the ErrUnknown of a question that was to be answered at once.
	ErrCostly = unknown("asking would cost a round trip")

	errClosed = errors.New("the host is closed")
)

// Host is one machine. Its methods are safe for concurrent use.
type Host struct {
	machine
	name string

	// Noun names the machine in a sentence about tmux.
	Noun string
	// ErrSilent says what it may mean that tmux does not answer there.
	ErrSilent error
	// ConnectTime is the least that a call must be given to reach tmux.
	ConnectTime time.Duration
	Sampling    Sampling
}

// Sampling is what the cost of [Host.InspectAndSync] asks of those who repeat it. The zero value asks nothing.
type Sampling struct {
	Silence  time.Duration // the least that passes after output before a sample
	Interval time.Duration // the least that passes between samples of a silent program
	// Lag is set where a sample can overtake what its processes have printed. Only another one then confirms it,
	// and is put off this long, so that a wait which needs none can end first.
	Lag time.Duration
}

// machine is what differs between this machine and one behind ssh. The unexported methods get checked arguments.
type machine interface {
	// Where is " on " and the name, for messages, or "" for this machine.
	Where() string
	// Qualify puts the name and a colon before a path, as scp does, unless the machine is this one.
	Qualify(path string) string
	// Close ends the ssh connections and every process that Run or Command started,
	// except one whose owner has cleared its Cancel, as controlmode.Start does.
	Close() error
	// AtTerminal returns the words with which a person runs argv on the machine, from a terminal of this one.
	// join makes a shell line of words.
	AtTerminal(argv []string, join func([]string) string) []string
	// AsLogin returns a caller that is like c with only what any login has, and finds program on its PATH.
	// It is nil over ssh, where every program starts so.
	AsLogin(c *Caller, program string) *Caller
	// NetworkTime is how much of the time that an answer took is put down to the network: none on this machine.
	NetworkTime(answered time.Duration) time.Duration
	// StartTime is what ssh may add to running one program, given the time of a round trip.
	StartTime(roundTrip time.Duration) time.Duration
	// IsLinux reports that the machine is known to run Linux.
	IsLinux(ctx context.Context) bool

	// Lock excludes other callers, in any process on this machine, until unlock is
	// called. It locks the socket's directory, so it leaves no file, and sockets
	// that share a directory share the lock. It is best effort: it returns without
	// the lock after 5 s, when ctx ends, when the directory is missing, and over ssh.
	Lock(ctx context.Context, socketPath string) (unlock func())
	// TryLockTerminal excludes other callers, in any process on this machine, until unlock is called. Epoch tells
	// the terminals of different machines apart. It is best effort: it fails only while another has the lock, and
	// succeeds if nothing can be locked.
	TryLockTerminal(epoch, tty string) (unlock func(), ok bool)
	// Absent reports whether it is known at no cost that nothing is at path. It is
	// always false over ssh.
	Absent(path string) bool
	// SocketDir is where tmux keeps named sockets, with symlinks resolved. It need
	// not exist yet.
	SocketDir(ctx context.Context) (string, error)
	// WritePrivate writes a file that only the user can read,
	// in a directory of theirs that is made again if a cleaner has removed it.
	WritePrivate(ctx context.Context, name string, data []byte) error
	// ReadPrivate reads a file that the user owns. Any other is fs.ErrNotExist.
	ReadPrivate(ctx context.Context, name string) (string, error)
	// Remove removes a file, if it is there and can be.
	Remove(ctx context.Context, name string)

	// TerminalAtOnce is [Host.Terminal] where that costs no round trip, and otherwise returns [ErrCostly].
	TerminalAtOnce(ctx context.Context, tty string) (Modes, error)
	// InspectAtOnce is the same for [Host.Inspect].
	InspectAtOnce(ctx context.Context, panePID int, tty string) (State, error)
	// WaitExit returns nil once the process has ended, reaped or not. It returns
	// ErrUnknown over ssh, and where the kernel cannot announce an exit.
	WaitExit(ctx context.Context, pid int) error
	// Exited reports that no such process runs here. It is false over ssh.
	Exited(pid int) bool

	command(env, argv []string) *exec.Cmd
	explain(err error) error
	run(ctx context.Context, stdin []byte, argv []string) (Output, error)
	resolve(ctx context.Context, path string) (string, error)
	sockets(ctx context.Context, dir string) ([]string, error)
	checkDir(ctx context.Context, path string) (string, error)
	checkProgram(ctx context.Context, name, dir, pathVar string) error
	checkWritable(ctx context.Context, path string) (string, error)
	terminal(ctx context.Context, tty string) (Modes, error)
	inspect(ctx context.Context, panePID int, tty string) (State, error)
	// both does two things in order, or at the same time where each costs a round trip.
	both(first, second func())
	processes(ctx context.Context) ([]entry, error)
	// signal skips each target whose id now belongs to another process.
	signal(ctx context.Context, targets []entry, sig syscall.Signal) error
}

// Local returns this machine.
func Local() *Host {
	return &Host{
		machine: &local{children: workers.NewGroup()},
		Noun:    "this machine", ErrSilent: errors.New("tmux is not answering"), ConnectTime: 2 * time.Second,
	}
}

// Own passes on what is the caller's, such as a path or its variables, to the caller's own machine.
// Any other gets the zero value.
func Own[T any](h *Host, callers T) (own T) {
	if h.name != "" {
		return own
	}
	return callers
}

// Name is the ssh destination, or "" for this machine.
func (h *Host) Name() string { return h.name }

// Command prepares a long-lived program, with env (NAME=value) added to its
// environment. The caller starts it and waits for it. Over ssh its output begins
// with whatever the login shell prints, then a newline.
func (h *Host) Command(env []string, argv ...string) *exec.Cmd {
	if err := checkArgv(argv, env); err != nil {
		return &exec.Cmd{Path: "invalid", Err: err}
	}
	return h.command(env, argv)
}

// Explain turns the failure of a Command, whose text holds its standard error,
// into ErrLink or ErrNotFound when that is the cause. Other errors pass through.
func (h *Host) Explain(err error) error {
	if err == nil || errors.Is(err, ErrLink) || errors.Is(err, ErrNotFound) {
		return err
	}
	return h.explain(err)
}

// Output is what a finished program left.
type Output struct {
	Stdout, Stderr string
	// Status is the exit status, or 128 plus the signal that ended the program.
	Status int
}

// Run runs a program to its end. A non-zero status is not an error; more than
// 32 MiB of output is. When ctx ends the program gets SIGTERM, then SIGKILL.
func (h *Host) Run(ctx context.Context, stdin []byte, argv ...string) (Output, error) {
	if err := checkArgv(argv, nil); err != nil {
		return Output{}, err
	}
	return h.run(ctx, stdin, argv)
}
