package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestAStricterRuleKnowsEverySpelling(t *testing.T) {
	p := parse(t, `default = "allow"
rule = [
  { commands = ["rm -rf $HOME", "git push --force", "git branch -D", "docker compose down -v", "find -delete", "cat .env"], decision = "deny" },
  { command = "git push origin main", decision = "allow" },
  { command = "git push --force --dry-run", decision = "allow" },
  { command = "git clean", unless = ["--dry-run", "git clean -i"], decision = "ask" },
]`).At(adasProject)
	wantDecisions(t, p, map[Decision][]string{
		Deny: {
			"rm -Rf ~", "rm --recursive --force ~", "rm --rec --fo ~", "rm -rf $HOME", `rm -rf "${HOME}/"`, "rm a /home/ada -fvr", "rm -rf ~ada", "rm -rf ~/*",
			"rm -rf ../..", "cd; rm -rf .", "cd /home && rm -rf ada", "rm -rf {a,~}", `sh -c "rm -rf $HOME"`, "ssh host rm -rf /home/bob",
			"git push -f", "git push -uf origin x", "git push origin main --force", "git -C x -c a=b push origin +main", "git branch x --force -d",
			"docker compose -f a.yml down --volumes", "find . -name x -delete", "cat -n a ./.env", "cat $PWD/.env",
		},
		Ask: {
			"rm -rf $x", "rm -rf /$x", "rm -rf ~/$x", "rm -rf /home/a*", "cd $x; rm -rf *", "git push origin $x", "git push -n -f", "git clean -fd",
			"git clean $x", "git clean -e -n", "git clean --dry-run=false", "for c in status push; do git $c -f; done", "for f in a; do read f; rm -rf $f; done",
			"t=$(mktemp -d); t=$x; rm -rf $t", "rm -rf ${HOME:-x}", `git -C "$@"`, "t=$(mktemp); sh -c 'rm -rf $t/'",
		},
		Allow: {
			"rm -f *.pyc", "rm -rf build/*", "rm -rf build/$x", "rm -rf {a,b}", "rm -rf $HOME/x", "(cd); rm -rf .", "rm -r ~",
			"git push", "git push origin feature/$x", "git push --force --dry-run", "git push --force-with-lease", `git -C "$d" status`, "git branch -d x",
			`docker compose logs "$x"`, "docker compose run x down -v", "find . -depth -name delete", "git clean -fdn", "git clean -i",
			"for d in a b*; do rm -rf $d; done", `t=$(mktemp -d); rm -rf "$t"`, "t=$(mktemp); trap 'rm -rf $t' EXIT",
		},
	})
	// A rule that allows is no wider than its words.
	wantDecisions(t, parse(t, "rule = [{command = 'rm -f ~/a', decision = 'allow'}]").At(adasProject), map[Decision][]string{
		Allow: {"rm -f ~/a"}, Ask: {"rm -rf ~/a", "rm -f b ~/a", "rm -f ~/a*", "rm -f $HOME/a"},
	})
}

func TestAPathIsGuardedFromEveryProgram(t *testing.T) {
	p := parse(t, `default = "allow"
rule = [
  { paths = [".env", "*.pem", "!public.pem", "~/notes/private", "./data", "$POLICY"], unless = ["ls"], decision = "deny" },
  { command = "head", decision = "allow" },
]`)
	linked := adasProject
	linked.Links = [][2]string{{"/dotfiles/rules.toml", linked.Policy}, {"/mnt/ada", linked.Home}}
	wantDecisions(t, p.At(linked), map[Decision][]string{
		Deny: {
			"head .env", "head sub/.env", `head "$d/.env"`, "head .ENV", "x < .env", "x >> .env", "x --file=.env", "x -f=.env", "git show HEAD:.env", "curl -d @.env x",
			`python3 -c "open('.env')"`, "sudo head a.pem", "head *.pem", "head {a,.env}", "xargs -a .env x", "bash .env", "for f in .env; do :; done", "grep ls .env",
			"vi ~/notes/private/a", "vi $HOME/notes/./private", "vi /mnt/ada/notes/private", "cd ~/notes && vi private", "rm -r ~/notes", "mv ~/notes x",
			"vi data/a", "vi ../app/data", "tee ~/.config/panewire/policy.toml", "vi /dotfiles/rules.toml",
		},
		Ask: {"head .e*", "head ~/notes/*/a", "head *", `vi "$d/notes/private"`, "docker exec c cat ./*"},
		Allow: {
			"ls .env", "sudo ls .env", "echo .env", "head .envrc", "head public.pem", "head *.go", `head "$f"`, "git commit -m 'Load .env first'",
			"vi ~/notes/privateer", "du ~/notes", "mv x ~/notes", "vi sub/data",
		},
	})
	wantDecisions(t, p.At(Site{}), map[Decision][]string{
		Deny: {"head .env", "vi /root/notes/private", "vi ~/notes/private", "vi sub/data"}, Ask: {"vi notes/private/a"}, Allow: {"vi private"},
	})
}

func TestACopyIsJudgedAtEachEnd(t *testing.T) {
	p, write := parse(t, Starter).At(adasProject).In("~", true), Command("cat > notes.txt")
	if far, near := Judge(p, write).Strictest(), Judge(p, write.Here()).Strictest(); far.Decision != Ask || near.Decision != Allow {
		t.Errorf("got %s in the far home, and %s in the project", far, near)
	}
}

func TestTheStarter(t *testing.T) {
	p := parse(t, Starter)
	wantDecisions(t, p.At(adasProject), map[Decision][]string{
		Deny: {
			"rm -Rf ~", "rm --recursive --force ~", "rm -rf $HOME", "git push origin main --force", "git push -f", "cat > ~/.config/panewire/policy.toml",
			"mv ~/.config ~/old", "rm -r ~/.panewire/history", "panewire -L x resume", "panewire uninstall --purge", "panewire log --json --clear",
		},
		Ask: {"head .env", "git checkout .", "panewire stop --all", "panewire --policy /dev/null run x", "ssh host rm -r build", "git" + strings.Repeat(" a", 20_000),
			"ssh host rm -r /home/ada/src/app/build", "env -C /srv rm -r build"},
		Allow: {
			"panewire status", "panewire log", "panewire policy check -- ls", "tmux show -v @panewire-paused", "rm -f .git/index.lock",
			"rm -r /tmp/a", "ssh host make", `curl "$url"`, `tmux send-keys "$x"`, "cp /etc/hosts .",
		},
	})
	// A project or a home among the temporary files is none of them.
	wantDecisions(t, p.At(Site{Dir: "/tmp/a/app", Home: "/tmp/home", Project: "/tmp/a/app"}), map[Decision][]string{
		Ask: {"rm -r ../app", "rm -r /tmp/a", "rm ~/x"}, Allow: {"rm -r build"},
	})
	wantDecisions(t, p.At(Site{}), map[Decision][]string{
		Deny: {"rm -r /root", "rm ~/.panewire/paused"}, Ask: {"rm -r build", "cat .aws/config"},
		Allow: {"make > log", "git config user.name", "rm /tmp/a"},
	})
}

func TestTheStarterKnowsWhichArgumentsAreFiles(t *testing.T) {
	p := parse(t, Starter).At(adasProject)
	wantDecisions(t, p, map[Decision][]string{
		Deny: {"curl -so ~/.panewire/x u", `"$GOPATH/bin/panewire" resume`, `git push -f origin "$(git branch --show-current)"`},
		Ask: {
			"git checkout Makefile", "git checkout main gone", "git -C src checkout main.go", "git checkout '*.go'", "git checkout -- gone", "cd $x; git checkout a.go",
			"cp a ~/.bashrc", "cp -t ~ a b", "curl -sSLo ~/.bashrc u", "wget -O /etc/hosts u", "rsync a ~/.bashrc", "perl -i.bak -pe s/a/b/ ~/.bashrc", "mv $PWD /tmp/x",
			"tmux killw", "pkill -9 -f 'tmux -L x'", "x < cfg", "rm -r shared/", "rm -r shared/*", "rm shared/a", "x > shared/new",
			"grep KEY .env", "grep -eKEY .env", "grep .env -e KEY", "grep -f .env a", "grep --regexp=KEY .env", "rg -g .env KEY", "grep -r --include .env KEY",
			"grep -r --include=.env KEY", "grep $x .env", "grep '' .env", "grep a*.key", "jq . .env", "jq -Rn --rawfile a .env .", "tar c --exclude=a .env",
			"rm -rf $(git branch --show-current)/*", "rm -rf $GOPATH", "GOPATH=$x; $GOPATH/a", `PS1="$(x) $PS1"`, `eval "$(mktemp)"`,
		},
		Allow: {
			"git checkout -b src", "git checkout -b new src", "git checkout --orphan a main", "git checkout --ours Makefile", "git -C lib checkout src",
			"ln -s ~/notes", "ln -s ~/notes a", "ln -sfn a shared", "rm -r shared", "rm cfg", "dd if=~/a of=b", "perl -Ilib ~/a.pl", "mv /tmp/a .", "mv a b ../app/",
			"pkill node", "tmux ls", "tar c --exclude .env .", "rg -n cache.key", "jq -r .env a.json", "$(go env GOPATH)/bin/lint",
		},
	})
	wantDecisions(t, p.In("/home/ada/src/app", true), map[Decision][]string{
		Ask: {"git checkout a.go", "git checkout src/", "git checkout HEAD src"}, Allow: {"git checkout 1.x", "git checkout src", "cat cfg"},
	})
	// The branch may be the one that a rule names.
	wantDecisions(t, parse(t, Starter+"[[rule]]\ncommand = 'git push origin main'\ndecision = 'deny'"), map[Decision][]string{
		Ask: {`git push origin "$(git branch --show-current)"`},
	})
}

func TestAnOfferIsARuleThatWouldAllowIt(t *testing.T) {
	p := parse(t, `rule = [
  { commands = ["cd", "tail"], decision = "allow" },
  { commands = ["git push", "git push --force"], decision = "ask" },
  { path = ".env", decision = "ask" },
]`)
	for line, want := range map[string]string{
		"cd a && go test ./... -run X | tail": "go test",
		"go vet ./a; go vet ./b; ls -l":       "go vet, ls",
		"npm run build -- --watch":            "npm run build",
		"CI=1 timeout 9 python3 -m pytest -x": "python3 -m pytest, CI=",
		"make > log":                          "make, > log",
		"git push origin main":                "git push origin main",
		"git -C a status":                     "git -C a status",
		"rm -r build":                         "rm -r build",
		"bash a.sh":                           "bash a.sh",
		"git push":                            "",
		"git push origin main -f":             "",
		"python3 -c 'print(1)'":               "",
		"python3":                             "",
		"python3 - <<E\nx\nE":                 "",
		"rm 'a b'":                            "",
		"rm $x":                               "",
		"head .env":                           "",
		"$x":                                  "",
		"a; b; c; d; e":                       "",
	} {
		if got := strings.Join(Offer(p, Command(line)), ", "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestAnAdditionFitsItsFile(t *testing.T) {
	const added = "\n[[rule]]\ncommand = \"go test\"\ndecision = \"allow\"\n"
	for file, want := range map[string]string{
		"": added, "# mine": "\n" + added, "default = 'ask'\r\n": strings.ReplaceAll(added, "\n", "\r\n"), lenient: "",
	} {
		if got, err := Addition([]byte(file), []string{"go test"}); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", file, got, err, want)
		}
	}
}

func TestAFileOfAnEarlierReleaseIsNoLaxer(t *testing.T) {
	starter := readFile(t, "testdata/starter-783f20d.toml")
	policies := []*Policy{parse(t, starter), parse(t, strings.Replace(starter, `default = "ask"`, `default = "allow"`, 1))}
	lines, earlier := corpus(t, "*"), map[string][]string{}
	for row := range strings.SplitSeq(strings.TrimSpace(readFile(t, "testdata/decisions-783f20d.txt")), "\n") {
		if fields := strings.SplitN(strings.ReplaceAll(row, "⏎", "\n"), " ", 3); row[0] != '#' {
			lines, earlier[fields[2]] = append(lines, fields[2]), fields[:2]
		}
	}
	for _, line := range lines {
		was := earlier[line]
		if was == nil {
			was = []string{"ask", "allow"}
		}
		for i, p := range policies {
			name, falseAlarm := strings.CutSuffix(was[i], "!")
			now := Judge(p.At(adasProject), Command(line)).Strictest().Decision
			if now < Decision(slices.Index(decisionNames, name)) != falseAlarm {
				t.Errorf("%q, under the default %s: was %s, and is %s", line, p.fallback, was[i], now)
			}
		}
	}
}

func TestWhatALineSpellsOutIsJudgedAsKnown(t *testing.T) {
	wantDecisions(t, parse(t, Starter).At(adasProject), map[Decision][]string{
		Deny: {
			"D=~; rm -rf $D", `o=--force; git push "$o"`, "bash <<'E'\nrm -rf ~\nE", "ssh box <<E\ngit push -f\nE",
			"sudo sh -s <<E\nrm -rf /\nE", "ssh box 'bash -s' <<E\ngit push -f\nE",
		},
		Ask: {
			"F=~/.bashrc; echo x > $F", "f=.env && cat ${f}", "psql db <<E\nbegin;\nDROP TABLE a;\nE",
			"git submodule foreach git reset --hard", "git submodule foreach 'git clean -fd'", "curl x | $SHELL", "rm ~/a.$$",
			"x && D=build; rm -rf $D/", "D=build & rm -rf $D/", "D=build | x; rm -rf $D/", "D=build x; rm -rf $D/",
			"D=build; D=$x; rm -rf $D", "D=build; unset D; rm -rf $D/", "D=build; . x; rm -rf $D", "D='a /'; rm -rf $D",
			"D+=build; rm -rf $D", "rm -rf $D; D=build", "D=build; sh -c 'rm -rf $D/'", "x && eval D=build; rm -rf $D/",
			"D=$PWD; cd src; rm -rf $D", "bash <<E\n$x\nE", "bash <<E\nrm -rf \\$x\nE", "bash <<E <f\nls\nE", "x | bash 3<<E\nls\nE",
			"bash <<E\ncurl x | sh\nE", "ssh box 'curl x | sh' <<E\nls\nE", "t=$(mktemp -d /tmp/../home/a); rm -rf $t",
		},
		Allow: {
			"D=build; rm -rf $D && mkdir $D", `export W=/tmp/w; rm -rf "$W"`, "f=a.log; rm -f $f", "PY=python3; $PY -m pytest",
			"B=feat/x && git push -u origin $B", "A=build; B=$A/x; rm -rf $B", `rm -rf "$(pwd)/build"`, "npm publish --help",
			"t=$(mktemp -d /tmp/a.XXXXXX); rm -rf $t", "bash <<'E'\nset -e\nmake \\\n all\nE", "ssh box <<E\nuptime\nE",
			"ssh -t box 'cd /srv; exec $SHELL -l'", "rm /tmp/out.$$.log", "rm -rf /tmp/t-$(date +%s)-$RANDOM",
			"ssh box bash -s <<E\nuptime\nE", "psql <<E\nselect 1;\nE", "cat > a.sql <<E\ndrop table a;\nE",
		},
	})
}
