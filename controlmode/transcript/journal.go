package transcript

import (
	"slices"
	"unicode/utf8"
)

// blockSize is small because each pane holds up to three blocks that Size does not count:
// the evicted part of the first, the rest of the tail, and the spare.
const blockSize = 8 << 10

// journal is a byte queue kept in blocks, so that neither growth nor eviction
// copies it. Block boundaries are the multiples of blockSize.
type journal struct {
	start, end Pos
	full       [][]byte // the first holds start
	tail       []byte
	spare      []byte // an evicted block, so that a flood allocates nothing
}

func (j *journal) add(p []byte) {
	j.end += Pos(len(p))
	for len(j.tail)+len(p) > blockSize {
		n := blockSize - len(j.tail)
		j.full = append(j.full, append(j.tail, p[:n]...))
		p = p[n:]
		j.tail, j.spare = j.spare[:0], nil
		if j.tail == nil {
			j.tail = make([]byte, 0, blockSize)
		}
	}
	j.tail = append(j.tail, p...)
}

func (j *journal) addByte(b byte) {
	if len(j.tail) == blockSize {
		j.add([]byte{b})
		return
	}
	j.tail = append(j.tail, b)
	j.end++
}

// last returns the last byte; an empty journal is at the start of a line.
func (j *journal) last() byte {
	if len(j.tail) == 0 {
		return '\n'
	}
	return j.tail[len(j.tail)-1]
}

// from returns the bytes from p, which must be held, to the end of its block.
func (j *journal) from(p Pos) []byte {
	if i := int(p/blockSize - j.start/blockSize); i < len(j.full) {
		return j.full[i][p%blockSize:]
	}
	return j.tail[p%blockSize:]
}

func (j *journal) appendRange(dst []byte, from, to Pos) []byte {
	dst = slices.Grow(dst, int(to-from))
	for from < to {
		b := j.from(from)
		b = b[:min(Pos(len(b)), to-from)]
		dst = append(dst, b...)
		from += Pos(len(b))
	}
	return dst
}

// view returns a range that is not empty, copied to scratch only if it spans blocks.
func (j *journal) view(from, to Pos, scratch *[]byte) []byte {
	if b := j.from(from); Pos(len(b)) >= to-from {
		return b[:to-from]
	}
	*scratch = j.appendRange((*scratch)[:0], from, to)
	return *scratch
}

// holdsLine reports whether text and a newline are held at p.
func (j *journal) holdsLine(p Pos, text []byte) bool {
	if p < j.start || p >= j.end || j.end-p <= Pos(len(text)) {
		return false
	}
	for {
		b := j.from(p)
		if len(b) > len(text) {
			return b[len(text)] == '\n' && string(b[:len(text)]) == string(text)
		}
		if string(b) != string(text[:len(b)]) {
			return false
		}
		p, text = p+Pos(len(b)), text[len(b):]
	}
}

func (j *journal) runeStart(p Pos) Pos {
	for p < j.end && !utf8.RuneStart(j.from(p)[0]) {
		p++
	}
	return p
}

func (j *journal) dropBefore(p Pos) {
	for n := p/blockSize - j.start/blockSize; n > 0; n-- {
		j.spare, j.full[0] = j.full[0], nil
		j.full = j.full[1:]
	}
	j.start = p
}
