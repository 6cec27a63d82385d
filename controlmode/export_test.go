package controlmode

import "time"

// SetTimeout lets a test keep a short timeout to the time in which tmux is frozen. No Wait may be under way.
func (c *Conn) SetTimeout(timeout time.Duration) { c.opts.Timeout = timeout }
