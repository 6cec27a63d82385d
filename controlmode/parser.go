package controlmode

import (
	"bytes"
	"fmt"
)

const (
	defaultLimit = 32 << 20
	maxLine      = 1 << 20 // outside blocks
	minLine      = 256     // room for any guard or sentinel
	keptBuffer   = 64 << 10
)

// Parser turns the output of a tmux control client into events. It does no I/O,
// its memory is bounded, and its events do not depend on how the input is split.
// Most programs want a [Conn], which owns one.
//
// Set the fields before the first Write. A Parser is not safe for concurrent use.
type Parser struct {
	// OnEvent receives each event, in stream order. It is required.
	OnEvent func(Event)

	// Sentinel returns the sentinel of the oldest request that has not been
	// [Answered], or "" if there is none. A sentinel is an unguessable word of at
	// most 64 letters and digits, sent on a line of its own after the request.
	//
	// tmux does not escape the text in a block, so a pane can imitate its end.
	// With a sentinel, the parser holds everything from the first %begin until
	// tmux rejects that word, and only then decides where each block ends.
	// Without one, a block ends at the first line that looks like its end.
	Sentinel func() string

	// Limit bounds what is held, in bytes; a line counts 16 more than its
	// length. Past it the text is dropped and a [Gap] is reported. Zero means 32 MiB.
	Limit int

	partial  []byte // an unfinished line
	skipping bool   // the rest of this line is unwanted
	held     hold
	bodies   int // lines of reply text seen, as a sign of life

	output  Output
	scratch []byte
	panes   map[string]string
}

// Write parses data and reports the events that it completes. It never fails.
func (p *Parser) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if p.skipping {
			_, after, found := bytes.Cut(rest, []byte{'\n'})
			rest, p.skipping = after, !found
			continue
		}
		room := p.lineLimit() - len(p.partial)
		end := bytes.IndexByte(rest[:min(len(rest), room+1)], '\n')
		switch {
		case end >= 0 && len(p.partial) == 0:
			p.line(rest[:end])
			rest = rest[end+1:]
		case end >= 0:
			p.partial = append(p.partial, rest[:end]...)
			p.line(p.partial)
			p.partial, rest = emptied(p.partial), rest[end+1:]
		case len(rest) <= room:
			p.partial, rest = append(p.partial, rest...), nil
		default:
			p.partial, rest = append(p.partial, rest[:room]...), rest[room:]
			p.overlong()
		}
	}
	return len(data), nil
}

// Close ends the stream. It reports what was held, or a [Gap] where that cannot
// be trusted or the last line is unfinished. It never fails.
func (p *Parser) Close() error {
	if p.held.active {
		p.closeHeld()
	} else if len(p.partial) > 0 {
		p.OnEvent(&Gap{Reason: "the stream ended inside a line"})
	}
	p.partial, p.skipping = nil, false
	return nil
}

// Buffered returns how many bytes of input the parser is keeping.
func (p *Parser) Buffered() int { return len(p.partial) + len(p.held.text) }

func (p *Parser) limit() int {
	if p.Limit > 0 {
		return p.Limit
	}
	return defaultLimit
}

func (p *Parser) lineLimit() int {
	if p.held.active {
		return max(p.limit()-p.held.cost, minLine)
	}
	return max(min(p.limit(), maxLine), minLine)
}

func (p *Parser) line(line []byte) {
	if p.held.active {
		p.holdLine(line)
	} else if !p.outputLine(line) && !p.openHold(line) {
		p.OnEvent(parseNotification(string(line)))
	}
}

// overlong makes room when the unfinished line has reached its limit. Output is
// reported in pieces, and anything else is lost.
func (p *Parser) overlong() {
	if p.held.active {
		p.held.overflow(p.limit())
	} else if pane, age, body, ok := splitOutput(p.partial); ok && len(body) > 3 {
		cut := len(body)
		if i := bytes.LastIndexByte(body[cut-3:], '\\'); i >= 0 {
			cut += i - 3 // an escape stays in one piece
		}
		p.emitOutput(pane, age, body[:cut])
		p.partial = append(p.partial[:len(p.partial)-len(body)], body[cut:]...)
		return
	} else {
		p.OnEvent(&Gap{Reason: fmt.Sprintf("a line was longer than %d bytes", p.lineLimit())})
	}
	p.partial, p.skipping = emptied(p.partial), true
}

// emptied returns a buffer for reuse, or nil if it has grown too large to keep.
func emptied(buffer []byte) []byte {
	if cap(buffer) > keptBuffer {
		return nil
	}
	return buffer[:0]
}
