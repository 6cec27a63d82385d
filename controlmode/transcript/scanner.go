package transcript

import (
	"bytes"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	esc = 0x1b
	can = 0x18
	sub = 0x1a
	bel = 0x07
	del = 0x7f

	maxParamBytes = 63 // tmux discards a sequence with more
	maxMarkBytes  = 4096
	// stringTimeout is how long tmux waits for the end of a string sequence.
	stringTimeout = 5 * time.Second
)

var markPrefix = []byte(strconv.Itoa(MarkOSC) + ";")

type state uint8

const (
	inGround state = iota
	inEscape
	inEscapeIntermediate
	inCSI
	inMarkEscape // after the ESC that may end a mark
	// The string states, which time out, come last.
	inOSC
	inIgnoredString
	inDCSHeader
	inDCS
	inDCSEscape
	inDCSMark
)

// scanner follows tmux's input states. It keeps only the start of a sequence,
// so an endless one costs no memory.
type scanner struct {
	state    state
	sequence []byte
	overflow bool
	since    time.Time // when the string began
	partial  []byte    // an unfinished UTF-8 character
	last     rune      // what REP repeats; zero if nothing
}

func (s *scanner) begin(next state) {
	s.state, s.sequence, s.overflow = next, s.sequence[:0], false
}

func (s *scanner) collect(b byte, limit int) {
	if len(s.sequence) < limit {
		s.sequence = append(s.sequence, b)
	} else {
		s.overflow = true
	}
}

func (t *Transcript) scan(p []byte, now time.Time) {
	s := &t.scanner
	if s.state >= inOSC && now.Sub(s.since) >= stringTimeout {
		s.state = inGround
	}
	for len(p) > 0 {
		rest, was, from := p, s.state, t.journal.end
		switch s.state {
		case inGround:
			p = t.scanGround(p)
		case inCSI:
			p = t.scanCSI(p)
		case inEscape, inEscapeIntermediate, inMarkEscape:
			t.scanEscape(p[0], now)
			p = p[1:]
		default:
			t.scanString(p[0])
			p = p[1:]
		}
		if len(t.tapes) > 0 {
			t.copyScanned(rest[:len(rest)-len(p)], was, from, now)
		}
	}
}

// scanGround consumes text and control bytes up to and including an ESC.
func (t *Transcript) scanGround(p []byte) []byte {
	s := &t.scanner
	for len(p) > 0 {
		switch b := p[0]; {
		case b >= utf8.RuneSelf || len(s.partial) > 0:
			p = t.scanRune(p)
		case b == esc:
			if len(p) > 1 && p[1] == '[' {
				s.begin(inCSI)
				return p[2:]
			}
			s.begin(inEscape)
			return p[1:]
		case b < ' ':
			t.control(b)
			p = p[1:]
		case b == del:
			p = p[1:]
		default:
			n := 1
			for n < len(p) && p[n]-' ' < del-' ' {
				n++
			}
			t.printASCII(p[:n])
			s.last = rune(p[n-1])
			// Most text ends this way, and short lines are dominated by it.
			if p = p[n:]; len(p) >= 2 && p[0] == '\r' && p[1] == '\n' {
				t.screen.x, s.last, p = 0, 0, p[2:]
				t.lineFeed()
			}
		}
	}
	return p
}

// scanRune gathers one character. What is not valid becomes U+FFFD, and the
// byte that showed it is scanned again.
func (t *Transcript) scanRune(p []byte) []byte {
	s := &t.scanner
	if c, size := utf8.DecodeRune(p); size > 1 && len(s.partial) == 0 {
		s.last = c
		t.printRune(c)
		return p[size:]
	}
	for len(p) > 0 {
		s.partial = append(s.partial, p[0])
		if !utf8.FullRune(s.partial) {
			p = p[1:]
			continue
		}
		c, size := utf8.DecodeRune(s.partial)
		if size == len(s.partial) {
			p = p[1:]
		}
		s.partial, s.last = s.partial[:0], c
		t.printRune(c)
		break
	}
	return p
}

// interrupt handles a control byte inside an escape sequence.
func (t *Transcript) interrupt(b byte) {
	switch b {
	case esc:
		t.scanner.begin(inEscape)
	case can, sub:
		t.scanner.state, t.scanner.last = inGround, 0
	default:
		t.control(b)
	}
}

func (t *Transcript) scanCSI(p []byte) []byte {
	s := &t.scanner
	for i, b := range p {
		switch {
		case b < ' ':
			t.interrupt(b)
			return p[i+1:]
		case b < '@':
			s.collect(b, maxParamBytes)
		case b < del:
			s.state = inGround
			if b != 'm' && !s.overflow {
				t.csi(b, s.sequence)
			}
			s.last = 0
			return p[i+1:]
		}
	}
	return nil
}

func (t *Transcript) scanEscape(b byte, now time.Time) {
	s := &t.scanner
	if s.state == inMarkEscape {
		if b == '\\' {
			t.endOSC()
			return
		}
		s.begin(inEscape)
	}
	switch {
	case b < ' ':
		t.interrupt(b)
	case b >= del:
	case b < '0':
		s.state = inEscapeIntermediate
		s.collect(b, 2)
	case s.state == inEscapeIntermediate:
		s.state, s.last = inGround, 0
		if b == '8' && string(s.sequence) == "#" {
			t.fillScreen()
		}
	case b == '[':
		s.begin(inCSI)
	default:
		s.begin(stateAfterEscape(b))
		s.since, s.last = now, 0
		t.escape(b)
	}
}

func stateAfterEscape(b byte) state {
	switch b {
	case ']':
		return inOSC
	case 'P':
		return inDCSHeader
	case 'X', '^', '_', 'k':
		return inIgnoredString
	}
	return inGround
}

func (t *Transcript) scanString(b byte) {
	s := &t.scanner
	switch {
	case s.state >= inDCS:
		t.scanDCS(b)
	case s.state == inOSC && b == bel:
		t.endOSC()
	case s.state == inOSC && b == esc:
		s.state = inMarkEscape
	case b == esc || b == can || b == sub:
		t.interrupt(b)
	case b < ' ':
	case s.state == inOSC:
		s.collect(b, len(markPrefix)+maxMarkBytes)
	case s.state == inDCSHeader:
		s.scanDCSHeader(b)
	}
}

// scanDCSHeader matters because only ST ends a DCS with a well-formed header,
// while any ESC ends one without.
func (s *scanner) scanDCSHeader(b byte) {
	n := len(s.sequence)
	switch {
	case b >= del:
	case b >= '@':
		s.begin(inDCS)
	case b == ':', n > 0 && (b >= '<' || b >= '0' && s.sequence[0] < '0'):
		s.state = inIgnoredString
	default:
		s.sequence = append(s.sequence[:0], b)
	}
}

// scanDCS hides text as tmux does, but still reports marks: binary output often
// leaves a DCS open, and the mark after it must not be lost. A mark also ends the
// DCS, or the next command would seem to print nothing.
func (t *Transcript) scanDCS(b byte) {
	switch s := &t.scanner; {
	case s.state == inDCSEscape && b == '\\':
		t.endOSC()
	case s.state == inDCSEscape && b == ']':
		s.begin(inDCSMark)
	case s.state == inDCSEscape:
		s.begin(inDCS)
	case b == esc:
		s.state = inDCSEscape
	case s.state == inDCS:
	case b == bel && bytes.HasPrefix(s.sequence, markPrefix):
		t.endOSC()
	case b == bel:
		s.begin(inDCS)
	case b >= ' ':
		s.collect(b, len(markPrefix)+maxMarkBytes)
	}
}

func (t *Transcript) endOSC() {
	s := &t.scanner
	defer s.begin(inGround)
	for _, tape := range t.tapes {
		tape.marked = tape.marked || bytes.HasPrefix(s.sequence, markPrefix) || isShellMark(s.sequence)
	}
	if payload, ok := bytes.CutPrefix(s.sequence, markPrefix); ok && !s.overflow && t.onMark != nil {
		t.trim()
		t.onMark(string(payload))
	} else if t.onShellMark != nil && isShellMark(s.sequence) {
		t.trim()
		t.onShellMark(string(s.sequence))
	}
}

func isShellMark(sequence []byte) bool {
	return bytes.HasPrefix(sequence, []byte("133;")) || bytes.HasPrefix(sequence, []byte("633;"))
}
