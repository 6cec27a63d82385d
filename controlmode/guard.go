package controlmode

import "bytes"

// guardLine is a held line that looks like the edge of a block, and may be one.
type guardLine struct {
	Guard
	kind       Kind
	start, end int // offsets in the held text; end is past the newline
}

func parseGuard(line []byte) (g guardLine, ok bool) {
	if len(line) == 0 || line[0] != '%' {
		return g, false
	}
	for _, kind := range [...]Kind{Begin, End, Error} {
		if ok = len(line) > len(kind) && string(line[1:1+len(kind)]) == string(kind); ok {
			g.kind, line = kind, line[1+len(kind):]
			break
		}
	}
	var numbers [3]int64
	for i := 0; ok && i < len(numbers); i++ {
		if line, ok = bytes.CutPrefix(line, []byte{' '}); ok {
			numbers[i], line, ok = cutNumber(line)
		}
	}
	g.Guard = Guard{Time: numbers[0], Number: uint32(numbers[1]), Flags: int(numbers[2])}
	return g, ok && len(line) == 0
}

func (g guardLine) closes(begin guardLine) bool {
	return begin.kind == Begin && g.kind != Begin && g.Guard == begin.Guard
}

// precedes reports whether g's block can come before next's. tmux numbers
// commands as it runs them, in a counter that wraps.
func (g guardLine) precedes(next guardLine) bool { return int32(next.Number-g.Number) > 0 }

// realGuards picks out tmux's own guards, as pairs of opening and closing
// lines. The others are text inside those blocks.
//
// Real blocks do not nest, their numbers rise, and they leave no guard outside.
// Text in a block cannot spoil that reading, only add another, so one that
// stands alone is the true one. With none or several, ok is false.
func realGuards(guards []guardLine) (pairs []guardLine, ok bool) {
	if allPaired(guards) {
		return guards, true
	}
	// A reading counts the ways, up to two, to read the guards from a block's
	// opening onwards, and says where that block closes.
	type reading struct{ ways, closer int }
	from := make([]reading, len(guards))
	later := map[Guard]reading{}
	for i := len(guards) - 1; i >= 0; i-- {
		g, ways := guards[i], 0
		switch {
		case g.kind == Begin:
			from[i] = later[g.Guard]
		case i == len(guards)-1:
			ways = 1
		case g.precedes(guards[i+1]):
			ways = from[i+1].ways
		}
		if ways > 0 {
			later[g.Guard] = reading{min(later[g.Guard].ways+ways, 2), i}
		}
	}
	if from[0].ways != 1 {
		return nil, false
	}
	for i := 0; i < len(guards); i = from[i].closer + 1 {
		pairs = append(pairs, guards[i], guards[from[i].closer])
	}
	return pairs, true
}

// allPaired recognises the usual case, in which no text looks like a guard.
func allPaired(guards []guardLine) bool {
	for i := 0; i+1 < len(guards); i += 2 {
		if !guards[i+1].closes(guards[i]) || i > 0 && guards[i-1].Number >= guards[i].Number {
			return false
		}
	}
	return len(guards)%2 == 0
}
