// Package phrase words the numbers and notes of results.
package phrase

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Seconds is a duration as results give it.
func Seconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }

// Sentences joins the notes that are not empty.
func Sentences(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " ")
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
