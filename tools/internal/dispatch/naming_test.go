package dispatch

import "testing"

func TestOnlyOurOwnWordsGetTheAgentsLetter(t *testing.T) {
	n := naming{qualified: true, agentIDs: []string{"$9"}}
	for text, want := range map[string]string{
		"%3 starts at row 0; pane %12.":             "%a3 starts at row 0; pane %a12.",
		`session "$9" is gone; there is "$1" ($0)`:  `session "$a9" is gone; there is "$1" ($a0)`,
		"$0:@2 does not exist":                      "$a0:@a2 does not exist",
		"pane %3 runs `kill %1 $2`, in /tmp/a%20b":  "pane %a3 runs `kill %1 $2`, in /tmp/a%20b",
		"pane %a3 shows \"say \\\" %1\"\n    fg %1": "pane %a3 shows \"say \\\" %1\"\n    fg %1",
		"it is 30% of me@1, %3x":                    "it is 30% of me@1, %3x",
	} {
		if got := n.prose(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
