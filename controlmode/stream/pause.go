package stream

import (
	"github.com/panewire/panewire/controlmode"
)

// flow pauses or continues a pane for this client. "off" would crash tmux or block the program.
func flow(pane, state string) controlmode.Command {
	return controlmode.Cmd("refresh-client", "-A", pane+":"+state)
}

// pause stops output that nobody here follows.
func (c *connection) pause(pane string) {
	if !c.Ready() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pausing[pane] || c.owned[pane] != nil {
		return
	}
	c.pausing[pane] = true
	c.Send(controlmode.Request{
		Commands: []controlmode.Command{flow(pane, "pause")},
		OnReply: func(controlmode.Reply, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.pausing, pane)
		},
	})
}

// pauseAll has tmux drop the output that it has queued for a connection that is about to close. It crashes
// if a pane prints in the pass of its loop in which it sees the end of input of a client with such output.
// It runs this in an earlier pass than that, so there is no need to wait.
func (c *connection) pauseAll() {
	var pauses []controlmode.Command
	for _, stream := range c.streams() {
		pauses = append(pauses, flow(stream.id, "pause"))
	}
	if len(pauses) > 0 {
		c.Send(controlmode.Request{Commands: pauses})
	}
}
