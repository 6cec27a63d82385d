package match

import "testing"

func TestFoldLowersOnlyASCIICapitals(t *testing.T) {
	if got := string(fold(nil, []byte("@AZ[É\xc1"))); got != "@az[É\xc1" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAMatchThatEndsInsideAWordCouldGrow(t *testing.T) {
	for _, c := range []struct {
		pattern, line string
		want          bool
	}{
		{`port \d+`, "on port 808", true},
		{`http://\S+`, "see http://localhost:", true},
		{`v[a-z]+`, "vi", true},
		{`port \d{4}`, "on port 8081", false},
		{`ready|failed`, "ready", false},
		{`done|\d`, "done", false},
		{`Password:.*`, "Password: ", false},
		{`>\s*$`, "db>", false},
	} {
		p, err := compile(c.pattern, Options{Regex: true})
		if got := p.couldGrow([]byte(c.line)); err != nil || got != c.want {
			t.Errorf("%s on %q: got %v, %v", c.pattern, c.line, got, err)
		}
	}
}
