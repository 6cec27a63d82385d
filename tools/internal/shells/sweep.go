package shells

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
)

const (
	// mostIdle is how many shells are kept whose clients have left.
	mostIdle   = 8
	sweepLimit = 5 * time.Second

	namedOwner, noOwner = "named-", "none"
	// typedOption is set by a shell's hooks when a command was typed there.
	typedOption = "@panewire-typed"
	// idleOption holds the time at which a shell was found idle, and then its signature.
	idleOption = "@panewire-idle"
	// signature changes when anything is typed or printed.
	signature = "#{pane_pid}.#{history_size}.#{cursor_y}.#{cursor_x}"
)

// keepIdle is for how many seconds they are kept, short of the minute over which their ends are spread.
// The linker sets it for a test.
var keepIdle = "3540"

// Leave ends the client. Its shells are closed in time, unless they run something or a person has typed in them.
func (c *Owner) Leave() {
	s := c.service
	s.mu.Lock()
	if s.present[c.owner]--; s.present[c.owner] == 0 {
		delete(s.present, c.owner)
	}
	s.mu.Unlock()
	var groups []*group
	c.locked(func() { groups = slices.Collect(maps.Values(c.groups)) })
	for _, g := range groups {
		if shells := c.living(g); len(shells) > 0 && !s.isPresent(c.owner) {
			s.workers.Go(func() {
				c.release(g.server, shells)
				c.sweep(g.server)
			})
		}
	}
}

// release tells every process that the shells have no client, and that what was typed in them was the agent's doing.
func (c *Owner) release(server *live.Server, shells []*ownShell) {
	ctx, cancel := context.WithTimeout(context.Background(), sweepLimit)
	defer cancel()
	var cmds []controlmode.Command
	for _, sh := range shells {
		if sh.pane.Outdated() || sh.pane.Status().Dead {
			continue
		}
		if !c.named {
			cmds = append(cmds, controlmode.Cmd("set-option", "-qp", "-t", sh.pane.ID(), ownerOption, noOwner))
		}
		if sh.pane.State().Hosted.Touched {
			sh.pane.IsIdle(ctx) // The hooks set their option only at the prompt after what was typed.
		}
		if !sh.adopted && sh.pane.OnlyAgentsTyped() {
			cmds = append(cmds, controlmode.Cmd("set-option", "-qpu", "-t", sh.pane.ID(), typedOption))
		}
	}
	if cmds != nil {
		_, _ = server.Link.Query(ctx, cmds...) // They are safe to repeat. If they fail, the shells only stay longer.
	}
}

// isPresent reports whether a shell's owner may still use it. In doubt it may.
func (s *Service) isPresent(owner string) bool {
	parts := strings.Split(owner, "-")
	if owner == noOwner || strings.HasPrefix(owner, namedOwner) ||
		parts[0] == thisProcessTable() && parts[1] == strconv.Itoa(os.Getpid()) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.present[owner] > 0
	}
	pid, err := strconv.Atoi(parts[min(1, len(parts)-1)])
	return parts[0] != thisProcessTable() || err != nil || !pane.HasEnded(pid)
}

type idleShell struct{ paneID, stamp string }

// sweep has tmux close each idle shell in time, and closes the oldest at once if there are too many. It is best effort.
func (c *Owner) sweep(server *live.Server) {
	queued, leave := context.WithTimeout(context.Background(), sweepLimit)
	defer leave()
	turn := &fifo.Ticket[*live.Server]{Key: server}
	defer c.service.sweeps.Leave(turn)
	if c.service.sweeps.Await(queued, turn) != nil {
		return
	}
	// Its time starts only now, or in a long queue none would get as far as closing.
	ctx, cancel := context.WithTimeout(context.Background(), sweepLimit)
	defer cancel()
	const spared = "#{||:#{" + typedOption + "},#{@panewire-paused}}"
	format := "#{pane_id} #{" + ownerOption + "} #{" + idleOption + "} " + signature
	rows, _ := listHome(ctx, server, "#{?"+spared+",0,#{"+ownerOption+"}}", format)
	var idle []idleShell
	for _, row := range rows {
		one := idleShell{row[0], row[2]}
		if c.service.isPresent(row[1]) {
			continue
		}
		if !strings.HasSuffix(one.stamp, "-"+row[3]) {
			one.stamp = fmt.Sprintf("%020d-%s", time.Now().UnixMicro(), row[3])
			if p, err := c.panes.Follow(ctx, server, one.paneID); err != nil ||
				!p.IsIdle(ctx) || c.closeLater(ctx, server, one) != nil {
				continue
			}
		}
		idle = append(idle, one)
	}
	slices.SortFunc(idle, func(a, b idleShell) int { return cmp.Compare(a.stamp, b.stamp) })
	for _, oldest := range idle[:max(0, len(idle)-mostIdle)] {
		if still, err := server.Tmux.Expand(ctx, oldest.paneID, oldest.untouched()); err == nil && still == "1" {
			_ = server.Tmux.KillPane(ctx, oldest.paneID)
		}
	}
}

// untouched is a format that is true for as long as nothing has happened in the pane,
// and nobody has taken it over or moved it.
func (s idleShell) untouched() string {
	since, _, _ := strings.Cut(s.stamp, "-")
	const spared = "#{||:#{" + typedOption + "},#{||:#{@panewire-paused},#{!=:#{@panewire},1}}}"
	return "#{?" + spared + ",0,#{==:#{" + idleOption + "}," + since + "-" + signature + "}}"
}

// closeLater leaves the closing to tmux, since no panewire may run by then.
func (c *Owner) closeLater(ctx context.Context, server *live.Server, s idleShell) error {
	words := []string{
		c.service.tmuxOn(server.Host()), "-S", server.SocketPath(), "if-shel",
		"-F", "-t", s.paneID, s.untouched(), "kill-pan -t " + s.paneID,
	}
	for i, word := range words {
		words[i] = controlmode.ShellWord(word)
	}
	// Windows that end together can crash tmux.
	seconds, _ := strconv.ParseFloat(keepIdle, 64)
	number, _ := strconv.Atoi(s.paneID[1:])
	delay := strconv.FormatFloat(seconds+float64(number%200)*0.25, 'f', 2, 64)
	_, err := server.Link.Query(ctx,
		controlmode.Cmd("set-option", "-p", "-t", s.paneID, idleOption, s.stamp),
		controlmode.Cmd("run-shell", "-b", "-d", delay,
			controlmode.EscapeFormat(strings.Join(words, " ")+" >/dev/null 2>&1 || :")))
	return err
}
