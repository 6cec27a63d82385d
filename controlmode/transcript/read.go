package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"unicode/utf8"
)

// Cursor is a position in the lines. Any value is safe to read from, and the zero
// Cursor is the very beginning.
type Cursor struct {
	// Pos selects the lines stamped after it.
	Pos Pos
	// Line is opaque. It lets loss be counted, and a long line be resumed.
	Line uint64
}

// The low bits of Cursor.Line count the finished lines stamped up to Pos. The
// high bits are the bytes already read of the line stamped Pos+1.
const (
	rankBits    = 40
	unknownRank = 1<<rankBits - 1
	maxOffset   = 1<<(64-rankBits) - 1
)

// Query selects lines for Read.
type Query struct {
	From Cursor
	// To, unless zero, leaves out the lines stamped after it.
	To Pos
	// Head asks for the first lines that fit instead of the last.
	Head bool
	// MaxLines and MaxBytes bound the page if positive. A line costs its length plus one.
	MaxLines, MaxBytes int
	LongestLine        int // as for [Shorten]
}

// Page is the answer to a Query.
type Page struct {
	// Lines are chosen by stamp and given in screen order.
	Lines []string
	Next  Cursor
	// More says that a Head query has lines left after Next.
	More bool
	// OmittedLines and OmittedBytes count what did not fit and lies before Next.
	OmittedLines, OmittedBytes int
	// Missed says that lines were evicted, or the stream had a gap, after From.
	Missed bool
	// MissedLines counts the evicted lines; zero if the loss is not known. The
	// line that was unfinished at From is among them. Finished lines that were
	// rewritten after From are not.
	MissedLines int
	// MissedBytes is how much was printed from From to the end of those lines, rewritings included.
	MissedBytes int
}

// Now returns the cursor after everything written so far.
func (t *Transcript) Now() Cursor { return t.CursorAt(t.journal.end) }

// CursorAt returns the cursor for the lines stamped after p.
func (t *Transcript) CursorAt(p Pos) Cursor {
	switch p = min(p, t.journal.end); {
	case p == 0:
		return Cursor{}
	case p < t.log.evictedStamp:
		return Cursor{p, unknownRank}
	}
	return Cursor{p, t.rank(p)}
}

// rank counts the evicted lines and the finished lines stamped up to p.
func (t *Transcript) rank(p Pos) uint64 {
	n := t.log.added
	for _, e := range t.log.entries[t.log.search(p):] {
		_, after := e.split(p, &t.journal)
		n -= uint64(after.count)
	}
	for s := range t.spans(t.main.rows) {
		if s.stamp != 0 && s.stamp <= p && !s.has(t.main.y) {
			n++
		}
	}
	return n
}

func (t *Transcript) loss(from Cursor, to Pos) (missed bool, lines int) {
	switch {
	case from.Pos >= to:
		return false, 0
	case t.timeline.gapIn(from.Pos, to):
		return true, 0
	case from.Pos >= t.log.evictedStamp:
		return false, 0
	}
	then, now := from.Line&unknownRank, t.rank(from.Pos)
	if to < t.log.evictedStamp || then >= now {
		return true, 0
	}
	return true, int(min(now-then, t.log.evicted))
}

func (t *Transcript) limit(to Pos) Pos {
	if to == 0 {
		return t.journal.end
	}
	return min(to, t.journal.end)
}

// entries yields the lines stamped in (from, to], from the log and the screen,
// by rising stamp or, if backward, by falling stamp.
func (t *Transcript) entries(from, to Pos, backward bool) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if from >= to {
			return
		}
		visible := t.visibleEntries(from, to)
		logged := t.log.entries[t.log.search(from):min(t.log.search(to)+1, len(t.log.entries))]
		for len(logged)+len(visible) > 0 {
			source := &logged
			if len(logged) == 0 ||
				len(visible) > 0 && (peek(visible, backward).stamp < peek(logged, backward).stamp) != backward {
				source = &visible
			}
			e := *peek(*source, backward)
			if backward {
				*source = (*source)[:len(*source)-1]
			} else {
				*source = (*source)[1:]
			}
			_, e = e.split(from, &t.journal)
			if e, _ = e.split(to, &t.journal); e.count > 0 && !yield(e) {
				return
			}
		}
	}
}

func peek(entries []entry, backward bool) *entry {
	if backward {
		return &entries[len(entries)-1]
	}
	return &entries[0]
}

func (t *Transcript) visibleEntries(from, to Pos) []entry {
	var entries []entry
	g := &t.main
	for s := range t.spans(g.rows) {
		if s.stamp > from && s.stamp <= to {
			entries = append(entries, entry{
				stamp: s.stamp, order: t.log.added + uint64(s.from), count: 1,
				unfinished: s.has(g.y), text: t.lineText(g.rows[s.from:s.to]),
			})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.stamp, b.stamp) })
	return entries
}

// line is one line on its way to a reader.
type line struct {
	text    []byte
	skipped int // bytes before text that an earlier page gave
	order   uint64
	after   Cursor
}

// skip drops what the cursor says was already read of the line stamped stamp.
func (c Cursor) skip(text []byte, stamp Pos) []byte {
	if n := int(c.Line >> rankBits); stamp == c.Pos+1 && n < len(text) && utf8.RuneStart(text[n]) {
		return text[n:]
	}
	return text
}

// lines yields the lines after from by rising stamp, as show gives them.
func (t *Transcript) lines(from Cursor, to Pos, show func(text []byte, stamp Pos) []byte) iter.Seq[line] {
	return func(yield func(line) bool) {
		var scratch []byte
		rank := t.rank(from.Pos)
		emit := func(text []byte, stamp Pos, order uint64) bool {
			text = show(text, stamp)
			rest := from.skip(text, stamp)
			return yield(line{rest[:len(rest):len(rest)], len(text) - len(rest), order, Cursor{stamp, rank}})
		}
		for e := range t.entries(from.Pos, to, false) {
			if !e.isRun() {
				if !e.unfinished {
					rank++
				}
				if !emit(e.text, e.stamp, e.order) {
					return
				}
				continue
			}
			for data := t.journal.view(e.start, e.end, &scratch); len(data) > 0; e.order++ {
				n := bytes.IndexByte(data, '\n')
				rank++
				if !emit(data[:n], stampInRun(e.end-Pos(len(data)), n), e.order) {
					return
				}
				data = data[n+1:]
			}
		}
	}
}

// Scan calls yield, until it returns false, with each line stamped after from
// and up to to (zero is now), in the order of their stamps. The line is valid
// only during the call and must not be changed; after resumes behind it. The
// results are those of Page.
func (t *Transcript) Scan(
	from Cursor, to Pos, yield func(line []byte, after Cursor) bool,
) (missed bool, missedLines int) {
	to = t.limit(to)
	for l := range t.lines(from, to, t.lineRedactor(from.Pos, to)) {
		if !yield(l.text, l.after) {
			break
		}
	}
	return t.loss(from, to)
}

// Read returns the lines that changed after q.From, each once. A line too long
// for a page of its own is cut between characters: a Head query gets the rest
// on the next page, and any other gets only its end.
func (t *Transcript) Read(q Query) Page {
	to := t.limit(q.To)
	b := pageBuilder{lines: orUnlimited(q.MaxLines), bytes: orUnlimited(q.MaxBytes), longest: q.LongestLine}
	b.Next = t.CursorAt(max(to, q.From.Pos))
	b.Missed, b.MissedLines = t.loss(q.From, to)
	if b.MissedLines > 0 {
		b.MissedBytes = int(t.log.evictedStamp + 1 - q.From.Pos)
	}
	if q.Head {
		t.readHead(&b, q.From, to)
	} else {
		t.readTail(&b, q.From, to)
	}
	slices.SortFunc(b.chosen, func(a, b chosenLine) int { return cmp.Compare(a.order, b.order) })
	b.Lines = slices.Grow(b.Lines, len(b.chosen))
	for _, l := range b.chosen {
		b.Lines = append(b.Lines, l.text)
	}
	return b.Page
}

func orUnlimited(n int) int {
	if n <= 0 {
		return math.MaxInt
	}
	return n
}

type pageBuilder struct {
	Page
	lines, bytes int // the room left
	longest      int
	chosen       []chosenLine
}

func (b *pageBuilder) shorten(text []byte) []byte {
	if b.lines == 0 {
		return text
	}
	return Shorten(text, b.longest)
}

// Shorten keeps a little from the two ends of a masked line that is longer than longest, if that is positive.
func Shorten(line []byte, longest int) []byte {
	if longest <= 0 || len(line) <= longest {
		return line
	}
	head, tail := firstBytes(line, longest/5), lastBytes(line, longest/10)
	return fmt.Appendf(nil, "%s[… %d bytes of this line left out …]%s", head, len(line)-len(head)-len(tail), tail)
}

type chosenLine struct {
	text  string
	order uint64
}

func (b *pageBuilder) fits(text []byte) bool { return b.lines > 0 && len(text) < b.bytes }

func (b *pageBuilder) add(text []byte, order uint64) {
	b.chosen = append(b.chosen, chosenLine{string(text), order})
	b.lines--
	b.bytes -= len(text) + 1
}

func (t *Transcript) readHead(b *pageBuilder, from Cursor, to Pos) {
	next := from
	for l := range t.lines(from, to, t.lineRedactor(from.Pos, to)) {
		if short := b.shorten(l.text); len(short) != len(l.text) && b.fits(short) {
			b.OmittedBytes += len(l.text) - len(short)
			l.text = short
		} else if !b.fits(l.text) {
			if len(b.chosen) > 0 {
				b.Next, b.More = next, true
				return
			}
			part := firstBytes(l.text, b.bytes-1)
			if read := l.skipped + len(part); len(part) < len(l.text) && read <= maxOffset {
				b.add(part, l.order)
				b.Next, b.More = t.CursorAt(l.after.Pos-1), true
				b.Next.Line |= uint64(read) << rankBits
				return
			}
			b.OmittedBytes = len(l.text) - len(part)
			l.text, b.lines = part, 1
		}
		b.add(l.text, l.order)
		next = l.after
	}
}

// firstBytes returns the whole characters within the first n bytes of a longer
// text, and at least one so that paging advances.
func firstBytes(text []byte, n int) []byte {
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	_, first := utf8.DecodeRune(text)
	return text[:max(n, first)]
}

func (t *Transcript) readTail(b *pageBuilder, from Cursor, to Pos) {
	var scratch []byte
	redact := t.lineRedactor(from.Pos, to)
	offer := func(text []byte, stamp Pos, order uint64) {
		if b.lines > 0 {
			text = redact(text, stamp)
		}
		b.offer(from.skip(text, stamp), order)
	}
	for e := range t.entries(from.Pos, to, true) {
		switch {
		case !e.isRun():
			offer(e.text, e.stamp, e.order)
		case b.lines == 0 && e.start > from.Pos:
			b.OmittedLines += int(e.count)
			b.OmittedBytes += int(e.end - e.start)
		default:
			data := t.journal.view(e.start, e.end, &scratch)
			for order := e.order + uint64(e.count); len(data) > 0; order-- {
				i := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
				text := data[i : len(data)-1]
				offer(text, stampInRun(e.start+Pos(i), len(text)), order-1)
				data = data[:i]
			}
		}
	}
}

// offer takes lines, newest first, until one does not fit, and counts the rest.
func (b *pageBuilder) offer(text []byte, order uint64) {
	switch short := b.shorten(text); {
	case b.fits(short):
		b.add(short, order)
		b.OmittedBytes += len(text) - len(short)
		return
	case len(b.chosen) == 0:
		part := lastBytes(text, b.bytes-1)
		b.add(part, order)
		b.OmittedBytes += len(text) - len(part)
	default:
		b.OmittedLines++
		b.OmittedBytes += len(text) + 1
	}
	b.lines = 0
}
