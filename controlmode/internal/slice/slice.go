// Package slice has what the standard slices lacks.
package slice

import (
	"slices"
)

// Without removes item, in place.
func Without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}
