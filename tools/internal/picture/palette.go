package picture

import (
	"image/color"

	"github.com/panewire/panewire/tools/internal/cells"
)

// tmux does not know the person's theme, so these stand in for it.
var (
	defaultFG, defaultBG = color.RGBA{0xe8, 0xe8, 0xe8, 0xff}, color.RGBA{0x14, 0x14, 0x14, 0xff}

	basic = [16][3]uint8{
		{0x00, 0x00, 0x00}, {0xcd, 0x31, 0x31}, {0x1f, 0xb0, 0x4f}, {0xcd, 0xb0, 0x10},
		{0x32, 0x6c, 0xe8}, {0xbc, 0x3f, 0xbc}, {0x11, 0xa8, 0xcd}, {0xb8, 0xb8, 0xb8},
		{0x70, 0x70, 0x70}, {0xff, 0x55, 0x55}, {0x50, 0xf0, 0x78}, {0xf5, 0xf5, 0x43},
		{0x62, 0x9c, 0xff}, {0xf0, 0x70, 0xf0}, {0x4c, 0xdc, 0xf8}, {0xff, 0xff, 0xff},
	}
	cubeLevels = [6]uint8{0, 95, 135, 175, 215, 255}
)

// colors returns a style's ink and paper.
func colors(s cells.Style) (fg, bg color.RGBA) {
	// As in xterm: htop counts on bold black being grey, and dialog on bold white showing on white.
	if s.Has(cells.Bold) && s.FG.Kind == cells.Basic {
		s.FG.Index |= 8
	}
	fg, bg = resolve(s.FG, defaultFG), resolve(s.BG, defaultBG)
	if s.Has(cells.Reverse) {
		fg, bg = bg, fg
	}
	if s.Has(cells.Dim) {
		mix := func(ink, paper uint8) uint8 { return uint8((3*int(ink) + 2*int(paper)) / 5) }
		fg = color.RGBA{mix(fg.R, bg.R), mix(fg.G, bg.G), mix(fg.B, bg.B), 0xff}
	}
	return fg, bg
}

func resolve(c cells.Color, fallback color.RGBA) color.RGBA {
	switch n := c.Index; {
	case c.Kind == cells.Default:
		return fallback
	case c.Kind == cells.True:
		return color.RGBA{c.R, c.G, c.B, 0xff}
	case n < 16:
		return color.RGBA{basic[n][0], basic[n][1], basic[n][2], 0xff}
	case n < 232:
		return color.RGBA{cubeLevels[(n-16)/36], cubeLevels[(n-16)/6%6], cubeLevels[(n-16)%6], 0xff}
	}
	grey := 8 + 10*(c.Index-232)
	return color.RGBA{grey, grey, grey, 0xff}
}
