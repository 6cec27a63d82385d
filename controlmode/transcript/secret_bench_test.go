package transcript

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkMasking reads a pane that shows no credential, with none and with five of them known.
func BenchmarkMasking(b *testing.B) {
	for _, known := range []int{0, 5} {
		text := New(Options{Width: 200, Height: 50})
		var secrets Secrets
		for i := range known {
			secrets = append(secrets, NewSecret("TOKEN", "", fmt.Sprint("ghp_MadeUp0123456789abcdefghijABCDEFGHI", i), ""))
		}
		text.Withhold(secrets)
		for i := range 300_000 {
			text.Write(fmt.Appendf(nil, "%d\r\n", i), time.Now())
		}
		for range 100 {
			text.Write([]byte("user@host:~/src$ echo hi\r\nhi\r\n"), time.Now())
		}
		recent := text.CursorAt(text.Now().Pos - 3)
		for name, read := range map[string]func(){
			"cursor line": func() { text.CursorLine() },
			"screen":      func() { text.Screen() },
			"last line":   func() { text.Read(Query{From: recent}) },
			"all lines":   func() { text.Scan(Cursor{}, 0, func([]byte, Cursor) bool { return true }) },
		} {
			b.Run(fmt.Sprint(name, "/", known), func(b *testing.B) {
				for b.Loop() {
					read()
				}
			})
		}
	}
}
