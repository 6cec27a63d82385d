package mouse

import "testing"

func TestClick(t *testing.T) {
	for _, c := range []struct {
		encoding    Encoding
		button      Button
		row, column int
		want        string // empty for a refusal
	}{
		{SGR, Right, 0, 2999, "\x1b[<2;3000;1M\x1b[<2;3000;1m"},
		{SGR, WheelDown, 4, 2, "\x1b[<65;3;5M"},
		{Bytes, Middle, 0, 222, "\x1b[M!\xff!\x1b[M#\xff!"},
		{Bytes, Left, 223, 0, ""},
		{UTF8, WheelUp, 1, 200, "\x1b[M`é\""},
		{UTF8, Left, 0, 2015, ""},
	} {
		if got, err := c.encoding.Click(c.button, c.row, c.column); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
