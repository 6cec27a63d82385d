package tmuxformat

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestRefusals(t *testing.T) {
	for format, reason := range map[string]string{
		"#{?a,#(x)}":                       "runs a program",
		"#{q;T:a}":                         "expand a value again",
		"#{l;E:a}":                         "not a variable",
		"#{s/a/#{b}/:c}":                   "plain text",
		`#{s/a/b\/:c}`:                     "plain text",
		"#{R:a,99999}":                     "allowed",
		"#{p9999:a}":                       "padding",
		"#{p2000000000:a}":                 "allowed",
		"#{e|+|f|999999999:1,1}":           "allowed",
		"#{?client_created,a,b}":           "crashes",
		"#{t:@big}":                        "own times",
		"#{m/r:(a+)+,b}":                   "could hang",
		`#{m/r:(a)\1,b}`:                   "could hang",
		"#{C/r:#{@pattern}}":               "could hang",
		"#{m/r:(a)%z,b}":                   "strftime",
		"#{S:#{S:a}}":                      "loop",
		"#{S:#{W:#{P:#{p999:a}#{p99:a}}}}": "busy",
		"#{" + strings.Repeat("s/./0123456789/;", 4) + "n:a}": "busy",
		strings.Repeat("#{?a,", 17):                           "nested",
		strings.Repeat("#S", 129):                             "128",
		strings.Repeat("a", 4097):                             "limit",
		"#{a":                                                 "not closed",
	} {
		if _, err := Inert(format, nil); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.80q: got %v, want an error with %q", format, err, reason)
		}
	}
}

func randomFormat(r *rand.Rand, depth int) string {
	pick := func(words string) string { list := strings.Fields(words); return list[r.IntN(len(list))] }
	var out strings.Builder
	for range 1 + r.IntN(3) {
		if depth == 0 || r.IntN(3) == 0 {
			out.WriteString(pick(`# ## ##( ( (>ran) ) , #, } #} { : ; % %% %Z %n #[ ] ? E: T; l: \ #S #{@job} #{a:35} @job 1`))
			continue
		}
		mods := pick(`? ? l: a: b: n: w: q: q/e: =3: =/1/%: =/1/E: p5: s/x/(/: s|.|%|: s,a,E: s/^//: s/$/\0/i: s!a|!!: e|+: e|%: m: m/r: C: N/s: S: W: P: ==: ||: t/f/#:%:`)
		if r.IntN(4) == 0 {
			mods = strings.TrimSuffix(mods, ":") + ";" + pick("l: n: q: s/(.)/\\1/: S: E: =-2: ?")
		}
		body := "@job"
		if r.IntN(4) > 0 {
			body = randomFormat(r, depth-1) + "," + randomFormat(r, depth-1)
		}
		out.WriteString("#{" + mods + body + "}")
	}
	return out.String()
}

// With -v, tmux itself reports each #(...) that it finds.
func TestTmuxFindsNoJobInWhatIsAllowed(t *testing.T) {
	tmux := tmuxtest.New(t, "set -g @job '#(>ran)'")
	pane := tmux.Session("work", "cat")
	trace := func(formats ...string) string {
		var script strings.Builder
		for _, format := range formats {
			line, err := controlmode.Line(controlmode.Cmd("display-message", "-v", "-p", "-t", pane, "--", format))
			if err != nil {
				t.Fatal(err)
			}
			script.WriteString(line + "\n")
		}
		path := filepath.Join(tmux.Dir, "script")
		if err := os.WriteFile(path, []byte(script.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		return tmux.Run("source-fil", path)
	}
	const sign = "found #():"
	if !strings.Contains(trace("#{s|a|#{@job}|:host}"), sign) {
		t.Fatal("tmux does not report jobs, so this test shows nothing")
	}

	r, looseHash := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`#([^{]|$)`)
	var allowed []string
	for len(allowed) < 1500 {
		format := randomFormat(r, r.IntN(4))
		if inert, err := Inert(format, nil); err == nil {
			if looseHash.MatchString(inert) {
				t.Fatalf("%q became %q", format, inert)
			}
			allowed = append(allowed, inert)
		}
	}
	if traced := trace(allowed...); strings.Contains(traced, sign) {
		at := strings.Index(traced, sign)
		t.Errorf("tmux found a job after:\n%s", traced[max(0, at-1000):at])
	}
}
