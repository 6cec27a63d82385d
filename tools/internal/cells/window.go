package cells

import "slices"

// Tile is a pane's screen at its place in a window.
type Tile struct {
	Grid
	At     Point
	Active bool
}

// covers reports whether a place is in the tile, or within a margin of it.
func (t Tile) covers(y, x, margin int) bool {
	return t.At.Row-margin <= y && y < t.At.Row+len(t.Rows)+margin &&
		t.At.Column-margin <= x && x < t.At.Column+t.Width+margin
}

// borders is indexed by the neighbours that are borders too: 1 above, 2 below, 4 left and 8 right.
const borders = " │││─┘┐┤─└┌├─┴┬┼"

// Window lays tiles out, later ones on top, with borders in the room that they leave.
// The active tile's are green, as in tmux.
func Window(width, height int, tiles []Tile) Grid {
	grid := Grid{width, make([]Row, height)}
	isBorder := func(y, x int) bool {
		return 0 <= y && y < height && 0 <= x && x < width &&
			!slices.ContainsFunc(tiles, func(t Tile) bool { return t.covers(y, x, 0) })
	}
	for y := range grid.Rows {
		row := make(Row, width)
		for x := range row {
			if !isBorder(y, x) {
				continue
			}
			neighbours := 0
			for i, step := range [...]Point{{-1, 0}, {1, 0}, {0, -1}, {0, 1}} {
				if isBorder(y+step.Row, x+step.Column) {
					neighbours |= 1 << i
				}
			}
			row[x].Text = string([]rune(borders)[neighbours])
			if slices.ContainsFunc(tiles, func(t Tile) bool { return t.Active && t.covers(y, x, 1) }) {
				row[x].FG = Color{Kind: Basic, Index: 2}
			}
		}
		for _, t := range tiles {
			for x := max(0, t.At.Column); x < width && t.covers(y, x, 0); x++ {
				row[x] = t.Rows[y-t.At.Row].At(x - t.At.Column)
			}
		}
		grid.Rows[y] = row
	}
	return grid
}
