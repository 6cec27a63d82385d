package stream

import (
	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// pauseEarly has a connection to tmux 3.2a pause each pane that nobody follows before it prints, not after.
// That tmux crashes when a pane dies under remain-on-exit while any of its output is queued for a
// control client, and the echo of a Ctrl-C is enough.
func (c *connection) pauseEarly(version controlmode.Version) {
	c.deathCrashes.Store(!version.AtLeast("3.3"))
	c.pauseNewPanes()
}

func (f facts) mayDieInPlace() bool { return f.remains && !f.dead }

// checkFollowable refuses a pane whose death could crash tmux. Nothing warns of a death
// in time, and even a shell's "exit" does it about once in ten.
func (s *Set) checkFollowable(pane facts) error {
	if !pane.mayDieInPlace() || s.link.Version().AtLeast("3.3") {
		return nil
	}
	return fault.Invalid("pane %s cannot be followed or typed into: it has remain-on-exit on, and tmux %s crashes "+
		"when such a pane dies while followed. Turn that off for it (set_option with scope pane), "+
		"read it with capture_pane, or use tmux 3.3 or later", pane.id, s.link.Version())
}

// continuesAfterRespawn reports whether c goes straight on streaming a pane that it respawns.
func (c *connection) continuesAfterRespawn(paneID string) bool {
	stream := c.owner(paneID)
	if stream == nil {
		return false
	}
	stream.mu.Lock()
	defer stream.mu.Unlock()
	return !c.deathCrashes.Load() || !stream.process.remains
}

func (c *connection) pauseNewPanes() {
	if !c.deathCrashes.Load() {
		return
	}
	c.Send(controlmode.Request{
		Commands: []controlmode.Command{controlmode.Cmd("list-panes", "-s", "-t", c.SessionID(), "-F", "#{pane_id}")},
		OnReply: func(reply controlmode.Reply, _ error) {
			for _, pane := range reply.Lines() {
				if parse.IsID(pane, '%') {
					c.pause(pane)
				}
			}
		},
	})
}
