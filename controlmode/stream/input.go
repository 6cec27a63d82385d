package stream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/internal/slice"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// MaxInput is the most text that one Send or buffer takes.
	MaxInput   = 8 << 20
	maxInputs  = 32       // inputs remembered per pane
	maxEchoed  = 64 << 10 // bytes remembered per input
	modesLimit = 2 * time.Second

	// A terminal in line mode keeps this much of a line on macOS, and more on Linux.
	shortestLineLimit, linuxLineLimit = 1023, 4095
)

// pasteFrame removes the brackets that a sender has put round a paste itself, which are never echoed.
var pasteFrame = strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "")

// Input is what to send to a pane: Text, then Keys.
type Input struct {
	Text      string   // sent byte for byte
	Keys      []string // key names, or single characters
	Bracketed bool     // Text goes as a bracketed paste if the program asked for those
	Secret    bool     // Text is withheld from the bus and from what is read from the pane

	// AddedEnter is set if the only key is an Enter that the caller did not ask for.
	AddedEnter bool
	// Drawn is set if the keys make a shell draw a command. All that it prints up to a mark with this id is an echo.
	Drawn string

	Buffer string // a tmux buffer that already holds Text
}

// Typed is input as it was sent, by which its echo can be told from an answer.
// Read it only inside [Stream.View], or after Send has returned it.
type Typed struct {
	At       transcript.Cursor // everything that it caused lies after this
	Time     time.Time
	Text     string      // cut if it is very long
	Prefix   string      // the text left of the cursor
	Modes    *host.Modes // of the terminal; nil if not known
	Asking   bool        // Modes is still being read from a remote host
	Screen   []string    // as it was before; only in what Send returns
	LeftMode bool        // the pane had to be taken out of copy mode or the like

	Drawn    string         // as in Input
	DrawnEnd transcript.Pos // where that mark was; 0 until it has come
}

// Send delivers input to the pane's program, and only to it, or fails.
func (s *Stream) Send(ctx context.Context, input Input) (Typed, error) {
	if err := cmp.Or(input.Check(), s.set.hub.PauseFile.Check(ctx)); err != nil {
		return Typed{}, err
	}
	defer s.set.link.Hold()()
	var err error
	for range conn.Attempts {
		c := s.connected()
		if c == nil {
			if err := s.sync(ctx); err != nil {
				return Typed{}, fault.NothingSent(err)
			}
			if s.Status().Gone {
				return Typed{}, fault.PaneNotFound(s.id)
			}
			err = errAgain
			continue
		}
		var typed Typed
		if typed, err = s.sendOn(ctx, c, input); !conn.NeverSent(err) {
			return typed, fault.NothingSent(err)
		}
		c.AwaitEnd(ctx)
	}
	return Typed{}, err
}

// Check reports what would make Send refuse the input in any pane.
func (in Input) Check() error {
	if len(in.Text) > MaxInput {
		return fault.Invalid("the text is %d bytes and the limit is 8 MiB; nothing was sent, so send it in parts",
			len(in.Text))
	}
	if in.Bracketed && strings.Contains(in.Text, "\x1b[201~") {
		return fault.Invalid("the text holds ESC [201~, which would end the bracketed paste and have the rest taken " +
			"as typed; nothing was sent. Remove it, or send the text with send_keys")
	}
	for _, key := range in.Keys {
		if !IsKeyName(key) && (utf8.RuneCountInString(key) != 1 || key == "\x00") {
			return fault.Invalid("%q is not a key; nothing was sent. "+
				"Keys are names such as Enter, Escape, Tab, Up, F5 and C-c, or single characters", key)
		}
	}
	return nil
}

func (s *Stream) sendOn(ctx context.Context, c *connection, input Input) (Typed, error) {
	echoed := pasteFrame.Replace(input.Text[:min(len(input.Text), maxEchoed)])
	typed := &Typed{Time: time.Now(), Text: strings.Clone(echoed)}
	typed.Drawn = input.Drawn
	if err := s.readModes(ctx, input, typed); err != nil {
		return Typed{}, err
	}
	if input.Secret {
		if err := s.keepSecret(c, input.Text); err != nil {
			return Typed{}, err
		}
	}
	s.mu.Lock()
	s.endQuestion()
	s.recordPosition(typed)
	screen := s.view().Screen()
	others := c.outputs.Load() - s.outputs
	s.inputs = append(s.inputs[max(0, len(s.inputs)-maxInputs+1):], typed)
	s.mu.Unlock()

	d := delivery{stream: s, connection: c, input: input, arrived: sync.OnceFunc(func() {
		// The reply is the exact position, unless it queued behind another pane's output and the answer overtook it.
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.outputs.Load()-s.outputs == others {
			s.recordPosition(typed)
		}
	})}
	err := d.run(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !d.sent {
		s.inputs = slice.Without(s.inputs, typed)
	} else if _, s.unentered = input.lineLengths(s.unentered); typed.Modes != nil && !typed.Modes.Canonical {
		s.unentered = 0
	}
	sent := *typed
	sent.Screen, sent.LeftMode = screen, d.leftMode
	return sent, err
}

// recordPosition records where the pane is now. The caller holds mu.
func (s *Stream) recordPosition(typed *Typed) {
	typed.At = s.text.Now()
	if typed.Text != "" {
		typed.Prefix, _ = s.view().Text.CursorLine()
	}
}

// lineLengths returns the longest line that a terminal in line mode would have to hold, and what it holds afterwards,
// given the bytes that wait there for their Enter.
func (in Input) lineLengths(waiting int) (longest, left int) {
	count := func(text string) {
		for i := range len(text) {
			// Ctrl-D hands the line over, and Ctrl-C and Ctrl-U drop it.
			if waiting++; strings.IndexByte("\n\r\x03\x04\x15", text[i]) >= 0 {
				waiting = 0
			}
			longest = max(longest, waiting)
		}
	}
	count(in.Text)
	for _, key := range in.Keys {
		if pressed, known := keyBytes([]string{key}); known {
			count(pressed)
		} else {
			count(key)
		}
	}
	return longest, waiting
}

// readModes learns whether the terminal will echo text, and refuses input that it would cut.
func (s *Stream) readModes(ctx context.Context, input Input, typed *Typed) error {
	s.mu.Lock()
	if len(s.inputs) == 0 {
		// Another process may have begun the line. No prompt is this long.
		if before, _ := s.text.CursorLine(); len(before) > shortestLineLimit {
			s.unentered = len(before)
		}
	}
	waiting := s.unentered
	s.mu.Unlock()
	longest, _ := input.lineLengths(waiting)
	if input.Text == "" && longest <= shortestLineLimit {
		return nil
	}
	m, tty := s.set.socket.Machine, s.Status().TTY
	modes, err := m.TerminalAtOnce(ctx, tty)
	if errors.Is(err, host.ErrCostly) {
		if longest <= shortestLineLimit {
			s.readModesLater(tty, typed)
			return nil
		}
		modes, err = m.Terminal(ctx, tty)
	}
	if err == nil {
		typed.Modes = &modes
	}
	if typed.Modes == nil || !typed.Modes.Canonical || longest <= shortestLineLimit {
		return nil
	}
	limit := shortestLineLimit
	if m.IsLinux(ctx) { // With no answer, the stricter limit holds.
		limit = linuxLineLimit
	}
	if alone, _ := input.lineLengths(0); longest > limit && alone <= limit {
		return fault.Invalid("pane %s reads whole lines and its terminal keeps only %d bytes of one, but %d already "+
			"wait there for Enter; nothing was sent. Send Enter first, or C-d, which hands them over without a newline",
			s.id, limit, waiting)
	}
	if longest > limit {
		return fault.Invalid("pane %s reads whole lines and its terminal keeps only %d bytes of one, but the text "+
			"has a line of %d; nothing was sent. Break the line, or have the program read in raw mode (stty -icanon)",
			s.id, limit, longest)
	}
	return nil
}

// readModesLater asks a remote host beside the input, so that sending costs one round trip.
func (s *Stream) readModesLater(tty string, typed *Typed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A line editor is known from the stream, and one question at a time is enough.
	if s.text.PasteMode() || slices.ContainsFunc(s.inputs, func(t *Typed) bool { return t.Asking }) {
		return
	}
	typed.Asking = s.set.hub.Workers.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, modesLimit)
		defer cancel()
		modes, err := s.set.socket.Machine.Terminal(ctx, tty)
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil {
			typed.Modes = &modes
		}
		typed.Asking = false
		s.notify()
	})
}
