package pane

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
)

// A client's own shell is known by two user options on its pane, so that any later process finds it:
// a hash of the directory that it was made for, and who has it, as MACHINE-PID-PROCESSTAG-CLIENT.
const dirOption, ownerOption = "@panewire-dir", "@panewire-owner"

// ErrNoShell means that the client has no shell of its own, and that none was to be made.
var ErrNoShell = errors.New("no target was given, and you have no shell of your own yet; give pane_id, or make one with run_command")

// OwnShell says how a client gets a shell of its own.
type OwnShell struct {
	MayAdopt bool // take over one that a client of that directory has left
	// Open makes one in a session or, given a name instead, as a new session. If it is nil, none is made.
	Open func(ctx context.Context, sessionID, newSessionName string) (live.Session, error)
}

type ownedPane struct {
	live.Target
	dir, owner string
}

// OwnShell finds, adopts or makes the client's own shell. It reports whether an earlier client had it.
func (c *Client) OwnShell(ctx context.Context, server *live.Server, how OwnShell) (_ live.Target, adopted bool, err error) {
	me, dir := c.ownerName(server), digest(c.maker.dir)
	c.shellOwners.Store(me, c.maker)
	isMine := func(p ownedPane) bool { return p.owner == me }
	panes, err := listOwned(ctx, server)
	if at := slices.IndexFunc(panes, isMine); at >= 0 {
		return panes[at].Target, false, nil
	} else if err != nil {
		return live.Target{}, false, err
	}

	turn := &fifo.Ticket[*live.Server]{Key: server}
	defer c.shellTurns.Leave(turn)
	if err := c.shellTurns.Await(ctx, turn); err != nil {
		return live.Target{}, false, err
	}
	for name, m := range c.shellOwners.Range {
		if m.(*maker).left.Load() {
			c.shellOwners.CompareAndDelete(name, m)
		}
	}
	ctx = context.WithoutCancel(ctx) // A pane that is left unmarked would never be used.
	if panes, err = listOwned(ctx, server); err != nil {
		return live.Target{}, false, err
	}
	if at := slices.IndexFunc(panes, isMine); at >= 0 {
		return panes[at].Target, false, nil
	}
	for _, p := range panes {
		if !how.MayAdopt || p.dir != dir || c.isPresent(p.owner, me) {
			continue
		}
		if adopted, err = claim(ctx, server, p, me); adopted {
			c.Own(server, p.PaneID)
			_, err = server.Home(ctx, func(string) (live.Session, error) { return live.Session{}, ErrNoShell })
		}
		if adopted || err != nil {
			return p.Target, adopted, err
		}
	}
	if how.Open == nil {
		return live.Target{}, false, ErrNoShell
	}
	made, err := openShell(ctx, server, how, me, dir)
	return made, false, err
}

func openShell(ctx context.Context, server *live.Server, how OwnShell, owner, dir string) (live.Target, error) {
	var made live.Session
	create := func(name string) (_ live.Session, err error) {
		made, err = how.Open(ctx, "", name)
		return made, err
	}
	home, err := server.Home(ctx, create)
	if _, refused := errors.AsType[*controlmode.CommandError](err); refused && made.ID == "" {
		home, err = server.Home(ctx, create) // Another process may have made it meanwhile.
	}
	if err == nil && made.ID == "" {
		made, err = how.Open(ctx, home, "")
	}
	if err == nil {
		_, err = server.Change(ctx,
			controlmode.Cmd("set-option", "-p", "-t", made.ActivePane, ownerOption, owner),
			controlmode.Cmd("set-option", "-p", "-t", made.ActivePane, dirOption, dir))
	}
	return live.Target{SessionID: home, WindowID: made.ActiveWindow, PaneID: made.ActivePane}, err
}

// listOwned lists the living own shells of all clients. One that a person has moved out of the agents' session is theirs.
func listOwned(ctx context.Context, server *live.Server) (panes []ownedPane, err error) {
	reply, err := server.Query(ctx, controlmode.Cmd("list-panes", "-a", "-f", "#{?pane_dead,0,#{@panewire}}",
		"-F", "#{session_id} #{window_id} #{pane_id} #{"+dirOption+"} #{"+ownerOption+"}"))
	// With no session, tmux refuses. Asking again would not tell why, since another client may have made one by then.
	if _, refused := errors.AsType[*controlmode.CommandError](err); refused || errors.Is(err, live.ErrNoServer) {
		return nil, nil
	}
	for _, line := range reply.Lines() {
		if f := strings.Fields(line); len(f) == 5 {
			panes = append(panes, ownedPane{live.Target{SessionID: f[0], WindowID: f[1], PaneID: f[2]}, f[3], f[4]})
		}
	}
	return panes, err
}

// claim sets the owner only if it is still the one that was seen, so that of two processes one wins.
func claim(ctx context.Context, server *live.Server, p ownedPane, me string) (won bool, err error) {
	const owner = "#{" + ownerOption + "}"
	reply, err := server.Change(ctx,
		controlmode.Cmd("set-option", "-pF", "-t", p.PaneID, ownerOption, "#{?#{==:"+owner+","+controlmode.EscapeFormat(p.owner)+"},"+me+","+owner+"}"),
		controlmode.Cmd("show-options", "-pv", "-t", p.PaneID, ownerOption))
	return slices.Contains(reply.Lines(), me), err
}

func (c *Client) ownerName(server *live.Server) string {
	machine := "local"
	if server.Host().Remote() {
		name, _ := os.Hostname() // Machines without a name count as one.
		machine = digest(name)
	}
	return fmt.Sprintf("%s-%d-%s-%d", machine, os.Getpid(), commands.ProcessTag(), c.ID)
}

// isPresent reports whether a shell's owner may still use it. In doubt it may, which costs only another shell.
func (ps *Panes) isPresent(owner, me string) bool {
	theirs, ours := strings.Split(owner, "-"), strings.Split(me, "-")
	if len(theirs) != len(ours) || theirs[0] != ours[0] {
		return true
	}
	if theirs[1] == ours[1] {
		// The end of a client's process is known before its leaving is.
		m, present := ps.shellOwners.Load(owner)
		return present && !hasEnded(m.(*maker).pid)
	}
	pid, err := strconv.Atoi(theirs[1])
	return err != nil || !hasEnded(pid)
}

func hasEnded(pid int) bool { return (&host.Caller{PID: pid}).Ended() }

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
