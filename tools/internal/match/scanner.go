package match

import (
	"bytes"
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	chunkBytes = 128 << 10
	// overlap is how much of a long unfinished line is looked at again,
	// and so the longest match that is sure to be found on one.
	overlap = 2 * maxPatternBytes
	// shownBytes bounds the line that a hit reports.
	shownBytes = 2000

	// settleTime is how long text must stand before it counts as whole.
	settleTime = 20 * time.Millisecond
	// doubtTime is how long text that could be half of an echo, or of a word, is doubted.
	doubtTime = time.Second
)

// Pane is what a Scanner reads.
type Pane interface{ View(func(stream.View)) }

// Hit is a match.
type Hit struct {
	Index int // of the pattern in its list; -1 for any output
	Stop  bool
	Line  string
	End   transcript.Pos
	Time  time.Time // when the text was printed
}

// Scanner finds the first match that ends after an anchor. Each Scan costs only the output since the last.
type Scanner struct {
	set      *Set
	pane     Pane
	anchor   transcript.Pos
	baseline []string // the screen at the anchor
	echoes   echoTracker

	from    transcript.Pos // where the next scan starts: at a line, unless cut
	cut     bool
	after   transcript.Pos // a hit must end beyond this
	scanned transcript.Pos // nothing up to here is a hit
	edits   transcript.Pos // the last in-place edit whose result was looked at
	missed  bool

	growingSince time.Time // when a match was first held back, because it could grow
}

// NewScanner starts at an anchor. Baseline is the screen as it was there.
func NewScanner(set *Set, pane Pane, anchor transcript.Pos, baseline []string) *Scanner {
	s := &Scanner{
		set: set, pane: pane, anchor: anchor, baseline: baseline, after: anchor, scanned: anchor, edits: anchor,
	}
	pane.View(func(v stream.View) {
		s.from, s.cut = startOf(v.Text, anchor, "\r\n", overlap)
		s.echoes.update(v)
	})
	return s
}

// Missed reports that some output was dropped before it could be searched.
func (s *Scanner) Missed() bool { return s.missed }

// StopAfter returns the first stop pattern's hit in what has been printed after a hit, or nil.
func (s *Scanner) StopAfter(hit *Hit) *Hit {
	stops := s.set.Stops()
	if stops == nil {
		return nil
	}
	stop, _ := NewScanner(stops, s.pane, hit.End, s.baseline).Scan(true)
	return stop
}

type buffers struct{ text, folded, line []byte }

var spare = sync.Pool{New: func() any { return new(buffers) }}

// Scan looks at new output. With no hit, a positive again is when to look even
// if no more comes. Final takes text as it stands, because no more will come.
func (s *Scanner) Scan(final bool) (hit *Hit, again time.Duration) {
	if len(s.set.patterns) == 0 {
		return nil, 0
	}
	var goal transcript.Pos
	for first := true; first || s.scanned < goal; first = false {
		c := s.load(final)
		if first {
			goal = c.now
		}
		if len(c.text) == 0 {
			break
		}
		hit, again = s.search(c)
		spare.Put(c.buffers)
		if hit != nil || again > 0 {
			return hit, again
		}
	}
	return s.scanScreen(final)
}

// chunk is a piece of the journal, copied so that output need not wait for the search.
type chunk struct {
	buffers *buffers // they hold text, and go back to spare
	text    []byte
	secrets transcript.Marks
	start   transcript.Pos
	now     transcript.Pos
	quiet   time.Duration // since the last output

	afterReturn bool // so a newline at its start ends no blank line, as after a gap
}

func (s *Scanner) load(final bool) (c chunk) {
	s.pane.View(func(v stream.View) {
		c.now, c.quiet = v.Text.Now().Pos, quietFor(v, final)
		if c.now <= s.scanned {
			return
		}
		// Taken only now, so that the scanners which queue for the pane hold none.
		b := spare.Get().(*buffers)
		b.text, c.start = v.Text.RawJournal(b.text[:0], s.from, chunkBytes)
		c.buffers, c.text, c.secrets = b, b.text, v.Text.Marks(c.start, c.start+transcript.Pos(len(b.text)))
		// Patterns could spell out a secret. What an agent has sent it knows, and it may wait for a line with that.
		c.secrets.Blank(c.text, true)
		if len(c.text) > 0 && c.text[0] == '\n' && c.start > 0 {
			last, _ := v.Text.RawJournal(nil, c.start-1, 1)
			c.afterReturn = string(last) == "\r"
		}
	})
	if len(c.text) > 0 && c.start > s.from {
		s.missed = s.missed || c.start > s.scanned
		s.from, s.cut = c.start, true
	}
	return c
}

func quietFor(v stream.View, final bool) time.Duration {
	if final {
		return doubtTime
	}
	return time.Since(v.Status.OutputAt)
}

// segment is one line of the journal, or one rewriting of it.
type segment struct {
	text   []byte
	start  transcript.Pos
	closed bool
	blank  bool // a whole line with nothing in it
}

func (s *Scanner) search(c chunk) (*Hit, time.Duration) {
	b := c.buffers
	b.folded = fold(b.folded, c.text)
	at, end := 0, c.start+transcript.Pos(len(c.text))
	// The end of a context could split a needle.
	if hasContext := bytes.IndexByte(c.text, transcript.ContextEnd) >= 0; !hasContext && !s.set.couldMatch(b.folded) {
		s.finish(c.start+transcript.Pos(lastLineStart(c.text)), end)
		return nil, 0
	}
	for {
		length := bytes.IndexAny(c.text[at:], "\r\n")
		seg := segment{text: c.text[at:], start: c.start + transcript.Pos(at), closed: length >= 0}
		if seg.closed {
			seg.text = seg.text[:length]
			seg.blank = length == 0 && c.text[at] == '\n' &&
				((at == 0 && !c.afterReturn) || (at > 0 && c.text[at-1] == '\n'))
		}
		if at > 0 {
			s.from, s.cut = seg.start, false
		}
		folded := b.folded[at : at+len(seg.text)]
		if s.set.couldMatch(folded) || bytes.IndexByte(folded, transcript.ContextEnd) >= 0 {
			if hit, again := s.searchSegment(c, seg); hit != nil || again > 0 {
				return hit, again
			}
		}
		if !seg.closed {
			s.finish(seg.start, end)
			return nil, 0
		}
		at += length + 1
	}
}

func lastLineStart(text []byte) int {
	// On one long line the forward searches settle it, and they are many times faster than a backward one.
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return 0
	}
	return bytes.LastIndexAny(text, "\r\n") + 1
}

// finish records that there is no hit up to end. The last, unfinished line begins at lastLine, if that is new.
func (s *Scanner) finish(lastLine, end transcript.Pos) {
	if s.scanned = end; lastLine > s.from {
		s.from, s.cut = lastLine, false
	}
	if s.scanned-s.from > overlap {
		s.from, s.cut = s.scanned-overlap, true
		// What was whole in the longer view and no hit must not become one in the shorter.
		s.after = max(s.after, s.scanned-overlap/2)
	}
}

// candidate is a match in a segment, in journal positions and as offsets in its line.
type candidate struct {
	pattern  *pattern
	from, to int
	span     span
}

func (s *Scanner) searchSegment(c chunk, seg segment) (*Hit, time.Duration) {
	b := c.buffers
	line, context := seg.text, bytes.IndexByte(seg.text, transcript.ContextEnd)
	if context >= 0 {
		b.line = append(append(b.line[:0], line[:context]...), line[context+1:]...)
		line = b.line
	}
	for {
		found, ok := s.first(seg, line, context)
		if !ok {
			return nil, 0
		}
		var verdict verdict
		var printed time.Time
		s.pane.View(func(v stream.View) {
			verdict, printed = s.echoes.judge(v, found.span), v.Text.TimeAt(found.span.to-1)
		})
		atEdge := !seg.closed && found.to == len(line)
		switch {
		case verdict.echo:
			s.after = max(found.span.to, verdict.until)
			continue
		case atEdge && found.pattern.greedy && found.span.to < c.now && len(c.text) == chunkBytes:
			return nil, 0 // The next chunk holds the rest.
		case verdict.doubtful && c.quiet < doubtTime:
			return nil, doubtTime - c.quiet
		case atEdge && found.pattern.greedy && c.quiet < settleTime:
			return nil, settleTime - c.quiet
		case atEdge && c.quiet < doubtTime && found.pattern.couldGrow(line):
			// A busy machine can stall a program between two digits. A row of dots must not hold the match for ever.
			s.growingSince = cmp.Or(s.growingSince, time.Now())
			if left := doubtTime - max(c.quiet, time.Since(s.growingSince)); left > 0 {
				return nil, left
			}
		}
		p := found.pattern
		at := int(seg.start - c.start)
		shown := excerpt(seg.text, found.from, c.secrets.Slice(at, at+len(seg.text)))
		return &Hit{Index: p.index, Stop: p.stop, Line: shown, End: found.span.to, Time: printed}, 0
	}
}

// first finds the match that counts in a line: a stop pattern's, or else the one that ends first.
// Text before context repeats what was there already.
func (s *Scanner) first(seg segment, line []byte, context int) (best candidate, ok bool) {
	posAt := func(offset int) transcript.Pos {
		if context >= 0 {
			offset = max(offset, context) + 1
		}
		return seg.start + transcript.Pos(offset)
	}
	for i := range s.set.patterns {
		p := &s.set.patterns[i]
		if ok && best.pattern.stop && !p.stop {
			break
		}
		for _, m := range p.re.FindAllIndex(line, -1) {
			found := candidate{pattern: p, from: m[0], to: m[1], span: span{posAt(m[0]), posAt(m[1])}}
			if seg.blank {
				found.span.to++
			}
			falseStart := s.cut && m[0] == 0 && p.anchored
			if (m[0] == m[1] && !seg.blank) || m[1] <= context || found.span.to <= s.after || falseStart {
				continue
			}
			if !ok || found.to < best.to {
				best, ok = found, true
			}
			break
		}
	}
	return best, ok
}

// excerpt is a line, or the part of a long one around a match, with an ellipsis where it was cut.
func excerpt(line []byte, at int, secrets transcript.Marks) string {
	from := max(0, min(at-shownBytes/4, len(line)-shownBytes))
	to := min(from+shownBytes, len(line))
	text := strings.ToValidUTF8(secrets.Slice(from, to).Mask(string(line[from:to])), "")
	text = strings.Replace(text, string(rune(transcript.ContextEnd)), "", 1)
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}

// startOf goes back from pos, at most limit bytes, to just after one of the separators.
func startOf(
	text *transcript.Transcript, pos transcript.Pos, separators string, limit int,
) (start transcript.Pos, cut bool) {
	for back := 256; ; back *= 8 {
		from := pos - min(pos, transcript.Pos(min(back, limit)))
		data, first := text.RawJournal(nil, from, int(pos-from))
		if first >= pos {
			return pos, pos > 0
		}
		if at := bytes.LastIndexAny(data[:min(len(data), int(pos-first))], separators); at >= 0 {
			return first + transcript.Pos(at) + 1, false
		}
		if first == 0 || first > from || back >= limit {
			return first, first > 0
		}
	}
}
