package tools

import (
	"math"
	"time"
)

// seconds is a duration as results give it.
func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }

// sentences joins the notes that are not empty.
func sentences(notes ...string) string {
	joined := ""
	for _, note := range notes {
		if joined != "" && note != "" {
			joined += " "
		}
		joined += note
	}
	return joined
}
