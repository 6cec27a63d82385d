package tui

import "github.com/charmbracelet/x/ansi"

// tone is what a piece of text means. A theme says how that looks.
type tone int

const (
	plain tone = iota
	strong
	muted
	border
	accent
	heading
	good
	warning
	bad
	badge
	selected
	marked // selected, in a panel without the focus
	match
	tones
)

type theme [tones]ansi.Style

// No meaning rests on colour alone, so this theme loses nothing.
var monochrome = theme{
	strong: ansi.Style{}.Bold(), border: ansi.Style{}.Faint(), heading: ansi.Style{}.Bold(), bad: ansi.Style{}.Bold(),
	badge: ansi.Style{}.Reverse(true), selected: ansi.Style{}.Reverse(true), marked: ansi.Style{}.Bold(),
	match: ansi.Style{}.Bold().Underline(true),
}

// anyBackground has middle tones, for terminals that do not tell their background.
var (
	anyBackground = palette{
		muted: 244, border: 244, accent: 32, good: 29, warning: 166, bad: 167, onAccent: 231,
	}.theme()
	darkBackground = palette{
		muted: 246, border: 240, accent: 75, good: 114, warning: 215, bad: 203, onAccent: 16, shade: 237,
	}.theme()
	lightBackground = palette{
		muted: 242, border: 249, accent: 25, good: 28, warning: 130, bad: 160, onAccent: 231, shade: 254,
	}.theme()
)

type palette struct{ muted, border, accent, good, warning, bad, onAccent, shade ansi.IndexedColor }

func (p palette) theme() theme {
	ink := func(c ansi.IndexedColor) ansi.Style { return ansi.Style{}.ForegroundColor(c) }
	t := theme{
		strong: ansi.Style{}.Bold(), muted: ink(p.muted), border: ink(p.border), accent: ink(p.accent),
		heading: ink(p.accent).Bold(),
		good:    ink(p.good), warning: ink(p.warning), bad: ink(p.bad), marked: ansi.Style{}.Bold(),
		badge:    ink(p.onAccent).BackgroundColor(p.accent).Bold(),
		selected: ink(p.onAccent).BackgroundColor(p.accent),
		match:    ink(p.warning).Reverse(true),
	}
	if p.shade != 0 {
		t[marked] = ansi.Style{}.BackgroundColor(p.shade)
	}
	return t
}
