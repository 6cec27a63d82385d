// Package transcript turns the bytes a program writes to a tmux pane into
// text. It does no I/O, its result does not depend on how the input is cut
// into writes, and it is not safe for concurrent use.
//
// A Transcript has two views on one clock, Pos.
//
// The journal is everything printed, in the order printed, including text that
// was erased afterwards and text on the alternate screen. It is valid UTF-8
// with four control bytes: a tab is a tab; '\n' ends a line; '\r' says that a
// line is being rewritten; and ContextEnd closes a repeat of the text left of
// the cursor, made when printing resumes in the middle of a line. So "ab\bc"
// is journalled as "ab\ra\x01c".
//
// The lines are the logical lines of the main screen as finally rendered, with
// wraps joined and tabs kept. Each is stamped with the Pos just after its last
// change, and no two share a stamp. Lines that scroll away or are cleared move
// to a bounded log.
package transcript

import (
	"slices"
	"time"
)

const (
	// MarkOSC is the number of the OSC sequence reported to Options.OnMark.
	MarkOSC = 7770
	// ContextEnd closes text that the journal repeats rather than reports.
	ContextEnd = 0x01
)

const (
	defaultMaxBytes = 8 << 20
	minMaxBytes     = 1 << 10
	maxDimension    = 10000     // tmux's own limit
	maxEvictionStep = blockSize // a step frees one block, which becomes the spare
)

// Pos is a byte offset in the journal, counted from its very beginning.
type Pos uint64

// Options configures New.
type Options struct {
	// Width and Height are the pane's size; 80 by 24 if not positive.
	Width, Height int
	// MaxBytes bounds Size; 8 MiB if not positive, and at least 1 KiB.
	MaxBytes int
	// OnMark is called inside Write for ESC ] 7770 ; payload, ended by BEL or
	// ST, with a payload of at most 4,096 bytes. It may read the transcript, but
	// not write to it.
	OnMark func(payload string)
	// OnShellMark is the same for the OSC 133 and 633 of other terminals' shell hooks. It gets the number too.
	OnShellMark func(sequence string)
}

// Transcript is the text of one pane.
type Transcript struct {
	journal     journal
	log         lineLog
	maxBytes    int
	timeline    timeline
	onMark      func(string)
	onShellMark func(string)
	scanner     scanner
	secrets     Secrets
	tapes       []*Tape

	main   grid
	screen *grid // &main, or the alternate screen
	modes  modes
	pen    pen
	// overhang is the start of a wrapped line whose end is still on screen.
	overhang overhang
	// history counts the lines that tmux would still have above the screen,
	// and scrolled those of them that came since the last clear. A resize can
	// bring them back.
	history, scrolled int

	seeded  bool
	scratch []byte
}

// New returns an empty transcript with the cursor at the top left.
func New(o Options) *Transcript {
	if o.Width <= 0 {
		o.Width = 80
	}
	if o.Height <= 0 {
		o.Height = 24
	}
	t := &Transcript{
		onMark: o.OnMark, onShellMark: o.OnShellMark, main: newGrid(dimension(o.Width), dimension(o.Height)),
	}
	t.screen = &t.main
	if o.MaxBytes <= 0 {
		o.MaxBytes = defaultMaxBytes
	}
	t.SetMaxBytes(o.MaxBytes)
	return t
}

func dimension(n int) int { return min(max(n, 1), maxDimension) }

// Write applies output that arrived at now.
func (t *Transcript) Write(p []byte, now time.Time) {
	t.timeline.arrive(t.journal.end, now)
	t.scan(p, now)
	t.trim()
}

// Restart records that the pane was respawned: the screen moves to the log,
// the terminal is reset and the clock advances.
func (t *Transcript) Restart(now time.Time) {
	t.timeline.arrive(t.journal.end, now)
	t.scanner = scanner{}
	t.leaveAlternate(false)
	t.journal.addByte('\n')
	t.reset()
	t.trim()
}

// Journal appends to dst at most limit bytes of the journal, starting at from.
// The text begins at start, which is after from if older text was evicted. The
// limit may fall inside a character. Each byte of a secret is [Masked].
func (t *Transcript) Journal(dst []byte, from Pos, limit int) (data []byte, start Pos) {
	data, start = t.RawJournal(dst, from, limit)
	t.Marks(start, start+Pos(len(data)-len(dst))).Blank(data[len(dst):], false)
	return data, start
}

// RawJournal is Journal with the secrets left in. It is for recognising text, never for showing it.
func (t *Transcript) RawJournal(dst []byte, from Pos, limit int) (data []byte, start Pos) {
	start = min(max(from, t.journal.start), t.journal.end)
	n := min(t.journal.end-start, Pos(max(limit, 0)))
	return t.journal.appendRange(dst, start, start+n), start
}

// Alternate reports whether the alternate screen is active.
func (t *Transcript) Alternate() bool { return t.screen != &t.main }

// Dimensions returns the size of the pane.
func (t *Transcript) Dimensions() (width, height int) { return t.screen.width, len(t.screen.rows) }

// Size returns the bytes held by the journal and the log. It leaves out what
// is on screen, which cannot be evicted.
func (t *Transcript) Size() int { return int(t.journal.end-t.journal.start) + t.log.cost }

// SetMaxBytes changes the bound on Size, to at least 1 KiB, and evicts at once.
func (t *Transcript) SetMaxBytes(n int) {
	t.maxBytes = max(n, minMaxBytes)
	// A run is evicted whole, so it must be a small part of the bound.
	t.log.runLimit = Pos(min(t.maxBytes/8, maxRunBytes))
	if t.Size() > t.maxBytes {
		t.evict()
		// Free the room of what was evicted.
		t.log.entries, t.timeline.arrivals = slices.Clone(t.log.entries), slices.Clone(t.timeline.arrivals)
		t.journal.spare = nil
	}
}

func (t *Transcript) trim() {
	if t.Size() > t.maxBytes {
		t.evict()
	}
}

// evict drops the oldest text in steps that do not depend on how far the
// journal has overshot, since that depends on the size of the writes.
func (t *Transcript) evict() {
	step := min(t.maxBytes/16, maxEvictionStep)
	for t.Size() > t.maxBytes {
		if t.log.cost > t.maxBytes-2*step {
			t.log.evictFirst()
			continue
		}
		start := t.journal.runeStart(t.journal.start + Pos(step))
		t.log.evictBefore(start)
		t.journal.dropBefore(start)
		t.timeline.dropBefore(start)
	}
}
