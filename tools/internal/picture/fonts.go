package picture

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io"
	"sync"

	"golang.org/x/image/font/sfnt"
)

// The fonts are unchanged but for gzip. Their licence is in docs/dev/fonts.md.
//
//go:embed fonts/*.gz
var files embed.FS

// typeface is unpacked when it is first needed, so that start-up pays nothing.
type typeface func() *sfnt.Font

var (
	// By weight and slant: 1 is bold and 2 is italic.
	text = [4]typeface{
		load("JetBrainsMono-Regular.ttf"), load("JetBrainsMono-Bold.ttf"),
		load("JetBrainsMono-Italic.ttf"), load("JetBrainsMono-BoldItalic.ttf"),
	}
	// Unifont has what JetBrains Mono lacks, in two files: up to U+FFFF, and beyond.
	unifont, unifontUpper = load("unifont.otf"), load("unifont_upper.otf")
)

func load(name string) typeface {
	return sync.OnceValue(func() *sfnt.Font {
		packed := must(files.Open("fonts/" + name + ".gz"))
		return must(sfnt.Parse(must(io.ReadAll(must(gzip.NewReader(packed))))))
	})
}

// must is for steps that can fail only if the binary was built wrongly.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("an embedded font is broken: %w", err))
	}
	return value
}
