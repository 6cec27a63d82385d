package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
)

func TestAFilePageSaysWhatItLeavesOut(t *testing.T) {
	const token = "ghp_Zq81xWv0Tk3mB7aa"
	secrets := transcript.Secrets{transcript.NewSecret("TOKEN", "", token, "")}
	row, upToCut := strings.Repeat("x", 98)+"\n", strings.Repeat("x", cut.Brief.Bytes-5)
	for _, c := range []struct {
		piece           string
		start, maxLines int
		want            filePage
	}{
		{"", 1, 9, filePage{}},
		{"", 5, 9, filePage{note: "fewer lines"}},
		{"a\n\n", 1, 2, filePage{text: "a\n\n"}},
		{"a\nb\nc", 4, 2, filePage{text: "a\nb\n", next: 6}},
		{"a\nb", 1, 9, filePage{text: "a\nb", note: "no final newline"}},
		{"a\r\n", 1, 9, filePage{text: "a\r\n", note: "CRLF"}},
		{"caf\xe9\n", 1, 9, filePage{text: "caf\uFFFD\n", note: "not UTF-8"}},
		{"t=" + token + "\n", 1, 9, filePage{text: "t=[secret:TOKEN]\n", note: "masked"}},
		{token[10:] + "\n", 2, 9, filePage{text: "[secret:TOKEN]\n", note: "masked"}},
		{upToCut + token + "\n", 1, 9, filePage{text: upToCut + "[sec", note: "too long"}},
		{strings.Repeat(row, 999)[:textPiece], 1, 999, filePage{text: strings.Repeat(row, 300), next: 301}},
	} {
		got := filePageOf(c.piece, c.start, c.maxLines, secrets)
		if got.text != c.want.text || got.next != c.want.next || !strings.Contains(got.note, c.want.note) ||
			c.want.note == "" && got.note != "" {
			t.Errorf("%.40q from line %d gave %.60q, %d, %q", c.piece, c.start, got.text, got.next, got.note)
		}
	}
}

func TestLinksAreFollowedToAFileThatNeedNotExist(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for link, target := range map[string]string{"here": ".", "dangling": "new/file", "a": "no/../b", "b": "no/../a"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"here/x/y": "x/y", "here/dangling": "new/file", "a": ""} {
		got, err := followLinks(filepath.Join(dir, name), new(255))
		if (err != nil) != (want == "") || err == nil && got != filepath.Join(dir, want) {
			t.Errorf("%s leads to %q, %v; want %q", name, got, err, want)
		}
	}
}
