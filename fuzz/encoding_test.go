package fuzz

import (
	"fmt"
	"math/bits"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// FuzzEncoding sends text through the argument encoder and the format escaper
// into a real tmux, and reads it back through the field decoder.
func FuzzEncoding(f *testing.F) {
	for _, seed := range []string{"", "a b;", "%1:pause", "~/$g", "##[x]#{pid},}", "\\012\t\n!n\x1f\xff\"'", "A=b", "é\r", "a\x00b"} {
		f.Add(seed)
	}
	server := tmuxtest.New(f, "")
	server.Session("main", "cat")
	attach := exec.Command(tmuxtest.Binary(), "-u", "-N", "-S", server.Socket, "-C", "attach")
	attach.Env = server.Env()
	conn, err := controlmode.Start(f.Context(), attach, controlmode.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = conn.Close() })

	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 1000 {
			t.Skip("tmux gives up on a format that takes long to expand")
		}
		reply, err := conn.Do(t.Context(),
			controlmode.Cmd("set-option", "-g", "--", "@argument", text),
			controlmode.Cmd("set-option", "-gF", "--", "@format", controlmode.EscapeFormat(text)),
			controlmode.Cmd("list-sessions", "-F", controlmode.Field("@argument")+"\t"+controlmode.Field("@format")),
		)
		if hasNUL := strings.Contains(text, "\x00"); hasNUL != (err != nil) {
			t.Fatalf("error %v", err)
		} else if hasNUL {
			return
		}
		if lines := reply.Lines(); len(lines) != 1 || !slices.Equal(controlmode.SplitFields(lines[0]), []string{text, text}) {
			t.Fatalf("tmux returned %q", lines)
		}
	})
}

// FuzzFields checks the decoder against both ways in which tmux prints a field,
// and that it takes any line.
func FuzzFields(f *testing.F) {
	f.Add("a\tb\nc\x1f\\$g\xff!", `!n\012\`)
	hide := strings.NewReplacer("!", "!e", "\n", "!n", "\t", "!t", `\`, "!b")
	escape := strings.NewReplacer("\r", `\r`, "\a", `\a`, "\x1f", `\037`, "\xff", `\377`, "$", `\$`)
	f.Fuzz(func(t *testing.T, a, b string) {
		line := hide.Replace(a) + "\t" + escape.Replace(hide.Replace(b))
		if got := controlmode.SplitFields(line); !slices.Equal(got, []string{a, b}) {
			t.Fatalf("%q gave %q", line, got)
		}
		if got := controlmode.SplitFields(a); len(got) != strings.Count(a, "\t")+1 {
			t.Fatalf("%q gave %q", a, got)
		}
	})
}

// FuzzLayout checks that an accepted layout names the panes reported for it.
func FuzzLayout(f *testing.F) {
	for _, stream := range recordedStreams(f) {
		for line := range strings.Lines(string(stream)) {
			if words := strings.Fields(line); len(words) > 2 && words[0] == "%layout-change" {
				f.Add(words[2][len("abcd,"):])
			}
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		var sum uint16
		for _, b := range []byte(body) {
			sum = bits.RotateLeft16(sum, -1) + uint16(b)
		}
		sizes, err := controlmode.LayoutSizes(fmt.Sprintf("%04x,%s", sum, body))
		if (err == nil) != (len(sizes) > 0) {
			t.Fatalf("got %v, %v", sizes, err)
		}
		for pane, size := range sizes {
			if !strings.Contains(body, pane[1:]) || size.Width < 1 || size.Height < 1 {
				t.Fatalf("got %s %v", pane, size)
			}
		}
	})
}
