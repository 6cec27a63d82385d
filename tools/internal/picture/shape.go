package picture

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// shape draws the characters that must meet their neighbours exactly, which a font's do at only some sizes.
type shape struct{ *image.Alpha }

// boxArms has four digits for each character from U+2500: its arm to the left, right, top and bottom,
// where 1 is light, 2 heavy and 3 double. The diagonals have none.
const boxArms = "" +
	"1100220000110022110022000011002211002200001100220101020101020202" + // ─━│┃┄┅┆┇┈┉┊┋┌┍┎┏
	"1001200110022002011002100120022010102010102020200111021101210112" + // ┐┑┒┓└┕┖┗┘┙┚┛├┝┞┟
	"0122022102120222101120111021101210222021201220221101210112012201" + // ┠┡┢┣┤┥┦┧┨┩┪┫┬┭┮┯
	"1102210212022202111021101210221011202120122022201111211112112211" + // ┰┱┲┳┴┵┶┷┸┹┺┻┼┽┾┿
	"1121111211222121122121121212222122122122122222221100220000110022" + // ╀╁╂╃╄╅╆╇╈╉╊╋╌╍╎╏
	"3300003303010103030330011003300303100130033030101030303003110133" + // ═║╒╓╔╕╖╗╘╙╚╛╜╝╞╟
	"0333301110333033330111033303331011303330331111333333010110011010" + // ╠╡╢╣╤╥╦╧╨╩╪╫╬╭╮╯
	"0110000000000000100000100100000120000020020000021200001221000021" //   ╰╱╲╳╴╵╶╷╸╹╺╻╼╽╾╿

// draw reports whether c is such a character.
func (s shape) draw(c rune) bool {
	switch {
	case '╱' <= c && c <= '╳':
		return false
	case '─' <= c && c <= '╿':
		s.box(c)
	case '▀' <= c && c <= '▟':
		s.block(c)
	case '\u2800' <= c && c <= '\u28ff':
		s.braille(c)
	case '\ue0b0' <= c && c <= '\ue0bf':
		s.powerline(c)
	default:
		return false
	}
	return true
}

func (s shape) fill(x0, y0, x1, y1 int, alpha uint8) {
	draw.Draw(s.Alpha, image.Rect(x0, y0, x1, y1), image.NewUniform(color.Alpha{alpha}), image.Point{}, draw.Src)
}

// cover inks the part of the cell in which inside holds. Both coordinates go from 0 to 1.
func (s shape) cover(inside func(x, y float64) bool) {
	const samples = 4
	w, h := s.Rect.Dx()*samples, s.Rect.Dy()*samples
	hits := make([]int, len(s.Pix))
	for y := range h {
		for x := range w {
			if inside((float64(x)+.5)/float64(w), (float64(y)+.5)/float64(h)) {
				hits[s.PixOffset(x/samples, y/samples)]++
			}
		}
	}
	for i, n := range hits {
		s.Pix[i] = uint8(n * 255 / (samples * samples))
	}
}

func (s shape) box(c rune) {
	const light, heavy, double = '1', '2', '3'
	arms := boxArms[(c-'─')*4:][:4]
	w, h := s.Rect.Dx(), s.Rect.Dy()
	x, y := (w-1)/2, (h-1)/2
	if '╭' <= c && c <= '╰' {
		s.corner(arms[0] == light, arms[2] == light)
		return
	}
	// arm draws from an edge to reach pixels past the middle, and spread pixels to each side.
	arm := func(i, spread, reach int, alpha uint8) {
		r := [...]image.Rectangle{
			image.Rect(0, y-spread, x+reach+1, y+spread+1), image.Rect(x-reach, y-spread, w, y+spread+1),
			image.Rect(x-spread, 0, x+spread+1, y+reach+1), image.Rect(x-spread, y-reach, x+spread+1, h),
		}[i]
		s.fill(r.Min.X, r.Min.Y, r.Max.X, r.Max.Y, alpha)
	}
	// crossing is how far the arms across this one spread.
	crossing := func(i int) int {
		if max(arms[i^2], arms[i^3]) > light {
			return 1
		}
		return 0
	}
	// A double line is a heavy one with its middle taken out.
	for i := range arms {
		if arms[i] >= heavy {
			arm(i, 1, crossing(i), 255)
		}
	}
	for i := range arms {
		if arms[i] == double {
			arm(i, 0, 0, 0)
		}
	}
	for i := range arms {
		if arms[i] == light && arms[i^2] == double && arms[i^3] == double {
			arm(i, 0, -1, 255)
		} else if arms[i] == light {
			arm(i, 0, crossing(i), 255)
		}
	}
	dashes := map[rune]int{'┄': 3, '┈': 4, '╌': 2}[c&^3]
	for i := 1; i <= dashes; i++ {
		if arms[0] == '0' {
			s.fill(0, i*h/dashes-2, w, i*h/dashes, 0)
		} else {
			s.fill(i*w/dashes-1, 0, i*w/dashes, h, 0)
		}
	}
}

// corner draws a rounded one.
func (s shape) corner(left, up bool) {
	w, h := float64(s.Rect.Dx()), float64(s.Rect.Dy())
	radius := math.Floor((w - 1) / 2)
	s.cover(func(x, y float64) bool {
		// From the middle of the lines, towards the arms.
		dx, dy := x*w-radius-.5, y*h-math.Floor((h-1)/2)-.5
		if left {
			dx = -dx
		}
		if up {
			dy = -dy
		}
		return math.Abs(math.Hypot(max(radius-dx, 0), max(radius-dy, 0))-radius) < .5
	})
}

func (s shape) block(c rune) {
	w, h := s.Rect.Dx(), s.Rect.Dy()
	eighths := func(size int, n rune) int { return (size*int(n) + 4) / 8 }
	x, y := eighths(w, 4), h-eighths(h, 4)
	switch {
	case c == '▀':
		s.fill(0, 0, w, y, 255)
	case c <= '█':
		s.fill(0, h-eighths(h, c-'▀'), w, h, 255)
	case c <= '▏':
		s.fill(0, 0, eighths(w, '▐'-c), h, 255)
	case c == '▐':
		s.fill(x, 0, w, h, 255)
	case c <= '▓':
		s.fill(0, 0, w, h, uint8(c-'▐')*64)
	case c == '▔':
		s.fill(0, 0, w, eighths(h, 1), 255)
	case c == '▕':
		s.fill(w-eighths(w, 1), 0, w, h, 255)
	default:
		quadrants := [...]int{4, 8, 1, 13, 9, 7, 11, 2, 6, 14}[c-'▖']
		for i, r := range [...][4]int{{0, 0, x, y}, {x, 0, w, y}, {0, y, x, h}, {x, y, w, h}} {
			if quadrants&(1<<i) != 0 {
				s.fill(r[0], r[1], r[2], r[3], 255)
			}
		}
	}
}

func (s shape) braille(c rune) {
	w, h := s.Rect.Dx(), s.Rect.Dy()
	size := max(1, w/4)
	for i, dot := range [...]image.Point{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}} {
		if x, y := (2*dot.X+1)*w/4-size/2, (2*dot.Y+1)*h/8-size/2; c&(1<<i) != 0 {
			s.fill(x, y, x+size, y+size, 255)
		}
	}
}

// powerline draws the separators. Each four are a solid and a thin one, then their mirror images.
func (s shape) powerline(c rune) {
	n := int(c - '\ue0b0')
	s.cover(func(x, y float64) bool {
		if n&2 != 0 {
			x = 1 - x
		}
		// How far inside the edge of an arrow, a half circle, a lower and an upper triangle.
		depth := [...]float64{1 - math.Abs(2*y-1) - x, 1 - math.Hypot(x, 2*y-1), y - x, 1 - y - x}[n/4]
		return depth >= 0 && (n&1 == 0 || depth < .16)
	})
}
