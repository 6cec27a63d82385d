package transcript

import (
	"math"
	"slices"
	"sort"
	"time"
)

const (
	timeResolution = 10 * time.Millisecond
	maxArrivals    = 2048
	maxPasteSpans  = 256
	maxGaps        = 16
	endless        = Pos(math.MaxUint64)
)

// timeline holds bounded tables of what was true where in the journal.
type timeline struct {
	leaving  bool  // bracketed paste has gone off, and no line feed has followed
	leftRow  int   // the last row of the editor's line at that time
	redraws  []Pos // where the screen was erased in that state, from that row or above
	arrivals []arrival
	pastes   []span
	gaps     []span // each covers one gap, or several old ones
}

type arrival struct {
	from Pos
	at   time.Time
}

type span struct{ from, to Pos }

func (l *timeline) arrive(p Pos, now time.Time) {
	if n := len(l.arrivals); n > 0 {
		last := &l.arrivals[n-1]
		if last.from == p {
			last.at = now
			return
		}
		if now.Sub(last.at) < timeResolution {
			return
		}
	}
	if len(l.arrivals) == maxArrivals {
		l.thin()
	}
	l.arrivals = append(l.arrivals, arrival{p, now})
}

// thin coarsens the older half of the arrivals until it takes half the room.
func (l *timeline) thin() {
	old, recent := l.arrivals[:maxArrivals/2], l.arrivals[maxArrivals/2:]
	for grain := 2 * timeResolution; len(old) > maxArrivals/4 && grain > 0; grain *= 2 {
		kept := old[:1]
		for _, a := range old[1:] {
			if a.at.Sub(kept[len(kept)-1].at) >= grain {
				kept = append(kept, a)
			}
		}
		old = kept
	}
	l.arrivals = append(old, recent...)
}

// dropBefore forgets when the bytes before p arrived.
func (l *timeline) dropBefore(p Pos) { l.arrivals = slices.Delete(l.arrivals, 0, l.arrivalOf(p)) }

func (l *timeline) arrivalOf(p Pos) int {
	return max(sort.Search(len(l.arrivals), func(i int) bool { return l.arrivals[i].from > p })-1, 0)
}

// TimeAt returns when the byte at p arrived: to about 10 ms for recent output,
// more coarsely for old. What was evicted counts as the oldest byte that is held.
// It is the zero time before any output.
func (t *Transcript) TimeAt(p Pos) time.Time {
	arrivals := t.timeline.arrivals
	if len(arrivals) == 0 {
		return time.Time{}
	}
	return arrivals[t.timeline.arrivalOf(p)].at
}

// PasteMode reports whether bracketed paste (DECSET 2004) was seen to be on.
func (t *Transcript) PasteMode() bool {
	pastes := t.timeline.pastes
	return len(pastes) > 0 && pastes[len(pastes)-1].to == endless
}

// PasteSpan reports whether the byte at p was printed with bracketed paste on,
// and if so where that span began. Only the last 256 spans are remembered.
func (t *Transcript) PasteSpan(p Pos) (from Pos, on bool) {
	pastes := t.timeline.pastes
	i := sort.Search(len(pastes), func(i int) bool { return pastes[i].to > p })
	if i == len(pastes) || pastes[i].from > p {
		return 0, false
	}
	return pastes[i].from, true
}

// PastesSince counts the times that bracketed paste went on at p or later, as it does for
// each line that a line editor reads, and says where it last did.
func (t *Transcript) PastesSince(p Pos) (count int, last Pos) {
	pastes := t.timeline.pastes
	if count = len(pastes) - sort.Search(len(pastes), func(i int) bool { return pastes[i].from >= p }); count > 0 {
		last = pastes[len(pastes)-1].from
	}
	return count, last
}

// RedrawAfter returns the first position after p where a line editor erased its line on giving up the terminal,
// as it does for a transient prompt.
func (t *Transcript) RedrawAfter(p Pos) (at Pos, ok bool) {
	redraws := t.timeline.redraws
	if i, _ := slices.BinarySearch(redraws, p); i < len(redraws) {
		return redraws[i], true
	}
	return 0, false
}

func (t *Transcript) noteErasure() {
	if l := &t.timeline; l.leaving && t.screen.y <= l.leftRow {
		l.leaving, l.redraws = false, append(l.redraws[max(0, len(l.redraws)-maxPasteSpans+1):], t.journal.end)
	}
}

func (t *Transcript) setPasteMode(on bool) {
	l := &t.timeline
	switch l.leaving = !on; {
	case on == t.PasteMode():
	case on:
		if len(l.pastes) == maxPasteSpans {
			l.pastes = slices.Delete(l.pastes, 0, 1)
		}
		l.pastes = append(l.pastes, span{t.journal.end, endless})
	default:
		l.pastes[len(l.pastes)-1].to = t.journal.end
		// readline has ended the line by now.
		l.leftRow = t.screen.y
		if string(t.journal.appendRange(nil, max(t.journal.end, t.journal.start+1)-1, t.journal.end)) == "\n" {
			l.leftRow--
		}
	}
}

// GapSince reports whether the stream was interrupted after p.
func (t *Transcript) GapSince(p Pos) bool { return t.timeline.gapIn(p, endless) }

func (l *timeline) gapIn(after, upTo Pos) bool {
	return slices.ContainsFunc(l.gaps, func(g span) bool { return g.to > after && g.from <= upTo })
}

func (l *timeline) addGap(p Pos) {
	if len(l.gaps) == maxGaps {
		l.gaps[1].from = l.gaps[0].from
		l.gaps = slices.Delete(l.gaps, 0, 1)
	}
	l.gaps = append(l.gaps, span{p, p})
}
