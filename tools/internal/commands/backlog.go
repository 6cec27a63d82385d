package commands

import "time"

// MarkRead records that a client has been told how the command ended. Before its end it does nothing.
func (c *Command) MarkRead() {
	if c.End() != nil {
		c.keptUntil.Store(nil)
	}
}

// Unread reports that the command has ended, that nobody has been told how, and that its result is still to be kept.
func (c *Command) Unread() bool {
	until := c.keptUntil.Load()
	// Without the monotonic clock, which stands still while a laptop sleeps.
	return until != nil && time.Now().Round(0).Before(*until)
}

// Backlog counts the commands that somebody may yet ask about.
func (s *Store) Backlog() (running, unread int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.commands {
		if c.End() == nil && c.Client != 0 { // A person's command keeps nobody.
			running++
		} else if c.Unread() {
			unread++
		}
	}
	return running, unread
}
