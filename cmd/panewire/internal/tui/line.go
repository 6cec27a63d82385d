package tui

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// span is text that is safe to print, in one tone. Only [text] makes one, so nothing from a pane or
// an agent can reach the terminal as a control sequence.
type span struct {
	text  string
	width int
	tone  tone
	under tone // of the row it lies in, if that is selected
}

// line is one row of the screen, or a part of one.
type line []span

func text(t tone, s string) line {
	s = visible(s)
	return line{{text: s, width: ansi.StringWidth(s), tone: t}}
}

func textf(t tone, format string, args ...any) line { return text(t, fmt.Sprintf(format, args...)) }

func spaces(n int) line { return text(plain, strings.Repeat(" ", max(n, 0))) }

func join(parts ...line) line { return slices.Concat(parts...) }

// visible spells out the characters that a terminal would act on.
func visible(s string) string {
	if !strings.ContainsFunc(s, isHidden) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		switch at := strings.IndexRune("\a\b\t\n\r\x1b", r); {
		case at >= 0:
			out.WriteString(`\` + "abtnre"[at:at+1])
		case r == unicode.ReplacementChar || !isHidden(r):
			out.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// isHidden also takes in the replacement character, which is how a stray byte is read.
func isHidden(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return r == unicode.ReplacementChar || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func (l line) width() (cells int) {
	for _, s := range l {
		cells += s.width
	}
	return cells
}

// cut shortens a line to width, and ends it with an ellipsis if it did.
func (l line) cut(width int) line {
	if l.width() <= width {
		return l
	}
	var kept line
	for _, s := range l {
		if s.width < width {
			kept, width = append(kept, s), width-s.width
			continue
		}
		if width > 0 {
			s.text = ansi.Truncate(s.text, width-1, "") + "…"
			s.width = ansi.StringWidth(s.text)
			kept = append(kept, s)
		}
		break
	}
	return kept
}

// fit makes a line exactly width wide.
func (l line) fit(width int) line {
	l = l.cut(width)
	return join(l, spaces(width-l.width()))
}

func (l line) alignRight(width int) line { return join(spaces(width-l.width()), l) }

// spread puts two parts at the ends of a row. The left one gives way.
func spread(left, right line, width int) line {
	if right.width() == 0 {
		return left.fit(width)
	}
	return join(left.fit(width-right.width()-1), spaces(1), right).fit(width)
}

// highlight shows a line as the selected one.
func (l line) highlight(focused bool) line {
	l = slices.Clone(l)
	for i := range l {
		switch {
		case !focused:
			l[i].under = marked
		case l[i].tone != match:
			l[i].tone = selected
		}
	}
	return l
}

func (l line) render(t *theme, out *strings.Builder) {
	for i, s := range l {
		style := slices.Concat(t[s.under], t[s.tone])
		same := func(j int) bool { return j >= 0 && j < len(l) && l[j].tone == s.tone && l[j].under == s.under }
		if len(style) > 0 && !same(i-1) {
			out.WriteString(style.String())
		}
		out.WriteString(s.text)
		if len(style) > 0 && !same(i+1) {
			out.WriteString(ansi.ResetStyle)
		}
	}
}

// wrap breaks one line of a pane or a result into rows, as a terminal would.
func wrap(t tone, s string, width int) (rows []line) {
	for row := range strings.SplitSeq(ansi.Hardwrap(visible(expandTabs(s)), max(width, 2), true), "\n") {
		rows = append(rows, text(t, row))
	}
	return rows
}

// paragraph breaks prose between words.
func paragraph(t tone, s string, width int) (rows []line) {
	for row := range strings.SplitSeq(ansi.Wrap(visible(s), max(width, 2), ""), "\n") {
		rows = append(rows, text(t, row))
	}
	return rows
}

func expandTabs(s string) string {
	const stop = 8
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "\t")
		if out.WriteString(before); !found {
			return out.String()
		}
		out.WriteString(strings.Repeat(" ", stop-ansi.StringWidth(visible(before))%stop))
		s = after
	}
}
