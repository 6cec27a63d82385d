package cells

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func parse(width int, rows string) Grid {
	return Parse(strings.Split(rows, "\n"), width, WidensEmoji)
}

func describe(spans []Span, _ int) (all []string) {
	for _, s := range spans {
		all = append(all, fmt.Sprintf("%d:%d-%d %s %s", s.Row, s.Column, s.End, s.Style.Background(), s.Text))
	}
	return all
}

func want[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestTextAndHighlights(t *testing.T) {
	for name, test := range map[string]struct {
		styled, text string
		spans        []string
	}{
		"a foreground is no highlight": {"\x1b[38;5;41ma\x1b[38;2;7;44;7mb\x1b[4:3;58;5;7mc", "abc", nil},
		"style carries over rows":      {"a\x1b[7mb\nc\x1b[0md", "ab\ncd", []string{"0:1-1 reverse b", "1:0-0 reverse c"}},
		"tabs and wide characters":     {"日\t\x1b[102m本\x1b[49m.", "日\t本.", []string{"0:8-9 bg=brightgreen 本"}},
		"links and line drawing": {
			"\x1b]8;id=m;http://m\x1b\\\x1b[48;2;1;2;3ma\x1b]8;;\x1b\\\x0eq\x1b[49m\nx\x0fx", "a─\n│x", []string{"0:0-1 bg=rgb(1,2,3) a─"},
		},
		"blank cells are no highlight": {"a\x1b[7m  ", "a", nil},
		"the backdrop is no highlight": {"\x1b[44mblue blue blue \x1b[49mx", "blue blue blue x", []string{"0:15-15 bg=default x"}},
	} {
		grid := parse(20, test.styled)
		want(t, name, grid.Lines(), strings.Split(test.text, "\n")...)
		want(t, name, describe(grid.Highlights(30)), test.spans...)
	}
}

func TestHighlightsKeepTheSelection(t *testing.T) {
	want(t, "rarest", describe(parse(80, "\x1b[47mone\ntwo\n\x1b[41mthree").Highlights(2)), "0:0-2 bg=white one", "2:0-4 bg=red three")

	const blue, white = "\x1b[44m", "\x1b[47m"
	margin := blue + strings.Repeat(" ", 10)
	dialog := parse(27, margin+white+"│ one │"+margin+"\n"+margin+white+"│ "+blue+"two"+white+" │"+margin+"\n"+margin+white+"│ six │"+margin)
	want(t, "in the backdrop's colour", describe(dialog.Selections(8, nil)), "1:12-14 bg=blue two")
	want(t, "in a changed row", describe(parse(80, "\x1b[41ma\n\n\x1b[42mchosen").Selections(1, []int{2})), "2:0-5 bg=green chosen")
}

// The widths are those that each version of tmux gave its cursor, less the space that 3.4 adds to a capture.
func TestEmojiTakeTheColumnsThatTmuxGivesThem(t *testing.T) {
	for text, widths := range map[string][]int{
		"👍🏽": {4, 4, 2, 2}, "❤\ufe0f": {1, 1, 1, 2}, "👨\u200d👩\u200d👧": {6, 2, 2, 2}, "🇯🇵": {2, 2, 2, 2}, "e\u0301": {1, 1, 1, 1}, "日": {2, 2, 2, 2},
	} {
		for joining, width := range widths {
			want(t, text, Parse([]string{text + "|"}, 20, Joining(joining)).Find("|"), Point{0, width})
		}
	}
}

func TestRuns(t *testing.T) {
	var got []string
	for _, r := range parse(40, "a \x1b[31m30\x1b[1;4:3;5:3;38;5;208m b \x1b[0;32m  \x1b[0;48;2;1;2;3m \x1b[0;97;100mc").Runs() {
		got = append(got, fmt.Sprintf("%d %q %s %s %s", r.Column, r.Text, r.Style.FG, r.Style.BG, r.Style.Names()))
	}
	want(t, "runs", got, `2 "30" red default `, `5 "b" colour208 default bold underline overline`, `9 " " default rgb(1,2,3) `, `10 "c" brightwhite brightblack `)
}

func TestFind(t *testing.T) {
	grid := parse(40, "Note 日本語 <\x1b[1mN\x1b[0mo>\naaaa Note")
	want(t, "a whole word", grid.Find("No"), Point{0, 13})
	want(t, "twice", grid.Find("Note"), Point{0, 0}, Point{1, 5})
	want(t, "inside a word", grid.Find("本"), Point{0, 7})
	want(t, "without overlaps", grid.Find("aa"), Point{1, 0}, Point{1, 2})
	want(t, "another case", grid.Find("note"))
}

func TestChangedSince(t *testing.T) {
	before, after := parse(9, "same\nstyle\ncleared\n\ntext"), parse(9, "same  \n\x1b[7mstyle\n\n   \n\x1b[0mnext")
	want(t, "rows", after.ChangedSince(before), 1, 2, 4)
}

func TestWindow(t *testing.T) {
	window := Window(5, 3, []Tile{{Grid: parse(2, "日")}, {Grid: parse(2, "cut"), At: Point{2, 0}}, {Grid: parse(2, "a\n\nb"), At: Point{0, 3}}})
	want(t, "lines", window.Lines(), "日│a", "──┤", "cu│b")
}
