package controlmode

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"
)

// maxInterned bounds the table of pane ids, which a long-lived server never reuses.
const maxInterned = 4096

// Output is what a pane's program wrote, from %output or %extended-output. It
// may end in the middle of a character or an escape sequence.
type Output struct {
	Pane string
	Data []byte        // decoded; valid only until the handler returns
	Age  time.Duration // how long tmux kept it; zero without the pause-after flag
}

func (e *Output) String() string { return "%output " + e.Pane + " " + string(e.Data) }

// outputLine reports a line as an [*Output], if it is one.
func (p *Parser) outputLine(line []byte) bool {
	pane, age, body, ok := splitOutput(line)
	if ok {
		p.emitOutput(pane, age, body)
	}
	return ok
}

// splitOutput reads "%output PANE BODY" or "%extended-output PANE AGE ... : BODY".
func splitOutput(line []byte) (pane []byte, age time.Duration, body []byte, ok bool) {
	rest, plain := bytes.CutPrefix(line, []byte("%output "))
	if !plain {
		if rest, ok = bytes.CutPrefix(line, []byte("%extended-output ")); !ok {
			return nil, 0, nil, false
		}
	}
	space := bytes.IndexByte(rest, ' ')
	if space < 0 || !isID(rest[:space], '%') {
		return nil, 0, nil, false
	}
	pane, rest = rest[:space], rest[space+1:]
	if plain {
		return pane, 0, rest, true
	}
	millis, rest, ok := cutNumber(rest)
	_, body, found := bytes.Cut(rest, []byte(" : "))
	return pane, time.Duration(millis) * time.Millisecond, body, ok && found
}

// cutNumber reads up to twelve digits.
func cutNumber(text []byte) (n int64, rest []byte, ok bool) {
	i := 0
	for ; i < min(len(text), 12) && isDigit(text[i]); i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, text[i:], i > 0
}

func (p *Parser) emitOutput(pane []byte, age time.Duration, body []byte) {
	if len(p.scratch) < len(body) {
		p.scratch = make([]byte, max(len(body), min(2*len(body), maxLine)))
	}
	n := decodeOutput(p.scratch, body)
	p.output = Output{Pane: p.intern(pane), Data: p.scratch[:n:n], Age: age}
	p.OnEvent(&p.output)
	if len(p.scratch) > maxLine {
		p.scratch, p.output.Data = nil, nil
	}
}

func (p *Parser) intern(pane []byte) string {
	if p.output.Pane == string(pane) {
		return p.output.Pane
	}
	id, ok := p.panes[string(pane)]
	if !ok {
		if p.panes == nil || len(p.panes) >= maxInterned {
			p.panes = map[string]string{}
		}
		id = string(pane)
		p.panes[id] = id
	}
	return id
}

// decodeOutput undoes the \ooo escapes of %output into dst, which must be as
// long as src, and returns the decoded length. Any other backslash is kept.
func decodeOutput(dst, src []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	r, w := 0, 0
	for r < len(src) {
		if src[r] == '\\' {
			if r+3 < len(src) && isOctal(src[r+1], src[r+2], src[r+3]) {
				dst[w] = octal(src[r+1], src[r+2], src[r+3])
				r, w = r+4, w+1
				continue
			}
		} else if r+8 <= len(src) {
			// Runs between escapes are short, so copying a word and then
			// finding the backslash in it beats IndexByte and copy.
			word := binary.LittleEndian.Uint64(src[r:])
			binary.LittleEndian.PutUint64(dst[w:], word)
			x := word ^ ones*'\\'
			plain := bits.TrailingZeros64((x-ones)&^x&highs) / 8
			r, w = r+plain, w+plain
			continue
		}
		dst[w] = src[r]
		r, w = r+1, w+1
	}
	return w
}

func isOctal(a, b, c byte) bool { return a&^3 == '0' && b&^7 == '0' && c&^7 == '0' }

func octal(a, b, c byte) byte { return a<<6 | b&7<<3 | c&7 }
