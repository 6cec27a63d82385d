package controlmode_test

import (
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cm "github.com/panewire/panewire/controlmode"
)

func awkwardTexts() []string {
	pieces := []string{
		"#", "##[", "#{pid}", "#(true)", "[", "{", "}", ",", ";", "%", "%if", "%1", "$g", "$1", "~", "~/x", `\`, `\012`, `\$`, `"`, "'",
		"!", "!n", "e", "b", "A=b", "-x", "@", ":", " ", "\t", "\n", "\r", "\x1b", "\x7f", "é", "\xff", "%1:pause",
	}
	texts := append([]string{""}, pieces...)
	for b := 1; b < 256; b++ {
		texts = append(texts, string([]byte{byte(b)}))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var text string
		for range 6 {
			text += pieces[random.IntN(len(pieces))]
		}
		texts = append(texts, text)
	}
	return texts
}

func TestTextRoundTripsThroughTmux(t *testing.T) {
	f := connect(t, "", cm.Options{})
	read := cm.Cmd("list-sessions", "-F", cm.Field("@plain")+"\t#{session_id}\t"+cm.Field("@nested")+"\t"+cm.Field("@format")+"\t"+cm.Field("@branch"))
	for _, text := range awkwardTexts() {
		nested, err := cm.Line(cm.Cmd("set-option", "-g", "--", "@nested", text))
		if err != nil {
			t.Fatal(err)
		}
		lines := f.do(
			cm.Cmd("set-option", "-g", "--", "@plain", text),
			cm.Cmd("if-shell", "-F", "1", nested),
			cm.Cmd("set-option", "-gF", "--", "@format", cm.EscapeFormat(text)),
			cm.Cmd("set-option", "-gF", "--", "@branch", "#{?pid,"+cm.EscapeFormat(text)+",no}"),
			read,
		)
		wantLines(t, cm.SplitFields(strings.Join(lines, "\t")), text, "$0", text, text, text)
	}
}

func TestLineCanBeSourced(t *testing.T) {
	f := connect(t, "", cm.Options{})
	text := strings.Join(awkwardTexts(), "")
	line, err := cm.Line(cm.Cmd("set-option", "-g", "@v", text))
	path := filepath.Join(f.server.Dir, "sourced")
	if err != nil || os.WriteFile(path, []byte(line), 0o600) != nil {
		t.Fatal("could not write the file", err)
	}
	f.server.Run("source-file", path)
	wantLines(t, cm.SplitFields(f.do(cm.Cmd("list-sessions", "-F", cm.Field("@v")))[0]), text)
}

func TestEveryCommandIsAbbreviatedToItself(t *testing.T) {
	f := connect(t, "", cm.Options{})
	for _, name := range f.do(cm.Cmd("list-commands", "-F", "#{command_list_name}")) {
		short, _ := cm.Line(cm.Cmd(name))
		if short == name {
			t.Errorf("%s is not abbreviated", name)
		}
		// Binding a key parses the command without running it.
		_, err := f.Do(t.Context(), cm.Cmd("bind-key", "-T", "probe", "x", short+" -'?'"))
		if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "ambiguous") {
			t.Errorf("%s as %s: %v", name, short, err)
		}
	}
}

func TestVersionOrder(t *testing.T) {
	ascending := []string{"openbsd-6.8", "tmux 3.2a\n", "3.3", "openbsd-7.4", "3.6-rc", "3.6-rc2", "3.6", "3.7c", "next-3.8", "3.8", "3.10", "master"}
	for i, text := range ascending {
		v, err := cm.ParseVersion(text)
		if err != nil || !strings.Contains(text, v.String()) {
			t.Fatalf("%q: %q, %v", text, v, err)
		}
		for j, other := range ascending {
			if v.AtLeast(other) != (i >= j) {
				t.Errorf("%q.AtLeast(%q) = %v", text, other, i < j)
			}
		}
	}
	for _, text := range []string{"", "tmux", "3", "3.3ab", "openbsd-x", "screen 4.9"} {
		if v, err := cm.ParseVersion(text); err == nil || v.AtLeast("1.0") {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestLayoutSizes(t *testing.T) {
	f := connect(t, "", cm.Options{})
	f.do(cm.Cmd("split-window", "-h", "cat"), cm.Cmd("split-window", "-v", "cat"))
	want := map[string]cm.Size{}
	for _, line := range f.do(cm.Cmd("list-panes", "-F", "#{pane_id} #{pane_width} #{pane_height}")) {
		var id string
		var size cm.Size
		_, _ = fmt.Sscan(line, &id, &size.Width, &size.Height)
		want[id] = size
	}
	layout := f.do(echo("#{window_layout}"))[0]
	if got, err := cm.LayoutSizes(layout); err != nil || len(got) != 3 || !maps.Equal(got, want) {
		t.Errorf("%s: got %v, %v; want %v", layout, got, err, want)
	}
	if _, err := cm.LayoutSizes(layout + "0"); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("a wrong checksum: %v", err)
	}
	for body, valid := range map[string]bool{
		"9x9,0,0,1": true, "9x9,0,0[9x9,0,0,1,4x4,-1,2,2]<4x4,-1,2,2>": true,
		"": false, "9x9,0,0": false, "9x9,0,0{}": false, "9x9,0,0{4x9,0,0,1,4x9,5,0,2]": false, "9x9,0,0,1x": false,
		"9x9,0,0{4x9,0,0,1,4x9,5,0,1}": false, "0x9,0,0,1": false, "9x9,-1,0,1": false, "99999999999x9,0,0,1": false,
	} {
		var sum uint16
		for _, b := range []byte(body) {
			sum = bits.RotateLeft16(sum, -1) + uint16(b)
		}
		if _, err := cm.LayoutSizes(fmt.Sprintf("%04x,%s", sum, body)); (err == nil) != valid {
			t.Errorf("%q: %v", body, err)
		}
	}
}
