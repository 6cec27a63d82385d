package controlmode

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	sentinelPrefix = "parse error: unknown command: "

	// What a line and a guard cost in memory beside their text.
	lineCost  = 16
	guardCost = 96
)

// hold is the stream from a %begin up to the line that proves where its blocks end.
type hold struct {
	active   bool
	sentinel string // "" for a block that answers no request
	first    guardLine
	rejected bool // the sentinel has been seen, and its block is about to close

	text   []byte
	guards []guardLine
	cost   int
	lost   string // why the text was dropped
}

func (h *hold) add(line []byte, limit int) {
	if h.lost != "" {
		return
	}
	g, isGuard := parseGuard(line)
	h.cost += len(line) + lineCost
	if isGuard {
		h.cost += guardCost
		g.start, g.end = len(h.text), len(h.text)+len(line)+1
		h.guards = append(h.guards, g)
	}
	if h.cost > limit {
		h.overflow(limit)
		return
	}
	h.text = append(append(h.text, line...), '\n')
}

func (h *hold) overflow(limit int) {
	h.text, h.guards, h.cost = nil, nil, limit
	h.lost = fmt.Sprintf("a reply and the events around it passed the limit of %d bytes", limit)
}

// take empties the hold, and returns its text and real guards or why there are none.
func (h *hold) take() (text string, guards []guardLine, lost string) {
	text, lost = string(h.text), h.lost
	guards, ok := realGuards(h.guards)
	if !ok {
		lost = "text in a reply imitated tmux's framing too well to tell them apart"
	}
	h.reset()
	return text, guards, lost
}

func (h *hold) reset() { *h = hold{text: emptied(h.text)} }

func (p *Parser) openHold(line []byte) bool {
	g, ok := parseGuard(line)
	if !ok || g.kind != Begin {
		return false
	}
	p.held = hold{active: true, first: g, text: p.held.text, guards: make([]guardLine, 0, 4)}
	if p.Sentinel != nil {
		p.held.sentinel = p.Sentinel()
	}
	p.held.add(line, p.limit())
	return true
}

func (p *Parser) holdLine(line []byte) {
	h := &p.held
	word, isRejection := bytes.CutPrefix(line, []byte(sentinelPrefix))
	switch {
	case h.rejected:
		h.reset()
	case h.sentinel == "":
		h.add(line, p.limit())
		if g, ok := parseGuard(line); ok && g.closes(h.first) {
			p.release(nil)
		}
	case isRejection && string(word) == h.sentinel:
		p.release(&Answered{})
		h.active, h.rejected = true, true
	default:
		if len(line) == 0 || line[0] != '%' {
			p.bodies++
		}
		h.add(line, p.limit())
	}
}

// release reports what was held. answered is nil when that is no reply.
func (p *Parser) release(answered *Answered) {
	h := &p.held
	end := len(h.text)
	if last := len(h.guards) - 1; answered != nil && last >= 0 && h.guards[last].kind == Begin {
		end, h.guards = h.guards[last].start, h.guards[:last] // the sentinel's own block
	}
	text, guards, lost := h.take()
	if lost == "" {
		p.replay(text[:end], guards, answered)
		return
	}
	p.OnEvent(&Gap{Reason: lost})
	if answered != nil {
		p.OnEvent(&Answered{Err: fmt.Errorf("%w: %s", ErrReplyLost, lost)})
	}
}

// closeHeld deals with a stream that ended while held. tmux says a bare %exit
// only after it has written every block whole.
func (p *Parser) closeHeld() {
	if p.held.rejected {
		p.held.reset()
		return
	}
	isReply := p.held.sentinel != ""
	text, guards, lost := p.held.take()
	if isReply && lost == "" && len(p.partial) == 0 && strings.HasSuffix(text, "\n%exit\n") {
		p.replay(text, guards, &Answered{Err: ErrClosed})
	} else {
		p.OnEvent(&Gap{Reason: "the stream ended inside a reply"})
	}
}

// replay reports held text whose real guards are known. answered goes straight
// after the last requested block, so that what tmux said later comes later.
func (p *Parser) replay(text string, guards []guardLine, answered *Answered) {
	split := len(guards)
	for split > 0 && !guards[split-1].requested() {
		split -= 2
	}
	at := p.replayBlocks(text, 0, guards[:split])
	if answered != nil {
		p.OnEvent(answered)
	}
	at = p.replayBlocks(text, at, guards[split:])
	p.replayLines(text[at:])
}

func (p *Parser) replayBlocks(text string, at int, guards []guardLine) int {
	for ; len(guards) > 0; guards = guards[2:] {
		begin, end := guards[0], guards[1]
		p.replayLines(text[at:begin.start])
		var lines []string
		if begin.end < end.start {
			lines = strings.Split(text[begin.end:end.start-1], "\n")
		}
		p.OnEvent(&Edge{Begin, begin.Guard, nil})
		p.OnEvent(&Edge{end.kind, end.Guard, lines})
		at = end.end
	}
	return at
}

func (p *Parser) replayLines(text string) {
	var line []byte
	for held := range strings.Lines(text) {
		line = append(line[:0], held[:len(held)-1]...)
		if !p.outputLine(line) {
			p.OnEvent(parseNotification(string(line)))
		}
	}
}
