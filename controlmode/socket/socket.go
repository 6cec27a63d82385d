// Package socket finds the tmux server on a socket, here or behind ssh, and speaks to it through short-lived
// tmux processes. It keeps no connection.
package socket

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
)

// Agents is the name of the socket whose server holds the agents' own shells and jobs.
const Agents = "agents"

// Socket is where a tmux server listens, or may.
type Socket struct {
	Machine *Machine
	Name    string // as for tmux -L, or the last part of the path
	Path    string // resolved
	Agents  bool   // it is [Agents], however it was reached
	named   bool   // reached with -L, which also makes tmux create the directory
}

// String is the path, and the host if that is another.
func (s Socket) String() string { return s.Path + s.Machine.Where() }

// Argv is the command line of a tmux client of this socket.
func (s Socket) Argv(args ...string) []string { return s.argv(s.Machine.withheld(), args...) }

// ArgvFor is Argv for a client that gets a caller's environment.
func (s Socket) ArgvFor(c *Caller, args ...string) []string { return s.argv(c.withheld(), args...) }

func (s Socket) argv(withheld []string, args ...string) []string {
	flags := []string{s.Machine.bin, "-u", "-S", s.Path}
	if s.named {
		flags[2], flags[3] = "-L", s.Name
	}
	return slices.Concat(withholding(withheld), flags, args)
}

// RunPlain runs one command in a tmux client of its own. Its name lacks the last letter, which keeps aliases off it.
func (s Socket) RunPlain(ctx context.Context, stdin []byte, command ...string) (string, error) {
	out, err := s.Machine.RunBriefly(ctx, stdin, append(s.Argv("-N"), command...)...)
	if err == nil && out.Status != 0 {
		err = &controlmode.CommandError{Message: "tmux failed: " + strings.TrimSpace(out.Stderr)}
	}
	return out.Stdout, err
}

// Script runs commands through a process of their own, where no connection is
// possible. They go through standard input, so the one encoder serves here too.
func (m *Machine) Script(ctx context.Context, argv []string, cmds ...controlmode.Command) (controlmode.Reply, error) {
	line, err := controlmode.Line(cmds...)
	if err != nil {
		return controlmode.Reply{}, fault.Mark(err, fault.ErrInvalid)
	}
	out, err := m.RunBriefly(ctx, []byte(line+"\n"), append(argv, "source", "-")...)
	if err != nil {
		return controlmode.Reply{}, err
	}
	// tmux exits with 0 when it cannot create the socket.
	if complaint := strings.TrimSpace(out.Stderr); out.Status != 0 || (complaint != "" && out.Stdout == "") {
		return controlmode.Reply{}, &controlmode.CommandError{Message: complaint}
	}
	var block controlmode.Block
	if out.Stdout != "" {
		block.Lines = strings.Split(strings.TrimSuffix(out.Stdout, "\n"), "\n")
	}
	return controlmode.Reply{Blocks: []controlmode.Block{block}}, nil
}
