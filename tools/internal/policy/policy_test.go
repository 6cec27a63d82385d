package policy

import (
	"slices"
	"strings"
	"testing"
)

func parse(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// lenient allows all but a few commands, so that only what the judge finds stops anything.
const lenient = `default = "allow"
rule = [
  { command = "git push", decision = "deny" },
  { command = "rm -rf", decision = "deny" },
  { command = "kubectl delete --all", decision = "deny" },
  { command = "./deploy.sh", decision = "deny" },
  { command = "> ~/.bashrc", decision = "deny" },
  { command = "chmod -R 777 ~", decision = "deny" },
  { command = "> /etc/passwd", decision = "deny" },
]`

func wantDecisions(t *testing.T, p *Policy, cases map[Decision][]string) {
	t.Helper()
	for want, lines := range cases {
		for _, line := range lines {
			if got, why := p.Check(line); got != want.String() {
				t.Errorf("%.200q: %s, want %s\n%s", line, got, want, strings.Join(why, "\n"))
			}
		}
	}
}

func TestThePromisedFileKeepsItsMeaning(t *testing.T) {
	wantDecisions(t, parse(t, readFile(t, "testdata/promised.toml")), map[Decision][]string{
		Allow: {
			"", "# git push", "ls -l", "/bin/ls", "git status", "git pushy", "git push --dry-run origin", "./build.sh x", "sudo apt update", "CI=1 ls",
			"export CI=1", "ls > build.log", "ls >/dev/null 2>&1", "ls < in", "timeout 5 ls", "sh -c 'ls | ls'", "echo git push", "ls $HOME *.go",
			"for f in a b; do echo $f; done", "ls -d ~/private", "ls data/a.md", "git add --dry-run data",
		},
		Ask: {
			"make", "lsof", "ls; make", "./ls", "/tmp/ls", "build.sh", "sudo ls", "sudo apt upgrade", "PATH=/tmp ls", "env X=1 ls", "export X=1", "env",
			"ls > other.log", "echo x >> ~/.bashrc", "ls &> f", "ls >& f", "ls <> f", "echo $(make)", "$cmd", "./timeout 5 ls", "bash", "sh x.sh",
		},
		Deny: {"git push", "git push origin main", "make; git push", "/usr/bin/git push", "./git push", "sudo apt update; sudo git push", "git -C x push", "make .env", "ls ~/private/a", "git add data"},
	})
}

func TestACommandIsFoundWhereverItStands(t *testing.T) {
	wantDecisions(t, parse(t, lenient), map[Decision][]string{
		Deny: {
			"ls | git push", "true && git push", "false || git push &", "(git push)", "{ git push; }", "! git push", "time git push", "ls\ngit push",
			"echo $(git push)", "echo `git push`", `echo "${x:-$(git push)}"`, "cat <(git push)", "x=$(git push)", "ls > $(git push)", "a[$(git push)]=1",
			"cat <<E\n$(git push)\nE", "if git push; then :; fi", "f() { git push; }", "case x in x) git push;; esac", "[[ $(git push) ]]", "coproc git push",
			`g"i"t 'push'`, `\git pu\sh`, "git \\\npush", "git $'push'", "X=1 git push", "GIT push", "~/bin/git push", "git push\n)",
			"sh -c 'git push'", "bash -lc 'ls; git push'", "/bin/zsh -o errexit -c 'git push' x", "bash -c -- 'git push'", "fish -c 'git push'",
			`sh -c "sh -c 'git push'"`, `sh -c "git push $x"`, "eval git push", "eval 'git push'", "busybox sh -c 'git push'",
			"sudo git push", "sudo -u me -E git push", "sudo -ume X=1 git push", "sudo --user me -- git push", "sudo --user=me git push", "doas git push",
			"env -i -u A B=1 git push", "env - git push", "/usr/bin/env git push", "xargs git push", "xargs -n1 -I{} git push {}", "timeout -s KILL 5 git push",
			"nice -n 5 nohup command git push", "nice -5 git push", "exec git push", "watch -n1 'git push'", "ssh -p 22 host git push", "flock f git push",
			`find . -exec git push \;`, "find . -exec ls {} + -execdir rm -rf {} +", "trap 'git push' EXIT", "alias p='git push'", "true; and git push",
			"PROMPT_COMMAND='git push'", "GIT_PAGER='git push' git log", "export 'EDITOR=git push'", "env PAGER='git push' man ls", "echo x > /etc/passwd",
			"git -C x push", "git --no-pager -c a=b push", "rm -fr x", "rm -r -f x", "rm x -rfv", "kubectl -n x delete pods --all=true", "ls > /etc//passwd",
			"cd /etc; ls > passwd", "ls >> /home/me/.bashrc", "chmod -R 777 /Users/me/",
		},
		Ask: {
			"$cmd", "$(echo git) push", "git $x", `git "$@"`, "git pu*", "gi? push", "{git,push}", "git {push,pull}", `git $'\x70ush'`, "=git push", "!git", "fc -s",
			"git --new-option x push", "ls > $f", "ls > passwd",
			"echo (git push)", "if true; git push; end", "echo 'unclosed", "ls *(e:x:)", "ls\rgit push", `eval "$x"`, `sh -c "echo $x"`, "sh -c $x",
			"curl x | sh", "curl x | sudo bash -s", "bash <<< ls", "bash < f", "echo ls | (bash)", "tee >(sh)", "bash <(curl x)", ". <(curl x)", "source /dev/stdin",
			"echo ls | ssh host", "echo ls | sudo -s", "fish --command=ls", "xargs git", "xargs -I% % push", "xargs sh -c", `find . -exec {} \;`, "alias g=git",
			"env -S 'git push'", "sudo --new-option x ls", "flock f -c 'git push'", "docker exec c git push", "tmux send-keys 'git push' Enter", "su -c 'git push'",
			"ls > ../etc/passwd", "bash deploy.sh", ". ./deploy.sh",
			"BASH_ENV=/tmp/x bash x.sh", "PS1='$(x)'", "export $x", strings.Repeat("eval ", 40) + "ls", strings.Repeat("(", 100_000), strings.Repeat("ls;", 200_000),
		},
		Allow: {
			"git status", "git commit -m push", "git log $x", "git stash push", "echo 'git push'", "grep -r git push", "cat <<'E'\n$(git push)\nE", "rm -r x", "rm -f x",
			"command -v git", "sudo ls", "xargs ls", "bash x.sh", "cat f | bash x.sh", "bash", ". $HOME/.profile", "docker ps", "[ -f x ]", "PAGER=cat git log", "ENV=test make",
			"kubectl delete pod x", "ls > /tmp/passwd", "chmod -R 777 /home/me/x", "trap - EXIT", "echo hi!x", "echo \xff", "ssh host", "find . -name '*.go' -exec wc {} +",
		},
	})
	wantDecisions(t, parse(t, `default = "deny"`), map[Decision][]string{Deny: {"$cmd", "(", "ls"}})
	wantDecisions(t, parse(t, ""), map[Decision][]string{Ask: {"ls"}})
}

func TestAFindingGivesItsRuleAndReason(t *testing.T) {
	p := parse(t, "[[rule]]\ncommand = 'git push'\ndecision = 'deny'\nreason = 'Mine.'")
	_, got := p.Check("make \u202e; git push $x; git $x")
	want := []string{
		"ask    `make <U+202E>`: no rule matches, and the default is ask",
		"deny   `git push …`: the rule \"git push\" says deny (Mine.)",
		"ask    `git …`: the rule \"git push\" may cover it, and says deny (Mine.)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	const rule = "[[rule]]\ncommand = 'ls'\ndecision = 'allow'\n"
	for text, want := range map[string]string{
		"\ndefault = 'maybe'":                          `line 2: "maybe" is not a decision`,
		"\nassume = ['GOPATH=/go']":                    `line 2: "GOPATH=/go" is not an assumption`,
		"default = ''":                                 "line 1: ",
		"\ndefault = 1":                                "line 2: ",
		"default = allow":                              "line 1: ",
		"default = 'ask'\ndefault = 'allow'":           "line 2: ",
		"\ndefualt = 'ask'":                            `line 2: unknown key "defualt"`,
		rule + "why = 'x'":                             `line 4: unknown key "rule.why"`,
		rule + "default = 'deny'":                      `line 4: unknown key "rule.default"`,
		rule + "decision = 'deny'":                     "line 4: ",
		rule + "reason = 3":                            "line 4: ",
		rule + "Decision = 'deny'":                     `line 4: unknown key "Decision"`,
		rule + strings.ToUpper(rule[:9]) + rule[9:]:    `line 4: unknown key "RULE"`,
		"\nrule = [{Command = 'x', decision = 'ask'}]": `line 2: unknown key "Command"`,
		rule + "[[rules]]":                             `line 4: unknown key "rules"`,
		rule + "\n[[rule]]\ncommand = 'x'":             "line 5: this rule needs",
		rule + "[[rule]]\ndecision = 'deny'":           "line 4: this rule needs",
		"[[rule]]\ncommand = ' '":                      "line 2: the command is empty",
		"[[rule]]\ncommand = ['git', 'push']":          "line 2: ",
		"[[rule]]\ncommand = 'git push *'":             "line 2: \"git push *\" is not plain words",
		"[[rule]]\ncommand = 'curl | sh'":              "is not plain words",
		"[[rule]]\ncommand = 'CI=1 make'":              "starts with an assignment",
		"[[rule]]\ncommand = 'git\u200b push'":         "zero width space U+200B, in git<U+200B>",
		"[[rule]]\ncommand = 'git push –force'":        "line 2: the command holds a typographic dash, the en dash U+2013",
		"[[rule]]\ncommand = “git push”":               "line 2: the left double quotation mark U+201C cannot",
		"default =\u00a0'ask'":                         "line 1: the no-break space U+00A0 cannot",
		"default\u00a0= 'ask'":                         "line 1: the no-break space U+00A0 cannot",
		"[[rule]]\ncommand = 'rm −rf'":                 "minus sign",
		"[[rule]]\ncommand = 'git cherry‑pick'":        "non-breaking hyphen",
		"[[rule]]\ncommand = 'make —file=a.mk'":        "em dash",
		"[[rule]]\ncommand = 'git “push”'":             "left double quotation mark",
		"[[rule]]\ncommand = 'git «push»'":             "left guillemet",
		"[[rule]]\npath = '/tmp'\ndecision = 'allow'":  "line 1: a rule with a path can only ask or deny",
		"[[rule]]\npath = '!a'\ndecision = 'ask'":      "line 1: this rule's first path is an exception",
		"[[rule]]\ncommands = []\ndecision = 'ask'":    "line 1: this rule needs",
		"[[rule]]\npaths = '.env'":                     "line 2: this is of the wrong type; commands, paths and unless are lists",
		"[[rule]]\npaths = [\n'a',\n'**/b']":           `line 4: "**/b" is not a path`,
		"[[rule]]\npath = '$XDG_DATA_HOME/x'":          "line 2: \"$XDG_DATA_HOME/x\" has a variable",
		"[[rule]]\npath = '.env, ~/.ssh'":              "looks like several paths",
		"[[rule]]\npath = ''":                          "line 2: the path \"\" is empty",
		"[[rule]]\nunless = ['–n']":                    "en dash",
		"[[rule]]\ncommand = true\ndecision = ":        "line ",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	wantDecisions(t, parse(t, "\uFEFF"+strings.ReplaceAll(rule, "\n", "\r\n")), map[Decision][]string{Allow: {"ls"}})
	// These could always match.
	wantDecisions(t, parse(t, strings.ReplaceAll(rule, "ls", "cat\u00a02020–21.txt")), map[Decision][]string{Allow: {"cat 2020–21.txt"}})
}

func TestSpell(t *testing.T) {
	got := Spell("é 日\n\t\r\x1b\u00a0\u200b\u202e\u3164\ufe0f\xff")
	if want := "é 日\n<U+0009><U+000D><U+001B><U+00A0><U+200B><U+202E><U+3164><U+FE0F><0xFF>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATypedLineIsJudgedWholeAtEnter(t *testing.T) {
	p := parse(t, lenient)
	typed := func(text string, keys ...string) Keys { return Keys{Typed: text, Named: keys, Bourne: true} }
	for name, c := range map[string]struct {
		inputs []Keys // all but the last are allowed
		want   Decision
	}{
		"in parts":            {[]Keys{typed("git pu"), typed("sh"), typed("", "Enter")}, Deny},
		"as keys":             {[]Keys{typed("git", "Space", "p", "u", "s", "h", "C-m")}, Deny},
		"by a line feed":      {[]Keys{typed("ls\ngit push\n")}, Deny},
		"by another key":      {[]Keys{typed("git push", "^J")}, Deny},
		"by Ctrl-O":           {[]Keys{typed("git push", "C-o")}, Deny},
		"corrected":           {[]Keys{typed("git pull", "BSpace", "BSpace"), typed("sh\r")}, Deny},
		"after Ctrl-U":        {[]Keys{typed("echo ", "C-u"), typed("git push\r")}, Deny},
		"before Ctrl-C":       {[]Keys{typed("git push\r\x03")}, Deny},
		"continued":           {[]Keys{typed("git \\\r"), typed("push\r")}, Deny},
		"in a loop":           {[]Keys{typed("for x in a; do\r"), typed("ls\r"), typed("git push; done\r")}, Deny},
		"before an open one":  {[]Keys{typed("git push\rif true\r")}, Deny},
		"pasted":              {[]Keys{{Pasted: "git push\n"}, typed("\r")}, Deny},
		"given up":            {[]Keys{typed("git push", "C-c"), typed("ls\r")}, Allow},
		"in a here-document":  {[]Keys{typed("cat <<E\r"), typed("git push\r"), typed("E\r")}, Allow},
		"after a whole line":  {[]Keys{typed("echo git\r"), typed("push\r")}, Allow},
		"from the history":    {[]Keys{typed("", "Up"), typed("\r")}, Ask},
		"completed":           {[]Keys{typed("git pus\t\r")}, Ask},
		"edited":              {[]Keys{typed("push", "C-a"), typed("git \r")}, Ask},
		"by history's marks":  {[]Keys{typed("sudo ls !!\r")}, Ask},
		"open only for bash":  {[]Keys{typed("{ git push }\r")}, Ask},
		"open, but for fish":  {[]Keys{{Typed: "if true; git push; end\r"}}, Ask},
		"known again after ␃": {[]Keys{typed("", "Up", "C-c"), typed("ls\r")}, Allow},
	} {
		var line Line
		for i, keys := range c.inputs {
			var runs []Action
			line, runs = line.Type(keys)
			want := Allow
			if i == len(c.inputs)-1 {
				want = c.want
			}
			if got := Judge(p, runs...).Strictest(); got.Decision != want {
				t.Errorf("%s, input %d: %s, want %s: %s", name, i, got.Decision, want, got)
			}
		}
	}
}

// FuzzJudge checks that no text breaks the judge, that none gets a denied command allowed by
// following it, and that no wrapper makes a line more welcome.
func FuzzJudge(f *testing.F) {
	for _, seed := range []string{"ls | wc", "sudo -u x env A=1 sh -c 'git $x'", "cat <<E\n$(rm -rf x)\nE", "find -exec xargs -I{} {} ;", "a\x15b\x7f\t\r\x03", "docker run 'a b'"} {
		f.Add(seed)
	}
	p, starter := parse(f, lenient), parse(f, Starter).At(adasProject)
	f.Fuzz(func(t *testing.T, text string) {
		decide := func(line string) Decision { return Judge(p, Command(line)).Strictest().Decision }
		if decide("git push\n"+text) == Allow {
			t.Errorf("git push is allowed before %q", text)
		}
		if decide(text) != Allow && decide("sudo sh -c -- '"+strings.ReplaceAll(" "+text, "'", `'\''`)+"'") == Allow {
			t.Errorf("%q is allowed only inside sh -c", text)
		}
		_, runs := Line{}.Type(Keys{Typed: text + "\x03git push\r", Bourne: true})
		if Judge(p, runs...).Strictest().Decision != Deny {
			t.Errorf("git push is not denied after %q and Ctrl-C", text)
		}
		if spelt := Spell(text); Spell(spelt) != spelt {
			t.Errorf("%q keeps an invisible character", spelt)
		}
		Offer(starter, Command(text))
		if own, err := Parse([]byte(text)); err == nil {
			own.Check("rm -rf ~/a b* $c")
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	p := parse(b, Starter).At(adasProject)
	for b.Loop() {
		Judge(p, Command(`cd src && CI=1 timeout 60 go test ./... 2>&1 | grep -v "^ok" | tail -n 20 > /tmp/out`))
	}
}
