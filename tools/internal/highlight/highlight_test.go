package highlight

import (
	"slices"
	"testing"
)

func TestRead(t *testing.T) {
	for name, test := range map[string]struct {
		styled []string
		rows   []string
		spans  []Span
	}{
		"a foreground is no highlight": {[]string{"\x1b[38;5;41ma\x1b[38;2;7;44;7mb\x1b[4:3;58;5;7mc"}, []string{"abc"}, nil},
		"style carries over rows":      {[]string{"a\x1b[7mb", "c\x1b[0md"}, []string{"ab", "cd"}, []Span{{0, 1, 1, "b", "reverse"}, {1, 0, 0, "c", "reverse"}}},
		"tabs and wide characters":     {[]string{"日\t\x1b[102m本\x1b[49m."}, []string{"日\t本."}, []Span{{0, 8, 9, "本", "bg=brightgreen"}}},
		"links and line drawing": {
			[]string{"\x1b]8;id=m;http://m\x1b\\\x1b[48;2;1;2;3ma\x1b]8;;\x1b\\\x0eq\x0f"}, []string{"aq"}, []Span{{0, 0, 1, "aq", "bg=rgb(1,2,3)"}},
		},
		"blank cells are no highlight": {[]string{"a\x1b[7m  "}, []string{"a  "}, nil},
		"the backdrop is no highlight": {[]string{"\x1b[44mblue blue blue \x1b[49mx"}, []string{"blue blue blue x"}, []Span{{0, 15, 15, "x", "bg=default"}}},
	} {
		if got := Read(test.styled, 20); !slices.Equal(got.Rows, test.rows) || !slices.Equal(got.Spans, test.spans) {
			t.Errorf("%s: got %q and %v", name, got.Rows, got.Spans)
		}
	}
}

func TestRarestKeepsTheSelection(t *testing.T) {
	got := Read([]string{"\x1b[47mone", "two", "\x1b[41mthree"}, 80).Rarest(2)
	if want := []Span{{0, 0, 2, "one", "bg=white"}, {2, 0, 4, "three", "bg=red"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
