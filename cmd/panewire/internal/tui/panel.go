package tui

import "strings"

// A panel's border and margin take this much.
const panelColumns, panelRows = 4, 2

// panel is a titled box.
type panel struct {
	title   string
	detail  line // after the title
	status  line // at the top right
	foot    line // at the bottom right
	focused bool
	rows    []line
}

func (p panel) draw(width, height int) []line {
	edge, title := border, strong
	if p.focused {
		edge, title = accent, heading
	}
	label := text(title, p.title)
	if p.detail.width() > 0 {
		label = join(label, spaces(1), p.detail)
	}
	drawn, side := []line{rule(edge, "╭", label, p.status, "╮", width)}, text(edge, "│")
	for i := range height - panelRows {
		var row line
		if i < len(p.rows) {
			row = p.rows[i]
		}
		drawn = append(drawn, join(side, spaces(1), row.fit(width-panelColumns), spaces(1), side))
	}
	return append(drawn, rule(edge, "╰", nil, p.foot, "╯", width))
}

func rule(edge tone, open string, left, right line, end string, width int) line {
	padded := func(l line, room int) line {
		if l = l.cut(room - 2); l.width() == 0 {
			return nil
		}
		return join(spaces(1), l, spaces(1))
	}
	room := width - 4
	right = padded(right, room-min(left.width()+2, room/3))
	left = padded(left, room-right.width())
	fill := strings.Repeat("─", max(0, room-left.width()-right.width()))
	return join(text(edge, open+"─"), left, text(edge, fill), right, text(edge, "─"+end))
}

func beside(left, right []line) []line {
	for i := range left {
		left[i] = join(left[i], right[i])
	}
	return left
}

// viewport is the visible part of a list.
type viewport struct{ top, height int }

// reveal scrolls as little as brings a row into sight.
func (v *viewport) reveal(row, total int) {
	v.top = clamp(clamp(v.top, row-v.height+1, row), 0, total-v.height)
}

// rowAt returns the row under a line of the panel, or -1.
func (v *viewport) rowAt(y, total int) int {
	if y < 1 || y > v.height || v.top+y-1 >= total {
		return -1
	}
	return v.top + y - 1
}

func (v *viewport) end(total int) int { return min(total, v.top+v.height) }

// position says where in a list the viewport is, if not all of it shows.
func (v *viewport) position(total int) line {
	if total <= v.height {
		return nil
	}
	return textf(muted, "%d–%d of %d", v.top+1, v.end(total), total)
}

// clamp prefers low where the bounds cross.
func clamp(n, low, high int) int { return max(low, min(n, high)) }

// farthest is a motion to the very end.
const farthest = 1 << 30

// motion returns how many rows a key moves by, or 0.
func motion(key string, page int) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup", "ctrl+b":
		return -page
	case "pgdown", "ctrl+f":
		return page
	case "ctrl+u":
		return -max(1, page/2)
	case "ctrl+d":
		return max(1, page/2)
	case "home", "g":
		return -farthest
	case "end", "G":
		return farthest
	}
	return 0
}
