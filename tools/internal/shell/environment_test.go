package shell

import (
	"maps"
	"testing"
)

func TestAReportIsReadWholeOrNotAtAll(t *testing.T) {
	want := Variables{"PLAIN": "a b", "ODD": "\"$x\" `y`\\\n\x01é", "EMPTY": "", ":f f": "f() {}"}
	for name, text := range map[string]string{
		"zsh": "/a\nb\x00/left\x00PLAIN=a b\x00ODD=" + want["ODD"] + "\x00EMPTY=\x00SHLVL=2\x00:f f=f() {}\x00\x00",
		"bash": "/a\nb\n\x00/left\x00declare -x PLAIN=\"a b\"\ndeclare -x ODD=$'\"$x\" `y`\\\\\\n\\001\\303\\251'\ndeclare -x EMPTY=\"\"\n" +
			"declare -x OLDPWD\ndeclare -ax LIST=([0]=\"1\")\ndeclare -x SHLVL=\"2\"\n\x00:v PLAIN=declare -x\x00:v gone=\x00:f f=f() {}\x00\x00",
	} {
		if got, whole := ParseReport(text); !whole || got.Dir+got.Left != "/a\nb/left" || !maps.Equal(got.Variables, want) {
			t.Errorf("%s: got %q, %v", name, got, whole)
		}
		for end := range len(text) {
			if got, whole := ParseReport(text[:end]); whole {
				t.Errorf("%s: its first %d bytes gave %q", name, end, got)
			}
		}
	}
}
