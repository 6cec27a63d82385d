package transcript

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

const (
	pieceBytes = 32 << 10
	// maxTapeBytes bounds what waits on a Tape. What comes beyond it is later taken from the journal.
	maxTapeBytes = 8 << 20
)

// Tape copies what is written to a transcript, with its times and colours. It leaves out string sequences, such as
// marks and titles, and it is not masked. Its methods need whatever guards the transcript.
type Tape struct {
	text   *Transcript
	pieces []Piece
	size   int
	end    Pos  // of what has been copied
	marked bool // a mark or a gap has come since
}

// Piece is output that arrived at about one time. It ends between characters and between sequences.
type Piece struct {
	Time time.Time
	Data []byte // empty where output was lost

	from, to  Pos
	afterMark bool
	open      bool // it ends inside a character or a sequence
}

// NewTape copies what is written from now until [Tape.Stop].
func (t *Transcript) NewTape() *Tape {
	tape := &Tape{text: t, end: t.journal.end}
	t.tapes = append(t.tapes, tape)
	return tape
}

// copyScanned gives the tapes the bytes of one step of the scanner, which began in a state and at a position.
func (t *Transcript) copyScanned(data []byte, was state, from Pos, now time.Time) {
	s := &t.scanner
	switch {
	case was >= inOSC || s.state >= inOSC:
		return
	case s.state == inEscape: // Only the next byte tells whether a string begins.
		data = bytes.TrimSuffix(data, []byte{esc})
	case was == inEscape || was == inMarkEscape:
		if data[0] == '\\' {
			return
		}
		data = []byte{esc, data[0]}
	}
	open := s.state == inCSI || s.state == inEscapeIntermediate || len(s.partial) > 0
	for _, tape := range t.tapes {
		if len(data) > 0 && tape.size < maxTapeBytes {
			tape.catchUp(from, now)
			tape.add(data, now, open)
		}
	}
}

func (p *Tape) add(data []byte, now time.Time, open bool) {
	n := len(p.pieces) - 1
	if n < 0 || p.marked || len(p.pieces[n].Data) == 0 ||
		!p.pieces[n].open && (len(p.pieces[n].Data) >= pieceBytes || now.Sub(p.pieces[n].Time) >= 2*timeResolution) {
		p.pieces, n = append(p.pieces, Piece{Time: now, from: p.end, afterMark: p.marked}), n+1
	}
	p.end, p.size, p.marked = p.text.journal.end, p.size+len(data), false
	last := &p.pieces[n]
	last.Data, last.to, last.open = append(last.Data, data...), p.end, open
}

// catchUp takes from the journal what reached it another way, as the text that tmux still had after a gap.
func (p *Tape) catchUp(to Pos, now time.Time) {
	t, from := p.text, p.end
	if from >= to {
		return
	}
	data := t.Printed(from, to)
	if from < t.journal.start || t.timeline.gapIn(from, to) {
		p.pieces = append(p.pieces, Piece{Time: now, from: from, to: from})
		data = bytes.TrimPrefix(data, []byte("\r\n")) // how a gap is journalled
	}
	if len(data) > 0 {
		p.pieces, p.size = append(p.pieces, Piece{Time: now, Data: data, from: from, to: to}), p.size+len(data)
	}
	p.end, p.marked = to, true
}

// Take removes and returns the pieces that began before a time, but for those that began before a position.
func (p *Tape) Take(from Pos, before time.Time) []Piece {
	running := slices.Contains(p.text.tapes, p)
	if running {
		p.catchUp(p.text.journal.end, time.Now())
	}
	n, full := 0, p.size >= maxTapeBytes
	for n < len(p.pieces) && (!running || full || p.pieces[n].Time.Before(before) && !p.pieces[n].open) {
		p.size -= len(p.pieces[n].Data)
		n++
	}
	taken := p.pieces[:n]
	p.pieces = slices.Clone(p.pieces[n:])
	return slices.DeleteFunc(taken, func(piece Piece) bool { return piece.from < from })
}

// Stop ends the tape at a position or, with wholeLines, at the last end of a line before it.
func (p *Tape) Stop(at Pos, wholeLines bool) {
	t := p.text
	t.tapes = slices.DeleteFunc(t.tapes, func(other *Tape) bool { return other == p })
	if wholeLines {
		from := at - min(at, pieceBytes)
		data, start := t.RawJournal(nil, from, int(at-from))
		at = min(at, start+Pos(bytes.LastIndexByte(data, '\n')+1))
	}
	p.catchUp(at, time.Now())
	n := slices.IndexFunc(p.pieces, func(piece Piece) bool {
		return piece.to > at || piece.from == at && piece.afterMark
	})
	if n < 0 {
		return
	}
	last := p.pieces[n]
	if p.pieces = p.pieces[:n]; last.from < at {
		last.Data = t.Printed(last.from, at)
		p.pieces = append(p.pieces, last)
	}
}

var journalToTerminal = strings.NewReplacer(
	"\r\n", "\r\n", "\n", "\r\n", "\r", "\r\x1b[K", string(rune(ContextEnd)), "")

// Printed is what is held of a range of the journal, masked, as bytes for a terminal.
func (t *Transcript) Printed(from, to Pos) []byte {
	if from = max(from, t.journal.start); from >= to {
		return nil
	}
	return []byte(journalToTerminal.Replace(t.Marks(from, to).Mask(string(t.journal.appendRange(nil, from, to)))))
}
