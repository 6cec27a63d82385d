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
)

var (
	// ErrNotFound means that the machine has no such program.
	ErrNotFound = errors.New("program not found")
	// ErrLink means that ssh could not reach the machine, trust it or log in,
	// or lost it. A program that was already started may have run.
	ErrLink = errors.New("ssh failed")
	// ErrUnknown means that the answer cannot be known from here.
	ErrUnknown = errors.New("process state cannot be known")

	errClosed = errors.New("the host is closed")
)

// Host is one machine. Its methods are safe for concurrent use.
type Host struct {
	name    string
	machine machine
}

// machine is what differs between this machine and one behind ssh.
type machine interface {
	where() string
	close() error
	command(env, argv []string) *exec.Cmd
	explain(err error) error
	run(ctx context.Context, stdin []byte, argv []string) (Output, error)

	atTerminal(argv []string, join func([]string) string) []string
	networkTime(answered time.Duration) time.Duration
	startTime(roundTrip time.Duration) time.Duration
	isLinux(ctx context.Context) bool

	lock(ctx context.Context, socketPath string) (unlock func())
	tryLockTerminal(epoch, tty string) (unlock func(), ok bool)

	absent(path string) bool
	socketDir(ctx context.Context) (string, error)
	resolve(ctx context.Context, path string) (string, error)
	sockets(ctx context.Context, dir string) ([]string, error)
	checkDir(ctx context.Context, path string) (string, error)
	checkProgram(ctx context.Context, name, dir, pathVar string) error
	checkWritable(ctx context.Context, path string) (string, error)

	writePrivate(ctx context.Context, name string, data []byte) error
	readPrivate(ctx context.Context, name string) (string, error)
	remove(ctx context.Context, name string)

	terminal(ctx context.Context, tty string) (Modes, error)
	inspect(ctx context.Context, panePID int, tty string) (State, error)
	processes(ctx context.Context) ([]entry, error)
	waitExit(ctx context.Context, pid int) error
	exited(pid int) bool
	// signal skips each target whose id now belongs to another process.
	signal(ctx context.Context, targets []entry, sig syscall.Signal) error
}

// Local returns this machine.
func Local() *Host {
	life, end := context.WithCancel(context.Background())
	return &Host{machine: &local{life: life, end: end}}
}

// Own passes on what is the caller's, such as a path or its variables, to the caller's own machine.
// Any other gets the zero value.
func Own[T any](h *Host, callers T) (own T) {
	if h.Remote() {
		return own
	}
	return callers
}

// Name is the ssh destination, or "" for this machine.
func (h *Host) Name() string { return h.name }

// Where is " on " and the name, for messages, or "" for this machine.
func (h *Host) Where() string { return h.machine.where() }

// Remote reports whether the machine is reached through ssh. Then it has none of the caller's environment and
// processes, and each question costs a round trip. Where a method gives the right answer on either kind, use that.
func (h *Host) Remote() bool { return h.name != "" }

// Close ends the ssh connections and every process that Run or Command started,
// except one whose owner has cleared its Cancel, as controlmode.Start does.
func (h *Host) Close() error { return h.machine.close() }

// Command prepares a long-lived program, with env (NAME=value) added to its
// environment. The caller starts it and waits for it. Over ssh its output begins
// with whatever the login shell prints, then a newline.
func (h *Host) Command(env []string, argv ...string) *exec.Cmd {
	if err := checkArgv(argv, env); err != nil {
		return &exec.Cmd{Path: "invalid", Err: err}
	}
	return h.machine.command(env, argv)
}

// Explain turns the failure of a Command, whose text holds its standard error,
// into ErrLink or ErrNotFound when that is the cause. Other errors pass through.
func (h *Host) Explain(err error) error {
	if err == nil || errors.Is(err, ErrLink) || errors.Is(err, ErrNotFound) {
		return err
	}
	return h.machine.explain(err)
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
	return h.machine.run(ctx, stdin, argv)
}

// AtTerminal returns the words with which a person runs argv on the machine, from a terminal of this one.
// join makes a shell line of words.
func (h *Host) AtTerminal(argv []string, join func([]string) string) []string {
	return h.machine.atTerminal(argv, join)
}

// NetworkTime is how much of the time that an answer took is put down to the network: none on this machine.
func (h *Host) NetworkTime(answered time.Duration) time.Duration {
	return h.machine.networkTime(answered)
}

// StartTime is what ssh may add to running one program, given the time of a round trip.
func (h *Host) StartTime(roundTrip time.Duration) time.Duration {
	return h.machine.startTime(roundTrip)
}

// IsLinux reports that the machine is known to run Linux.
func (h *Host) IsLinux(ctx context.Context) bool { return h.machine.isLinux(ctx) }
