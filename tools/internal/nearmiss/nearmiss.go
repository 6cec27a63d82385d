// Package nearmiss finds the names that a mistaken one was probably meant to be.
package nearmiss

import (
	"slices"
	"strings"
)

const (
	mostSuggestions = 3
	longestName     = 100
)

// Hint returns "; did you mean a or b?" to append to a message, the nearest first, or "" when nothing is near.
func Hint(name string, candidates []string) string {
	if name == "" || len(name) > longestName {
		return ""
	}
	name = Fold(name)
	distance := func(candidate string) int { return Distance(name, Fold(candidate)) }
	near := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		other := Fold(candidate)
		isPart := min(len(name), len(other)) >= 3 && (strings.Contains(other, name) || strings.Contains(name, other))
		return !isPart && distance(candidate) > max(1, len(name)/3)
	})
	if len(near) == 0 {
		return ""
	}
	slices.SortStableFunc(near, func(a, b string) int { return distance(a) - distance(b) })
	return "; did you mean " + strings.Join(near[:min(len(near), mostSuggestions)], " or ") + "?"
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Fold makes paneId, pane-id and pane_id the same name.
func Fold(name string) string { return separators.Replace(strings.ToLower(name)) }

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
