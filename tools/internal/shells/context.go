package shells

import "github.com/panewire/panewire/tools/internal/shell"

// clientContext is a client's directory, and what its commands have changed of the variables that a new shell gets.
// Commands are numbered as they start, and of two that overlap the later one wins, whichever ends first.
type clientContext struct {
	start     string // where the client started, on this machine
	dir       string // empty until the first shell is made
	dirBy     int
	variables map[string]variable
	latest    int
}

type variable struct {
	value *string // nil if it has been unset
	by    int
}

// next numbers a command.
func (c *clientContext) next() int {
	c.latest++
	return c.latest
}

func (c *clientContext) set(changes shell.Changes, by int) {
	for name, value := range changes {
		if by >= c.variables[name].by {
			c.variables[name] = variable{value, by}
		}
	}
}

// move reports whether the directory has changed.
func (c *clientContext) move(dir string, by int) bool {
	if by < c.dirBy || dir == c.dir {
		return false
	}
	c.dir, c.dirBy = dir, by
	return true
}

// missingFrom returns the changes that a shell with these variables lacks. For nil it returns all.
func (c *clientContext) missingFrom(has shell.Variables) shell.Changes {
	missing := shell.Changes{}
	for name, wanted := range c.variables {
		if value, set := has[name]; has == nil || set != (wanted.value != nil) || set && value != *wanted.value {
			missing[name] = wanted.value
		}
	}
	return missing
}
