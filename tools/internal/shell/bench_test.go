package shell

import (
	"fmt"
	"testing"
)

// BenchmarkTyping times commands from the first key to the next prompt. It
// includes starting tmux twice, which hides anything under some milliseconds.
func BenchmarkTyping(b *testing.B) {
	for _, tg := range targets[:4] {
		for _, size := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint(tg, "/", size), func(b *testing.B) {
				p := startShell(b, tg, utf8Locale)
				command := "true " + literal(tg.dialect, longText(size))
				for b.Loop() {
					p.want(command, "", 0)
				}
			})
		}
	}
}
