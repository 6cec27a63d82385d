package shells

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// This file keeps a command that is meant for a far shell from running on this machine.

const (
	// toldOption is set on a far shell once a later client has been told that it is not in there.
	toldOption = "@panewire-told"
	// longestStart bounds a job's wait for a shell that is starting.
	longestStart = 10 * time.Second
)

// refusal turns away the commands that were sent before the client could know why.
type refusal struct {
	text string
	at   time.Time // when the first was refused; zero until then
}

func (g *group) refuse(text string) { g.refusal = refusal{text: text} }

// checkLoss refuses a call that was sent before the client could know where it would run.
func (c *Owner) checkLoss(call Call, g *group) error {
	for _, sh := range c.living(g) {
		if err := c.panes.CheckLoss(sh.pane, call.Arrived()); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := &g.refusal; r.text != "" && (r.at.IsZero() || call.Arrived().Before(r.at)) {
		if r.at.IsZero() {
			r.at = time.Now()
		}
		return errors.New(r.text)
	}
	return nil
}

// checkPredecessors has a new client's first command refused if the last client of its directory has left a far
// shell behind. After a restart of the host or the daemon, the same agent may think that it is still there.
func (c *Owner) checkPredecessors(ctx context.Context, g *group) error {
	rows, err := listHome(ctx, g.server, "#{?"+toldOption+",0,#{"+pane.FarOption+"}}", "#{pane_id} #{"+ownerOption+"}")
	for _, row := range rows {
		if row[1] == "" || strings.HasPrefix(row[1], namedOwner) || !c.panes.Reclaim(ctx, g.server, row[0]) {
			continue
		}
		p, err := c.panes.Follow(ctx, g.server, row[0])
		if err == nil {
			_, err = g.server.Link.Query(ctx, controlmode.Cmd("set-option", "-qp", "-t", row[0], toldOption, "1"))
		}
		if err != nil {
			return err
		}
		far := p.State().Far
		c.locked(func() {
			g.refuse(fmt.Sprintf("not run: panewire has restarted, and your commands now run on this machine. "+
				"Before that, the shell of this directory was on %s, in pane %s. Give that pane_id to go on there, "+
				"or send the command again if it is meant for here", cmp.Or(far.Host, far.Loss.Host), row[0]))
		})
	}
	return err
}

// FarHost waits for the quick commands that came before a call, and returns the user@host at which the client's
// commands must then run. It is empty if they need not.
func (c *Owner) FarHost(ctx context.Context, call Call, server *live.Server) (host string, err error) {
	g := c.groupOn(server)
	turn := new(fifo.Ticket[struct{}])
	defer g.order.Leave(turn)
	// Commands that wait for a shell are slow.
	soon, cancel := context.WithTimeout(ctx, 2*quick)
	defer cancel()
	_ = g.order.Await(soon, turn)
	for began := time.Now(); ; {
		var changed chan struct{}
		c.locked(func() { changed = g.changed })
		shells, described := c.candidates(ctx, g)
		if at := slices.IndexFunc(described, func(c candidate) bool { return c.inside && c.busy() }); at >= 0 {
			return cmp.Or(shells[at].pane.State().Far.Host, panestate.UnknownHost), nil
		}
		wait := waitForQuick(described, call.Arrived(), time.Now())
		if wait == 0 || time.Since(began) > longestStart {
			return "", nil
		} else if err := pause(ctx, changed, wait); err != nil {
			return "", err
		}
	}
}
