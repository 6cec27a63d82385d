package transcript

import (
	"bytes"
	"slices"
	"time"
)

// Snapshot is the state of a pane as tmux reports it.
type Snapshot struct {
	// Lines is capture-pane -p -J: some history, then every row of the screen.
	Lines []string
	// Positions count from zero. The scroll region includes ScrollBottom, and
	// is the whole screen unless ScrollTop is above it.
	Width, Height, CursorX, CursorY, ScrollTop, ScrollBottom int

	Alternate bool
	// Saved is capture-pane -a -J, the main screen, when Alternate. SavedX and
	// SavedY are its cursor.
	Saved          []string
	SavedX, SavedY int

	// Pending is the unfinished escape sequence, raw.
	Pending                string
	Insert, NoWrap, Origin bool
}

// Seed takes over the screen and cursor of a snapshot. In a new transcript it
// adds all the snapshot's text to both views. Otherwise it records a gap in
// the stream, advances the clock, and adds only the text that is not among the
// last lines known; if the two have nothing in common, all of it is new.
func (t *Transcript) Seed(s Snapshot, now time.Time) {
	t.timeline.arrive(t.journal.end, now)
	t.setPasteMode(false)
	if t.seeded || t.journal.end > 0 {
		t.journal.addByte('\r')
		t.timeline.addGap(t.journal.end)
	}
	t.seeded, t.scanner, t.pen = true, scanner{}, pen{}
	var wasAlternate []ScreenLine
	if t.Alternate() {
		wasAlternate = t.rawScreen()
	}
	width, height := t.Dimensions()
	if s.Width > 0 && s.Height > 0 {
		width, height = dimension(s.Width), dimension(s.Height)
	}
	t.screen = &t.main
	t.modes = modes{insert: s.Insert, noWrap: s.NoWrap, origin: s.Origin}

	shown := snapshotSheet(s.Lines, width, height, s.CursorX, s.CursorY)
	if s.Alternate {
		t.seedAlternate(s, shown, wasAlternate, width, height)
	} else {
		t.seedMain(shown, width, height)
	}
	if g := t.screen; 0 <= s.ScrollTop && s.ScrollTop < s.ScrollBottom && s.ScrollBottom < height {
		g.top, g.bottom = s.ScrollTop, s.ScrollBottom
	}
	t.Write([]byte(s.Pending), now)
}

// snapshotSheet lays out captured lines, whose last height rows are the screen.
func snapshotSheet(lines []string, width, height, x, y int) sheet {
	var s sheet
	for _, text := range lines {
		s.rows = append(s.rows, layOut(text, width, 0)...)
	}
	for len(s.rows) < height {
		s.rows = append(s.rows, &row{})
	}
	s.x, s.y = min(max(x, 0), width), len(s.rows)-height+min(max(y, 0), height-1)
	// Some versions of tmux pad lines, so trailing spaces count only up to the cursor.
	for y, r := range s.rows {
		if n := len(bytes.TrimRight(r.cells, " ")); !r.wrapped {
			if y == s.y {
				n = max(n, s.x)
			}
			r.truncate(n)
		}
	}
	return s
}

func (t *Transcript) seedMain(s sheet, width, height int) {
	spans, known := t.takeKnown(s)
	texts := make([]string, len(spans))
	for i, span := range spans {
		texts[i] = string(t.lineText(s.rows[span.from:span.to]))
	}
	before, counterparts := align(known, texts)
	for _, k := range before {
		t.commit([]byte(k.text), k.stamp)
	}
	for i, span := range spans {
		rows, k := s.rows[span.from:span.to], counterparts[i]
		last := rows[len(rows)-1]
		if k.same {
			// The known text has tabs where older versions of tmux capture spaces.
			if own := layOut(k.text, width, 0); len(own) == len(rows) && !span.has(s.y) {
				copy(rows, own)
			}
			rows[len(rows)-1].stamp = k.stamp
			continue
		}
		last.stamp = t.journalLine(texts[i], k.text)
		t.pen = pen{row: last, x: len(last.cells)}
		if texts[i] != "" && (span.to <= s.y || i < len(spans)-1) {
			t.journal.addByte('\n')
		}
		if t.journal.last() == '\n' {
			t.pen = pen{}
		}
	}
	t.install(s, width, height)
}

// takeKnown removes the last lines from the log and the screen, and returns
// them with the lines of s, less the blank rows from its cursor down.
func (t *Transcript) takeKnown(s sheet) (spans []rowSpan, known []knownLine) {
	for range alignedLines {
		text, stamp, ok := t.takeBack()
		if !ok {
			break
		}
		known = append(known, knownLine{text: text, stamp: stamp})
	}
	slices.Reverse(known)
	for _, l := range t.rawScreen() {
		if l.Changed != 0 {
			known = append(known, knownLine{text: l.Text, stamp: l.Changed, visible: true})
		}
	}
	t.overhang = overhang{}
	spans = slices.Collect(t.spans(s.rows))
	for len(spans) > 0 {
		if last := spans[len(spans)-1]; last.to <= s.y || hasText(s.rows[last.from:last.to]) {
			break
		}
		spans = spans[:len(spans)-1]
	}
	return spans, known
}

// journalLine adds a recovered line and returns its stamp. If it grew from
// old, that much of it is context.
func (t *Transcript) journalLine(text, old string) Pos {
	grown := old != "" && len(text) > len(old) && text[:len(old)] == old
	if last := t.journal.last(); last != '\n' && (last != '\r' || !grown) {
		t.journal.addByte('\n')
	}
	switch {
	case grown:
		t.journalContext([]byte(old))
		text = text[len(old):]
	case text == "":
		text = "\n"
	}
	t.journal.add([]byte(text))
	return t.journal.end
}

func (t *Transcript) seedAlternate(s Snapshot, shown sheet, was []ScreenLine, width, height int) {
	// The history in a capture is the main screen's.
	history, rows := shown.rows[:len(shown.rows)-height], shown.rows[len(shown.rows)-height:]
	x, y := s.SavedX, s.SavedY
	saved := snapshotSheet(s.Saved, width, height, x, y)
	if x < 0 || y < 0 || y >= maxDimension { // entered without saving the cursor
		saved = snapshotSheet(s.Saved, width, height, 0, 0)
	} else {
		t.modes.beforeAlternate = savedCursor{x: x, y: y, set: true}
	}
	if len(history) > 0 {
		history[len(history)-1].wrapped = false
	}
	saved.prepend(slices.Clone(history))
	t.seedMain(saved, width, height)

	g := grid{width: width, x: shown.x, y: shown.y - len(history)}
	g.setRows(rows, height)
	t.screen, t.pen = &g, pen{}
	stamps := make(map[string]Pos, len(was))
	for _, l := range was {
		stamps[words(l.Text)] = l.Changed
	}
	for span := range t.spans(rows) {
		text := string(t.lineText(rows[span.from:span.to]))
		stamp := stamps[words(text)]
		if stamp == 0 && text != "" {
			stamp = t.journalLine(text, "")
		}
		rows[span.to-1].stamp = stamp
	}
}
