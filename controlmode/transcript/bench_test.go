package transcript_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/transcript"
)

func numbered(format string, from, to int) []byte {
	var out []byte
	for i := from; i <= to; i++ {
		out = fmt.Appendf(out, format, i)
	}
	return out
}

func BenchmarkWrite(b *testing.B) {
	for _, bench := range []struct{ name, format string }{
		{"seq", "%d\r\n"},
		{"plain", "%6d compiling the next of a great many source files, without warnings\r\n"},
		{"wrapped", "%6d " + strings.Repeat("long line ", 30) + "\r\n"},
		{"coloured", "\x1b[1;32m%6d\x1b[0m compiling \x1b[38;5;214msrc/module/file.c\x1b[0m without \x1b[31mwarnings\x1b[m\r\n"},
		{"wide", "%6d 日本語のテキストを表示しています ✓\r\n"},
		{"progress", "\r\x1b[K%6d [==========>          ] downloading"},
	} {
		b.Run(bench.name, func(b *testing.B) {
			data := numbered(bench.format, 100_000, 150_000)
			tr := transcript.New(transcript.Options{})
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				for chunk := range slices.Chunk(data, 4096) {
					tr.Write(chunk, epoch)
				}
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	tr := transcript.New(transcript.Options{})
	tr.Write(numbered("%d\r\n", 1, 1_000_000), epoch)
	for name, q := range map[string]transcript.Query{
		"nothing new": {From: tr.Now()},
		"tail":        {MaxLines: 500},
		"head":        {MaxLines: 500, Head: true},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				tr.Read(q)
			}
		})
	}
}

func BenchmarkIdle(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		transcript.New(transcript.Options{}).Seed(snapshot(80, 24, 2, 0, "$ "), epoch)
	}
}
