package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/panewire/panewire/tools/internal/cells"
)

func drawn(t testing.TB, width int, rows []string, cursor *cells.Point) (Picture, image.Image) {
	t.Helper()
	p, err := Draw(cells.Parse(rows, width, cells.WidensEmoji), cursor)
	if err != nil {
		t.Fatal(err)
	}
	return p, decode(t, p.PNG)
}

func decode(t testing.TB, file []byte) image.Image {
	t.Helper()
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func characters(from, to rune) (text string) {
	for c := from; c <= to; c++ {
		text += string(c) + " "
	}
	return text
}

func swatches(from, to int) (text string) {
	for n := from; n <= to; n++ {
		text += fmt.Sprintf("\x1b[48;5;%dm ", n)
	}
	return text + "\x1b[0m"
}

func TestPicturesMatchTheirSnapshots(t *testing.T) {
	for name, rows := range map[string][]string{
		"text": {
			"plain \x1b[1mbold \x1b[3mboth\x1b[0m \x1b[3mitalic\x1b[0m \x1b[2mdim\x1b[0m \x1b[4munder\x1b[0m \x1b[7mreverse\x1b[0m \x1b[9mstrike\x1b[0m [\x1b[8mhidden\x1b[0m]",
			"日本語のテキスト \x1b[1m太字\x1b[0m ｶﾅ 中文 한국어 Привет Ångström e\u0301 |",
			"✔ ✗ ➜ ❯ ⚠ ✻ 😀 👍🏽 ❤\ufe0f \uf115\ttab",
		},
		"colors": {swatches(0, 15) + " \x1b[31mred \x1b[1mbright \x1b[0;38;2;255;128;0mtrue\x1b[0m", swatches(16, 79), swatches(192, 255)},
		"shapes": {
			"┌─┬─┐╔═╦═╗┏━┳━┓╭─╮╒╤╕╓╥╖ \x1b[44m a \x1b[34;42m\ue0b0\x1b[30m \ue0a0 b \ue0b1 \x1b[0;32m\ue0b4\x1b[0m " + characters('\ue0b0', '\ue0bb'),
			"├─┼─┤╠═╬═╣┣━╋━┫│ │╞╪╡╟╫╢ ⠁⠂⠄⡀⠈⠐⠠⢀⣿⣿ ▁▂▃▄▅▆▇█", "└─┴─┘╚═╩═╝┗━┻━┛╰─╯╘╧╛╙╨╜ ██▀▄",
			characters('─', '┟'), characters('┠', '┿'), characters('╀', '╟'), characters('╠', '╿'), characters('▀', '▟'),
		},
	} {
		p, got := drawn(t, 64, rows, &cells.Point{Row: 1, Column: 3})
		path := "testdata/" + name + ".png"
		if os.Getenv("UPDATE_SNAPSHOTS") == "1" {
			if err := os.WriteFile(path, p.PNG, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Processors round floating point differently, which can move an edge by one of its 16 samples.
		want := decode(t, file).(*image.RGBA)
		for i, value := range got.(*image.RGBA).Pix {
			if want.Rect != got.Bounds() || max(value, want.Pix[i])-min(value, want.Pix[i]) > 16 {
				t.Errorf("%s differs at %d,%d; if that is meant, run with UPDATE_SNAPSHOTS=1", path, i%want.Stride/4, i/want.Stride)
				break
			}
		}
	}
}

func TestLinesJoinAtEveryScale(t *testing.T) {
	for _, width := range []int{10, 240, 330, 650} {
		p, picture := drawn(t, width, []string{"─┼─", " │"}, nil)
		for x := range 3 * p.Cell.X {
			if picture.At(x, (p.Cell.Y-1)/2) != color.Color(defaultFG) {
				t.Fatalf("cells of %v: a gap at x=%d", p.Cell, x)
			}
		}
		for y := range 2 * p.Cell.Y {
			if picture.At(p.Cell.X+(p.Cell.X-1)/2, y) != color.Color(defaultFG) {
				t.Fatalf("cells of %v: a gap at y=%d", p.Cell, y)
			}
		}
	}
}

func TestHugeScreensStayWithinTheLimits(t *testing.T) {
	for _, c := range []struct{ width, height, columns, rows int }{{500, 2, 500, 2}, {2, 300, 2, 300}, {10000, 2, 2000, 2}, {2, 10000, 2, 1000}} {
		rows := make([]string, c.height)
		rows[0] = "a日╭⣿\ue0b0▟\x1b[4m\u0301b"
		p, picture := drawn(t, c.width, rows, nil)
		if size := picture.Bounds().Size(); max(size.X, size.Y) > maxSide || p.Columns != c.columns || p.Rows != c.rows || !p.Scaled() {
			t.Errorf("%+v: %d columns and %d rows in %v", c, p.Columns, p.Rows, size)
		}
	}
}

func noise(width, height int) []string {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]string, height)
	for y := range rows {
		var row strings.Builder
		for range width {
			fmt.Fprintf(&row, "\x1b[38;2;%d;%d;0;48;5;%dm%c", random.IntN(256), random.IntN(256), random.IntN(256), '!'+random.IntN(94))
		}
		rows[y] = row.String()
	}
	return rows
}

func TestAPictureWithTooManyBytesIsScaled(t *testing.T) {
	if p, _ := drawn(t, 220, noise(220, 100), nil); len(p.PNG) > maxBytes || !p.Scaled() || p.Columns != 220 || p.Rows != 100 {
		t.Errorf("%d bytes for %d by %d cells of %v", len(p.PNG), p.Columns, p.Rows, p.Cell)
	}
}

// BenchmarkDraw goes from tmux's rows to the PNG, for 120 by 40 cells.
func BenchmarkDraw(b *testing.B) {
	text := strings.Repeat("\x1b[32mfunc\x1b[0m \x1b[1mmain\x1b[0m() { │ 日本語 42 } ", 4)
	for name, rows := range map[string][]string{"text": strings.Split(strings.Repeat(text+"\n", 39), "\n"), "noise": noise(120, 40)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Draw(cells.Parse(rows, 120, cells.WidensEmoji), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
