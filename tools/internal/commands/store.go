package commands

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/history"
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

var (
	firstID = mathrand.Uint32()
	lastID  atomic.Uint32
)

// NewID returns an id for a command. It looks random, so that a slip names no other command, but does not repeat.
func NewID() string {
	const oddStep = 0x9e3779b1
	bits := binary.BigEndian.AppendUint32(nil, (firstID+lastID.Add(1)*oddStep)<<2)
	return ProcessTag() + strings.ToLower(base32.StdEncoding.EncodeToString(bits)[:idLength-len(ProcessTag())])
}

// isForeign reports an id that may be another process's.
func isForeign(id string) bool { return len(id) == idLength && !strings.HasPrefix(id, ProcessTag()) }

// NewMark returns an id for a wrapper's marks. It has no letters, which a person may have bound in pairs.
func NewMark() string { return strconv.FormatUint(mathrand.Uint64N(1e10), 10) }

// Store is the commands of a service. The zero value is ready, and has no record.
type Store struct {
	record   history.Record
	recorder *recorder // nil if the record is off

	mu       sync.Mutex
	commands []*Command // oldest first
	open     []*Command // those of them that were open when last seen
}

// Add keeps a command, and drops the oldest finished one if there are too many, one that has been read if it can.
func (s *Store) Add(added *Command) {
	if added.Recorded() {
		s.recorder.enqueue(added, "")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands, s.open = append(s.commands, added), append(s.stillOpen(), added)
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
			s.open = slices.DeleteFunc(s.open, func(c *Command) bool { return c == s.commands[at] })
			s.commands = slices.Delete(s.commands, at, at+1)
			return
		}
	}
}

func (s *Store) stillOpen() []*Command {
	s.open = slices.DeleteFunc(s.open, func(c *Command) bool { return !c.Open() })
	return s.open
}

// ListOpen returns the commands in memory that are [Command.Open], oldest first.
func (s *Store) ListOpen() []*Command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.stillOpen())
}

// List returns the commands in memory that are wanted, newest first.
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

// Find returns the command in memory that has an id. [Store.Lookup] also knows names and the record.
func (s *Store) Find(id string) (*Command, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.commands, func(c *Command) bool { return c.ID == id }); at >= 0 {
		return s.commands[at], nil
	}
	const unknown = "command_id %q is unknown: it must come from run_command or start_process, " +
		"or be the name of a job in your project"
	switch {
	case s.recorder != nil:
		return nil, fmt.Errorf(unknown+"; list_commands shows what the record keeps", cut.First(id, 40))
	case isForeign(id):
		return nil, fmt.Errorf("command_id %q %s; capture_pane shows what the pane is doing", id, OtherProcess)
	}
	return nil, fmt.Errorf(unknown+", and only a client's last %d are kept", cut.First(id, 40), keptForClient)
}
