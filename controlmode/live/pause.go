package live

import "github.com/panewire/panewire/controlmode"

// pauseEarly has a link to tmux 3.2a pause each pane that nobody follows before it prints, not after.
// That tmux crashes when a pane dies under remain-on-exit while any of its output is queued for a
// control client, and the echo of a Ctrl-C is enough.
func (l *link) pauseEarly(version controlmode.Version) {
	l.fragile.Store(!version.AtLeast("3.3"))
	l.pauseNewPanes()
}

func (l *link) pauseNewPanes() {
	if !l.fragile.Load() {
		return
	}
	l.conn.Send(controlmode.Request{
		Commands: []controlmode.Command{controlmode.Cmd("list-panes", "-s", "-t", l.sessionID(), "-F", "#{pane_id}")},
		OnReply: func(reply controlmode.Reply, _ error) {
			for _, pane := range reply.Lines() {
				if isID(pane, '%') {
					l.pause(pane)
				}
			}
		},
	})
}
