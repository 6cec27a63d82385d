package transcript

import (
	"bytes"
	"slices"
	"sort"
)

const (
	maxRunBytes = 8 << 10
	entryCost   = 64 // the size of an entry
)

// entry is either a run of consecutive lines that the journal holds verbatim,
// each with its newline, or one line with text of its own. In a run, a line's
// stamp is the end of its text, or of its newline if it is blank.
type entry struct {
	start, end Pos // a run's range; both zero otherwise
	stamp      Pos // of the last line
	order      uint64
	count      int32
	unfinished bool // the line under the cursor; never in the log
	text       []byte
}

func (e *entry) isRun() bool { return e.end != 0 }

func stampInRun(start Pos, length int) Pos { return start + Pos(max(length, 1)) }

// split divides e into the lines stamped up to p and those stamped after.
// A side with no lines has a count of zero.
func (e entry) split(p Pos, j *journal) (upTo, after entry) {
	if p >= e.stamp {
		return e, entry{}
	}
	if !e.isRun() || p <= e.start {
		return entry{}, e
	}
	var scratch []byte
	data := j.view(e.start, e.end, &scratch)
	i := int(p - e.start)
	if data[i] == '\n' && data[i-1] != '\n' {
		i++
	}
	data = data[:bytes.LastIndexByte(data[:i], '\n')+1]
	if len(data) == 0 {
		return entry{}, e
	}
	upTo, after = e, e
	upTo.end = e.start + Pos(len(data))
	upTo.count = int32(bytes.Count(data, []byte{'\n'}))
	lastLine := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
	upTo.stamp = stampInRun(e.start+Pos(lastLine), len(data)-1-lastLine)
	after.start = upTo.end
	after.count -= upTo.count
	after.order += uint64(upTo.count)
	return upTo, after
}

// lineLog holds the lines that left the screen, sorted by stamp. An entry's
// order is the position of its first line in the order of leaving.
type lineLog struct {
	entries      []entry
	cost         int
	runLimit     Pos
	added        uint64 // lines, evicted ones included
	evicted      uint64
	evictedStamp Pos // the highest
}

// search returns the index of the first entry with a line stamped after p.
func (l *lineLog) search(p Pos) int {
	if n := len(l.entries); n == 0 || l.entries[n-1].stamp <= p {
		return n
	}
	return sort.Search(len(l.entries), func(i int) bool { return l.entries[i].stamp > p })
}

func (l *lineLog) add(text []byte, stamp Pos, j *journal) {
	order := l.added
	l.added++
	i := l.search(stamp)
	start := stamp - Pos(max(len(text), 1))
	if start > stamp || !j.holdsLine(start, text) {
		l.insert(i, entry{stamp: stamp, order: order, count: 1, text: bytes.Clone(text)})
		return
	}
	end := start + Pos(len(text)) + 1
	if i > 0 {
		run := &l.entries[i-1]
		if run.isRun() && run.end == start && run.order+uint64(run.count) == order && end-run.start <= l.runLimit {
			run.end, run.stamp = end, stamp
			run.count++
			return
		}
	}
	l.insert(i, entry{start: start, end: end, stamp: stamp, order: order, count: 1})
}

func (l *lineLog) insert(i int, e entry) {
	l.entries = slices.Insert(l.entries, i, e)
	l.cost += entryCost + len(e.text)
}

// takeBack removes and returns the line that was added last, if it is held.
func (l *lineLog) takeBack(j *journal) (text string, stamp Pos, ok bool) {
	for i, e := range slices.Backward(l.entries) {
		if e.order+uint64(e.count) != l.added {
			continue
		}
		l.added--
		rest, last := e.split(e.stamp-1, j)
		if rest.count > 0 {
			l.entries[i] = rest
		} else {
			l.entries = slices.Delete(l.entries, i, i+1)
			l.cost -= entryCost + len(e.text)
		}
		if last.isRun() {
			last.text = j.appendRange(nil, last.start, last.end-1)
		}
		return string(last.text), last.stamp, true
	}
	return "", 0, false
}

func (l *lineLog) evictFirst() {
	e := &l.entries[0]
	l.countEvicted(e)
	l.cost -= entryCost + len(e.text)
	*e = entry{}
	l.entries = l.entries[1:]
}

func (l *lineLog) countEvicted(e *entry) {
	l.evicted += uint64(e.count)
	l.evictedStamp = max(l.evictedStamp, e.stamp)
}

// evictBefore drops the lines that are older than p or need the journal before it.
func (l *lineLog) evictBefore(p Pos) {
	for len(l.entries) > 0 {
		e := &l.entries[0]
		if e.stamp > p && (!e.isRun() || e.start >= p) {
			return
		}
		l.evictFirst()
	}
}
