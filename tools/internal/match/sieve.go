package match

import (
	"slices"
	"sync"

	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// Shorter text is searched about as fast as it is ruled out.
	leastSieved  = 2 << 10
	keptDigests  = 16
	digestLength = 14 // bits of a hash
)

// Sieve lets the scanners of one pane share their work in a flood. The first to read a piece of the journal leaves
// a digest of it, by which the others rule it out unread. The zero Sieve is ready, and a nil one rules nothing out.
type Sieve struct {
	mu      sync.Mutex
	digests []*digest
}

// digest is the set of the three-byte runs in lower-cased text, as a Bloom filter.
type digest struct {
	start, lastLine, end transcript.Pos
	runs                 [1 << digestLength / 64]uint64
}

// eachRun stops when visit returns false, and reports whether it never did.
func eachRun(text []byte, visit func(hash uint32) bool) bool {
	var run uint32
	for i, b := range text {
		if run = run<<8&0xffffff | uint32(b); i >= 2 && !visit(run*0x9e3779b1>>(32-digestLength)) {
			return false
		}
	}
	return true
}

func (d *digest) mayHold(p pattern) bool {
	return eachRun(p.needle, func(hash uint32) bool { return d.runs[hash/64]&(1<<(hash%64)) != 0 })
}

// add digests folded text, whose last line begins at the offset lastLine.
func (s *Sieve) add(folded []byte, start transcript.Pos, lastLine int) {
	if s == nil || len(folded) < leastSieved {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	d := new(digest)
	d.start, d.lastLine, d.end = start, start+transcript.Pos(lastLine), start+transcript.Pos(len(folded))
	eachRun(folded, func(hash uint32) bool {
		d.runs[hash/64] |= 1 << (hash % 64)
		return true
	})
	s.digests = append(s.digests[max(0, len(s.digests)-keptDigests+1):], d)
}

// covering returns a digest of text that begins at or before from and goes on past scanned, or nil.
func (s *Sieve) covering(from, scanned transcript.Pos) *digest {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.digests, func(d *digest) bool { return d.start <= from && scanned < d.end }); at >= 0 {
		return s.digests[at]
	}
	return nil
}
