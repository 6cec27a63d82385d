package commands

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/panewire/panewire/tools/internal/cut"
)

const (
	// keptForClient and keptInAll bound the finished commands, so that a busy client does not push out another's.
	keptForClient, keptInAll = 256, 2048
	idLength                 = 10

	// OtherProcess says why a handle is not known here.
	OtherProcess = "was made by another panewire process, or by a daemon that has since ended, " +
		"and what that one kept is lost"
)

// ProcessTag starts every cursor and command id, because they mean nothing to another process.
var ProcessTag = sync.OnceValue(func() string { return randomWord(4) })

func randomWord(length int) string { return strings.ToLower(rand.Text()[:length]) }

// NewID returns an id for a command.
func NewID() string { return ProcessTag() + randomWord(idLength-len(ProcessTag())) }

// NewMark returns an id for a wrapper's marks. It has no letters, which a person may have bound in pairs.
func NewMark() string { return strconv.FormatUint(mathrand.Uint64N(1e10), 10) }

// Store is the commands of a service. The zero value is ready.
type Store struct {
	mu       sync.Mutex
	commands []*Command // oldest first
}

// Add keeps a command, and drops the oldest finished one if there are too many, one that has been read if it can.
func (s *Store) Add(added *Command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands = append(s.commands, added)
	own := 0
	for _, c := range s.commands {
		if c.Client == added.Client {
			own++
		}
	}
	if own <= keptForClient && len(s.commands) <= keptInAll {
		return
	}
	for _, evenUnread := range []bool{false, true} {
		if at := slices.IndexFunc(s.commands, func(c *Command) bool {
			return c.End() != nil && (c.Client == added.Client || own <= keptForClient) && (evenUnread || !c.Unread())
		}); at >= 0 {
			s.commands = slices.Delete(s.commands, at, at+1)
			return
		}
	}
}

// List returns the commands that are wanted, newest first.
func (s *Store) List(wanted func(*Command) bool) (found []*Command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range slices.Backward(s.commands) {
		if wanted(c) {
			found = append(found, c)
		}
	}
	return found
}

// Find returns the command with an id, or the only job of that name.
func (s *Store) Find(id string) (*Command, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.commands, func(c *Command) bool { return c.ID == id }); at >= 0 {
		return s.commands[at], nil
	}
	named := slices.DeleteFunc(slices.Clone(s.commands), func(c *Command) bool { return c.Name == "" || c.Name != id })
	if len(named) == 1 {
		return named[0], nil
	} else if len(named) > 1 {
		return nil, fmt.Errorf("%d jobs have that name, and the newest has command_id %q; list_commands shows them all",
			len(named), named[len(named)-1].ID)
	}
	if len(id) == idLength && !strings.HasPrefix(id, ProcessTag()) {
		return nil, fmt.Errorf("command_id %q %s; capture_pane shows what the pane is doing", id, OtherProcess)
	}
	return nil, fmt.Errorf("command_id %q is unknown: "+
		"it must come from run_command or start_process, and only a client's last %d are kept",
		cut.First(id, 40), keptForClient)
}
