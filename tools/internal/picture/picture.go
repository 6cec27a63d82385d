// Package picture draws a grid of cells as a PNG. It does no I/O.
package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"github.com/panewire/panewire/tools/internal/cells"
)

// Models' APIs refuse a longer side in a conversation with many images, and more than 5 MB in base64.
const maxSide, maxBytes = 2000, 3 << 20

// The most that a picture shows, at its smallest scale.
const (
	MaxColumns = maxSide
	MaxRows    = maxSide / 2
)

var fullCell = image.Pt(9, 20)

// Picture is a drawn screen.
type Picture struct {
	PNG           []byte
	Cell          image.Point // the size of one, in pixels
	Columns, Rows int         // how many it shows
}

// Scaled reports that its cells are smaller than usual.
func (p Picture) Scaled() bool { return p.Cell != fullCell }

// Draw draws a grid as large as the limits allow. Cursor is nil if there is none to show.
func Draw(grid cells.Grid, cursor *cells.Point) (Picture, error) {
	for side, width := maxSide, fullCell.X; ; {
		p := Picture{Cell: image.Pt(width, width*fullCell.Y/fullCell.X)}
		p.Columns, p.Rows = min(grid.Width, side/p.Cell.X), min(len(grid.Rows), side/p.Cell.Y)
		if width > 1 && (p.Columns < grid.Width || p.Rows < len(grid.Rows)) {
			width--
			continue
		}
		var encoded bytes.Buffer
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, p.paint(grid, cursor))
		if p.PNG = encoded.Bytes(); err != nil || len(p.PNG) <= maxBytes {
			return p, err
		}
		side = side * 3 / 4
	}
}

func (p Picture) paint(grid cells.Grid, cursor *cells.Point) *image.RGBA {
	canvas := image.NewRGBA(image.Rect(0, 0, p.Columns*p.Cell.X, p.Rows*p.Cell.Y))
	brush := new(image.Uniform)
	fill := func(r image.Rectangle, c color.RGBA) {
		brush.C = c
		draw.Draw(canvas, r, brush, image.Point{}, draw.Src)
	}
	fill(canvas.Rect, defaultBG)
	// All the paper comes first, since ink may reach into the next cell.
	p.each(grid, cursor, func(_ cells.Cell, box image.Rectangle, _, bg color.RGBA) {
		if bg != defaultBG {
			fill(box, bg)
		}
	})
	inks := map[glyph]*image.Alpha{}
	p.each(grid, cursor, func(cell cells.Cell, box image.Rectangle, fg, _ color.RGBA) {
		if cell.Has(cells.Hidden) {
			return
		}
		if cell.Text > " " {
			g := glyph{cell.Text, box.Dx() / p.Cell.X, cell.Attributes & (cells.Bold | cells.Italic)}
			if inks[g] == nil {
				inks[g] = g.ink(p.Cell)
			}
			ink := inks[g]
			brush.C = fg
			draw.DrawMask(canvas, ink.Rect.Add(box.Min), brush, image.Point{}, ink, ink.Rect.Min, draw.Over)
		}
		for _, line := range lines {
			if y := box.Min.Y + line.y*p.Cell.Y/fullCell.Y; cell.Has(line.attribute) {
				fill(image.Rect(box.Min.X, y, box.Max.X, y+1), fg)
			}
		}
	})
	return canvas
}

var lines = [...]struct {
	attribute cells.Attributes
	y         int
}{{cells.Overline, 0}, {cells.Strikethrough, baseline - 5}, {cells.Underline, baseline + 2}}

// each visits every character with the pixels that it covers and its colours, which the cursor swaps.
func (p Picture) each(
	grid cells.Grid, cursor *cells.Point, visit func(cell cells.Cell, box image.Rectangle, fg, bg color.RGBA),
) {
	for y, row := range grid.Rows[:p.Rows] {
		for x, next := 0, 1; x < p.Columns; x, next = next, next+1 {
			for row.At(next).Text == "" {
				next++
			}
			cell := row.At(x)
			fg, bg := colors(cell.Style)
			if cursor != nil && cursor.Row == y && x <= cursor.Column && cursor.Column < next {
				fg, bg = bg, fg
			}
			visit(cell, image.Rect(x*p.Cell.X, y*p.Cell.Y, next*p.Cell.X, (y+1)*p.Cell.Y), fg, bg)
		}
	}
}
