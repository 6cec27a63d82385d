package stream

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Behind reports that the stream stopped when a visit to its server ended. It catches up at its next use.
func (s *Stream) Behind() bool { return s.set.link.Visited() && s.connected() == nil }

// Stream is a pane whose output is followed into a transcript. It stays
// readable for a while after the pane has closed.
type Stream struct {
	set        *Set
	id         string
	epoch      string
	serial     uint64
	kick       chan struct{} // wakes resync
	ctx        context.Context
	cancel     context.CancelFunc
	bytes      atomic.Int64
	stale      atomic.Int64 // bytes of old output in a row
	staleSince atomic.Int64 // when they began, in Unix milliseconds
	secrets    *secret.Pane
	shared     atomic.Bool // another client may have sent it input since tmux was last asked

	mu             sync.Mutex
	text           *transcript.Transcript
	status         Status
	cellRows       int // height of the pane's layout cell, once announced
	borderRows     int // how much of that pane-border-status takes
	connection     *connection
	held           []byte // output that waits for the seed
	holding        bool
	outputs        uint64
	resume         bool // follow it again even if nobody watches
	process        processState
	watchers       []chan<- struct{}
	inputs         []*Typed
	unentered      int // bytes sent since the last Enter, which a terminal in line mode still holds
	marks          []Mark
	concealUntil   time.Time
	secretsKnownTo transcript.Pos // the secrets that were sent before the output up to here are known
	question       *question
	asked          secret.Entry   // the last question
	answered       transcript.Pos // where it ended
	followers      []*Follower
	exchange       *Exchange
	hiddenMatched  int // how much of hiddenPrefix the output ends in, or is behind
}

// Status is what is known of a followed pane.
type Status struct {
	PID                 int
	TTY                 string
	SessionID, WindowID string         // as of the last Sync
	Dir                 string         // of its foreground process, likewise
	Dead                bool           // its process has ended
	DiedAt              time.Time      // when that was learnt
	Gone                bool           // the pane no longer exists, so Dead is set too
	ServerGone          bool           // it went with its tmux server
	ExitStatus          *int           // of its process, when known
	RespawnedAt         transcript.Pos // where its latest process began; 0 if it was never seen respawned
	OutputAt            time.Time      // when it last printed
	SeededAt            time.Time      // when it was last read from the screen, as after a gap
	Wrapped             bool           // its program runs in a wrapper that will report the exit
	Partial             bool           // when it was first followed, it had more history than was read, or a full one
	Trouble             error          // why it cannot be followed at the moment
}

func (s *Status) die() {
	if !s.Dead {
		s.Dead, s.DiedAt = true, time.Now()
	}
}

// View is a Stream at one moment. It is valid only inside the function that receives it.
type View struct {
	Text   *transcript.Transcript
	Status Status
	Inputs []*Typed // recent input from any caller, oldest first
	stream *Stream
}

// Screen is the text of the lines on the screen, top to bottom.
func (v View) Screen() []string {
	rows := v.Text.Screen()
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.Text
	}
	return lines
}

// ReportWrapped records that the pane's process is a wrapper that has started its program.
func (v View) ReportWrapped() { v.stream.status.Wrapped = true }

// ReportExit records that the pane's program has ended, when a wrapper says so before tmux can.
func (v View) ReportExit(status int) {
	v.stream.status.die()
	v.stream.status.ExitStatus = &status
	v.stream.process.reported = true
	v.stream.notify()
}

// Owner is that of the Set that the pane belongs to.
func (s *Stream) Owner() any { return s.set.owner }

// PaneID is the pane's id, such as "%3".
func (s *Stream) PaneID() string { return s.id }

// Epoch is that of the tmux process which has the pane.
func (s *Stream) Epoch() string { return s.epoch }

// Serial names the stream within its Hub, and is never used again.
func (s *Stream) Serial() uint64 { return s.serial }

// Outdated reports that another tmux server has since taken the socket, so that the pane's id may name another pane.
func (s *Stream) Outdated() bool { return s.epoch != s.set.link.Epoch() }

// View calls read with the stream locked. Output waits meanwhile, so read must be quick.
func (s *Stream) View(read func(View)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read(s.view())
}

// Status is what is known of the pane now.
func (s *Stream) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

func (s *Stream) view() View {
	s.withhold()
	return View{Text: s.text, Status: s.status, Inputs: s.inputs, stream: s}
}

// Watch sends on wake, without blocking, after each output and change of status.
// Until stop is called the server stays connected and a lost connection is made again.
func (s *Stream) Watch(wake chan<- struct{}) (stop func()) {
	release := s.set.link.Hold()
	s.mu.Lock()
	s.watchers = append(s.watchers, wake)
	unattended := s.connection == nil || (s.process.blind && len(s.watchers) == 1) || s.process.exited
	s.mu.Unlock()
	if unattended {
		s.recheck()
	}
	return sync.OnceFunc(func() {
		s.mu.Lock()
		at := slices.Index(s.watchers, wake)
		s.watchers = slices.Delete(s.watchers, at, at+1)
		s.mu.Unlock()
		release()
	})
}

// notify wakes the watchers. The caller holds mu.
func (s *Stream) notify() {
	for _, wake := range s.watchers {
		workers.Wake(wake)
	}
}

func (s *Stream) shrink(to int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text.SetMaxBytes(to)
	s.text.SetMaxBytes(s.set.hub.PaneBytes)
	s.account()
}

func (s *Stream) resize(cell controlmode.Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text.Resize(cell.Width, max(1, cell.Height-s.borderRows))
	s.cellRows = cell.Height
}

func (s *Stream) seeding() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holding
}

// connected returns the connection that streams the pane, or nil while there is a gap.
func (s *Stream) connected() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holding {
		return nil
	}
	return s.connection
}

// beginGap takes the stream off a connection. With resume, the stream is followed again even if nobody watches.
func (s *Stream) beginGap(from *connection, resume bool) {
	s.mu.Lock()
	if s.connection == from {
		s.connection, s.held, s.holding, s.resume = nil, nil, false, resume
	}
	from.disown(s)
	s.mu.Unlock()
	// tmux keeps all output of a pane that has left the session of an unpaused client.
	if resume {
		from.pause(s.id)
	}
	s.recheck()
}

// retire records that the pane no longer exists.
func (s *Stream) retire(withServer bool) {
	s.mu.Lock()
	already, c := s.status.Gone, s.connection
	if !already {
		s.status.ServerGone = withServer
	}
	s.status.die()
	s.status.Gone, s.status.Trouble = true, nil
	s.connection, s.held, s.holding = nil, nil, false
	s.notify()
	s.mu.Unlock()
	if already {
		return
	}
	s.cancel()
	if c != nil {
		c.disown(s)
	}
	s.set.hub.registry.retire(s)
}
