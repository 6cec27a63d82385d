// Package nearmiss finds the names that a mistaken one was probably meant to be.
package nearmiss

import (
	"cmp"
	"slices"
	"strings"
)

const (
	mostSuggestions = 3
	longestName     = 100
)

// Find returns up to three candidates that resemble name, the nearest first.
func Find(name string, candidates []string) []string {
	if name == "" || len(name) > longestName {
		return nil
	}
	type scored struct {
		name     string
		distance int
	}
	name = fold(name)
	var near []scored
	for _, candidate := range candidates {
		folded := fold(candidate)
		distance := Distance(name, folded)
		switch {
		case distance <= max(1, len(name)/3):
			near = append(near, scored{candidate, distance})
		case min(len(name), len(folded)) >= 3 && (strings.Contains(folded, name) || strings.Contains(name, folded)):
			near = append(near, scored{candidate, distance})
		}
	}
	slices.SortStableFunc(near, func(a, b scored) int { return cmp.Compare(a.distance, b.distance) })
	var names []string
	for _, s := range near[:min(len(near), mostSuggestions)] {
		names = append(names, s.name)
	}
	return names
}

// Hint returns "; did you mean a or b?" to append to a message, or "" when nothing is near.
func Hint(name string, candidates []string) string {
	near := Find(name, candidates)
	if len(near) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(near, " or ") + "?"
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes paneId, pane-id and pane_id the same name.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// Distance counts the insertions, deletions, substitutions and swaps of neighbours between a and b.
func Distance(a, b string) int {
	width := len(b) + 1
	cells := make([]int, 3*width)
	older, previous, current := cells[:width], cells[width:2*width], cells[2*width:]
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			current[j] = min(substitution, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
