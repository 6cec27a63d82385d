package picture

import (
	"image"
	"image/draw"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/panewire/panewire/tools/internal/cells"
)

// In a cell of full size, JetBrains Mono at textSize fills the width, and each of Unifont's dots is one pixel.
const textSize, unifontSize, baseline = 15, 16, 15

// glyph is what a character's ink depends on.
type glyph struct {
	text    string
	columns int
	variant cells.Attributes
}

// ink is where a glyph covers its cells. A font's glyph may reach a little beyond them.
func (g glyph) ink(cell image.Point) *image.Alpha {
	box := image.Rect(0, 0, g.columns*cell.X, cell.Y)
	characters := []rune(g.text)
	if mask := (shape{image.NewAlpha(box)}); mask.draw(characters[0]) {
		return mask.Alpha
	}
	mask := image.NewAlpha(box.Inset(-cell.X / 3))
	for i, c := range characters {
		// The rest of an emoji sequence would only blot out its start.
		if i == 0 || unicode.Is(unicode.Mn, c) && !unicode.Is(unicode.Variation_Selector, c) {
			g.print(mask, box, c)
		}
	}
	return mask
}

// print draws one character in the middle of a box.
func (g glyph) print(mask draw.Image, box image.Rectangle, c rune) {
	variant := 0
	if g.variant.Has(cells.Bold) {
		variant |= 1
	}
	if g.variant.Has(cells.Italic) {
		variant |= 2
	}
	chosen, size, strokes := text[variant](), float64(textSize), 1
	if !has(chosen, c) {
		fallback := unifont
		if c > '\uffff' {
			fallback = unifontUpper
		}
		if chosen, size, strokes = fallback(), unifontSize, 1+variant&1; !has(chosen, c) {
			chosen, c = unifont(), unicode.ReplacementChar
		}
	}
	size *= float64(box.Dy()) / float64(fullCell.Y)
	face := must(opentype.NewFace(chosen, &opentype.FaceOptions{Size: size, DPI: 72}))
	advance, _ := face.GlyphAdvance(c)
	if room := box.Dx(); advance.Round() > room {
		// Unifont has wide glyphs for many symbols to which terminals give one column.
		face = must(opentype.NewFace(chosen, &opentype.FaceOptions{
			Size: size * float64(room+2) / float64(advance.Round()), DPI: 72,
		}))
		advance, _ = face.GlyphAdvance(c)
	}
	left := (box.Dx() - advance.Round()) / 2
	if advance == 0 {
		left = box.Dx() // A mark reaches back over its letter.
	}
	for stroke := range strokes {
		(&font.Drawer{
			Dst: mask, Src: image.Opaque, Face: face, Dot: fixed.P(left+stroke, baseline*box.Dy()/fullCell.Y),
		}).DrawString(string(c))
	}
}

func has(f *sfnt.Font, c rune) bool {
	index, err := f.GlyphIndex(nil, c)
	return err == nil && index != 0
}
