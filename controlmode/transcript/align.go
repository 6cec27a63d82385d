package transcript

import "strings"

const (
	// alignedLines is how many lines of the log are compared with a snapshot.
	alignedLines     = 200
	minMatchesToSkip = 3
)

// knownLine is a line that the transcript had before a gap.
type knownLine struct {
	text    string
	stamp   Pos
	visible bool // on screen, so it may have been rewritten in the gap
	same    bool // the snapshot shows it unchanged
}

// words is the text without white space, which tmux does not capture faithfully.
func words(text string) string { return strings.Join(strings.Fields(text), "") }

// key is a line that is not blank. Blank lines are left out of alignment: tmux
// keeps blank rows that never were lines.
type key struct {
	words string
	index int
}

func keysOf(n int, text func(int) string) []key {
	var keys []key
	for i := range n {
		if w := words(text(i)); w != "" {
			keys = append(keys, key{w, i})
		}
	}
	return keys
}

// align returns the known lines that a snapshot does not cover, and for each
// line of the snapshot what was known of it: nothing, an earlier text, or the
// same text. A line older than all that is known is the same, with no stamp.
func align(known []knownLine, texts []string) (uncovered, counterparts []knownLine) {
	counterparts = make([]knownLine, len(texts))
	old := keysOf(len(known), func(i int) string { return known[i].text })
	fresh := keysOf(len(texts), func(i int) string { return texts[i] })
	shift, ok := bestShift(known, old, fresh)
	if !ok {
		return known, counterparts
	}
	k, i := old[max(-shift, 0)].index, fresh[max(shift, 0)].index
	for k > 0 && i > 0 && words(known[k-1].text) == "" && words(texts[i-1]) == "" {
		k, i = k-1, i-1
	}
	uncovered = known[:k:k]
	for older := range i {
		counterparts[older] = knownLine{text: texts[older], same: true}
	}
	for i < len(texts) && k < len(known) {
		was, is := words(known[k].text), words(texts[i])
		switch {
		case was == "" && is != "":
			uncovered = append(uncovered, known[k])
			k++
		case was != "" && is == "":
			counterparts[i].same = true
			i++
		default:
			counterparts[i] = known[k]
			counterparts[i].same = was == is
			k, i = k+1, i+1
		}
	}
	return append(uncovered, known[k:]...), counterparts
}

// bestShift finds where old[i] is fresh[i+shift]. Of equally good places it
// takes the first, since repeating a line is better than hiding one.
func bestShift(known []knownLine, old, fresh []key) (shift int, ok bool) {
	best := 0
	for s := 1 - len(old); s < len(fresh); s++ {
		if score := agreement(known, old, fresh, s); score > best {
			best, shift = score, s
		}
	}
	return shift, best > 0
}

// agreement scores a shift; it is not positive if the shift is implausible.
func agreement(known []knownLine, old, fresh []key, shift int) int {
	score, matches := 0, 0
	for i := max(-shift, 0); i < len(old); i++ {
		var is string
		if i+shift < len(fresh) {
			is = fresh[i+shift].words
		}
		switch was := old[i]; {
		case is == was.words, i == len(old)-1 && strings.HasPrefix(is, was.words):
			score += 4
			matches++
		case known[was.index].visible && matches > 0:
			score-- // rewritten, like a progress bar under its command
		default:
			score = min(score, 0) - 8
		}
	}
	// A prompt in common is no reason to take all that precedes it for old.
	if shift > 0 && matches < minMatchesToSkip {
		return 0
	}
	return score
}
