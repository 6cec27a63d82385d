package shells

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Leftover is what ended commands have left running in an own shell, as with &.
type Leftover struct {
	Server      *live.Server
	PaneID, Dir string
	Processes   []host.Process // oldest first
	// Doubtful means that the shell is busy with a command that nobody is known to have given, which may be a person's.
	Doubtful bool

	shell host.Process
}

// Leftovers searches the own shells on a server, whichever process started them. Running gives the pids of the agent's
// command in a pane as of some time, if there is one.
//
// Agents' commands run without job control, and so in the shell's own group. What a person types gets another group.
func Leftovers(
	ctx context.Context, server *live.Server, running func(paneID string) ([]int, bool), asOf time.Time,
) (found []Leftover, err error) {
	const tick = 50 * time.Millisecond // The system counts an age coarsely.
	rows, err := listHome(ctx, server, "#{?pane_dead,0,#{"+ownerOption+"}}", "#{pane_id} #{pane_pid} #{pane_tty}")
	for _, row := range rows {
		pid, _ := strconv.Atoi(row[1])
		s, unseen := server.Host().Inspect(ctx, pid, row[2])
		all, _ := server.Host().OnTerminal(ctx, pid) // A shell that has just ended has nothing.
		pids, busy := running(row[0])
		all = slices.DeleteFunc(all, func(p host.Process) bool { return p.Group != s.Root.Group })
		detached, _ := server.Host().Detached(ctx, pid)
		opened := openedShells(s)
		all = slices.DeleteFunc(append(all, detached...), func(p host.Process) bool {
			return slices.Contains(opened, p.PID) ||
				busy && (slices.Contains(pids, p.PID) || p.Age <= time.Since(asOf)+tick)
		})
		if unseen != nil || len(all) == 0 {
			continue
		}
		slices.SortFunc(all, func(a, b host.Process) int { return cmp.Compare(b.Age, a.Age) })
		atPrompt := !s.Modes.Canonical && s.Modes.Signals && (s.Reading != host.ReadingTerminal || s.Reader.PID == pid)
		dir, _ := server.Tmux.Expand(ctx, row[0], "#{?pane_start_path,#{pane_start_path},#{pane_current_path}}")
		doubtful := !busy && opened == nil && !atPrompt && s.Leader.PID == pid
		found = append(found, Leftover{server, row[0], dir, all, doubtful, s.Root})
	}
	return found, err
}

// openedShells lists the pids of an ssh or the like that has the terminal, and of its helpers. Shells stay.
func openedShells(s host.State) (pids []int) {
	for _, p := range s.Group { // Parents come first.
		// A subshell has the words of the shell itself.
		opens := shell.IsShellOpener(p.Args) && !slices.Equal(p.Args, s.Root.Args)
		if opens || slices.Contains(pids, p.Parent) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// String names its programs.
func (l Leftover) String() string {
	var names []string
	for _, p := range l.Processes[:min(len(l.Processes), 5)] {
		names = append(names, fmt.Sprintf("%s (pid %d)", p.Name, p.PID))
	}
	if more := len(l.Processes) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}

// Stop ends the processes and their children.
func (l Leftover) Stop(ctx context.Context) error {
	if l.Doubtful { // or the shell would go on with the rest of its line
		if err := l.Server.Host().SignalProcess(ctx, l.shell, syscall.SIGINT); err != nil {
			return err
		}
	}
	return pane.Terminate(ctx, l.Server.Host(), l.Processes)
}
