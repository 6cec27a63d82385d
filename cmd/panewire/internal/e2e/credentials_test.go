package e2e

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// All are made up. Only they hold "Zq".
const (
	madeUpToken = "ghp_Zq1Zq2Zq3Zq4Zq5Zq6Zq7Zq8Zq9Zq"
	madeUpKey   = "/Zq/AZqBZqCZqDZqEZqFZq0ZqZq1ZqZq2ZqZq3Zq"
	madeUpTyped = "Zq-typed-Zq"
)

func wantMasked(t *testing.T, text string, masks ...string) {
	t.Helper()
	if strings.Contains(text, "Zq") || strings.Contains(text, hex.EncodeToString([]byte("Zq-"))) {
		t.Fatalf("a secret shows in:\n%s", text)
	}
	wantContains(t, text, masks...)
}

func wantNoneOnDisk(t *testing.T, home string) {
	t.Helper()
	check(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), madeUpTyped) {
				t.Errorf("%s holds the secret: %s", path, text)
			}
		}
		return nil
	}))
}

func TestCommandsUseCredentialsAndResultsMaskThem(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	env := []string{
		"GITHUB_TOKEN=" + madeUpToken, "AWS_SECRET_ACCESS_KEY=" + madeUpKey, "DATABASE_URL=postgres://postgres:Zq@db/app",
		"POSTGRES_PASSWORD=postgres", "SSH_KEY=/home/someone/.ssh/id_ed25519", "CACHE_KEY=0123456789abcdef0123",
	}
	for name, flags := range map[string][]string{"daemon": {"--profile", "agent"}, "no daemon": {"--profile", "agent", "--no-daemon"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			audit := filepath.Join(tmux.Dir, "audit")
			pw := startEnv(t, tmux, env, append(flags, "--unmask", "CACHE_KEY", "--audit-log", audit, "-S", tmux.Socket)...)
			term := &terminal{client: pw, tmux: tmux}
			term.file("variables", "export "+strings.Join(env, " "))
			wantMasked(t, pw.text("run_command", args{"command": `. ./variables; env; printf %s "$GITHUB_TOKEN" >used`}),
				"GITHUB_TOKEN=[secret:GITHUB_TOKEN]\n", "AWS_SECRET_ACCESS_KEY=[secret:AWS_SECRET_ACCESS_KEY]\n",
				"DATABASE_URL=postgres://postgres:[secret:DATABASE_URL]@db/app", env[3], env[4], env[5])
			term.holds("used", madeUpToken)

			const overwrite = "echo [secret:GITHUB_TOKEN] >used"
			for tool, arguments := range map[string]args{
				"run_command": {"command": overwrite}, "start_process": {"command": overwrite}, "send_keys": {"keys": overwrite},
				"send_and_wait": {"text": overwrite}, "load_buffer": {"content": overwrite},
				"create_window": {"environment": args{"A": overwrite}},
			} {
				pw.fail(tool, arguments, `"$GITHUB_TOKEN"`, "nothing was done")
			}
			wantContains(t, pw.text("call_mutating_tools_batch", args{"operations": []args{{"tool": "run_command", "arguments": args{"command": overwrite}}}}),
				"failed", `"$GITHUB_TOKEN"`)
			term.holds("used", madeUpToken)
			wantContains(t, pw.text("run_command", args{"command": "echo '[secret:NOT_OURS]'"}), "[secret:NOT_OURS]")

			wantMasked(t, pw.text("start_process", args{"command": "echo $NPM_TOKEN end", "patterns": "end", "environment": args{"NPM_TOKEN": "npm_Zq0123456789Zq0123"}}),
				"[secret:NPM_TOKEN] end")
			wantMasked(t, pw.fail("capture_pane", args{"session_name": madeUpToken}), "[secret:GITHUB_TOKEN]")
			logged, err := os.ReadFile(audit)
			check(t, err)
			wantMasked(t, string(logged), "[secret:GITHUB_TOKEN]")
			runCLI(t, tmux, env, "run", "--", `echo "$GITHUB_TOKEN"; printf %s "$DATABASE_URL"`).
				want(0, "[secret:GITHUB_TOKEN]\npostgres://postgres:[secret:DATABASE_URL]@db/app")
		})
	}
}

func TestCredentialsInTmuxsTablesAreMaskedInAPersonsPane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set-environment -g GITHUB_TOKEN "+madeUpToken)
	pane := tmux.Run("new-session", "-d", "-s", "work", "-x", "40", "-y", "5", "-e", "DEPLOY_KEY="+madeUpKey, "-P", "-F", "#{pane_id}")
	feed := startCLI(t, tmux, "events")
	feed.through("state", "connected")
	tmux.Run("send-keys", "-t", pane, `printf '%39s%s\n' g= $GITHUB_TOKEN $DEPLOY_KEY; echo end$((1+1))`, "Enter")
	printed, _ := feed.outputUntil(pane, "end2")
	wantMasked(t, printed, "g=[secret:GITHUB_TOKEN]", "[secret:DEPLOY_KEY]")

	term := &terminal{start(t, tmux, "--own-pane"), tmux, pane}
	wantMasked(t, term.call("capture_pane", term.at(args{"start": -9})).text, "[secret:GITHUB_TOKEN]", "[secret:DEPLOY_KEY]")
	for row := -9; row < 7; row++ {
		if text := term.call("capture_pane", term.at(args{"start": row, "end": row})).str("result"); strings.Contains(text, "Zq") || strings.HasSuffix(text, "g=g") {
			t.Fatalf("row %d is %q", row, text)
		}
	}
	wantMasked(t, term.call("show_environment", nil).text, "[secret:GITHUB_TOKEN]")
	for _, format := range []string{"#{GITHUB_TOKEN}", "#{s/_/-/:GITHUB_TOKEN}", "#{=7:GITHUB_TOKEN}", "#{S:#{=-3:#{DEPLOY_KEY}}}]", "#{?GITHUB_TOKEN,[,}"} {
		text := term.call("display_message", term.at(args{"format_string": format})).str("result")
		if wantMasked(t, text); !strings.ContainsAny(text, "[]") {
			t.Errorf("%s gave %q", format, text)
		}
	}

	// No search can spell one out, and a wait still finds the line.
	term.call("capture_since", term.at(args{"grep": "ghp_"})).want("match_count", 0)
	term.call("search_panes", args{"pattern": "hp_Z", "content_start": -9}).want("total_panes_matched", 0)
	found := term.say(args{"text": "echo is$((1+1)) $GITHUB_TOKEN.", "patterns": []string{"ghp_", `is2 \S+\.`}, "regex": true})
	found.want("matched_lines", []string{"is2 [secret:GITHUB_TOKEN]."})

	wantMasked(t, term.call("set_environment", args{"name": "NEW_SECRET", "value": "Zq0123456789Zq01234"}).text, "[secret:NEW_SECRET]")
}

func TestASecretIsMaskedInEveryProcessForAsLongAsItsPane(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	tmux := term.tmux
	tmux.Run("new-window", "-d", "-t", "work:")
	feed := startCLI(t, tmux, "events")
	feed.through("state", "connected")
	other := &terminal{start(t, tmux, "--no-daemon"), tmux, term.pane}
	before := other.call("capture_since", other.at(nil)).str("cursor")
	run := startCLI(t, tmux, "run", "--pane", term.pane, "--", `echo ready; read -r word; echo "you said $word."`)
	wantContains(t, run.line(), "ready")
	waiting := other.async("wait_for_text", args{"cursor": before, "patterns": `you said [^$]+\.`, "regex": true, "timeout": 30})

	wantMasked(t, term.say(args{"text": madeUpTyped, "secret": true, "patterns": "you said"}).text, "you said [secret].")
	wantMasked(t, run.line()+run.line(), "[secret]you said [secret].")
	printed, _ := feed.outputUntil(term.pane, "you said [secret].")
	wantMasked(t, printed)
	wantMasked(t, waiting.result().text, "you said [secret].")
	tmux.Run("rename-window", "-t", term.pane, madeUpTyped)
	feed.through("type", "window-renamed", "name", "[secret]")

	runCLI(t, tmux, nil, "daemon", "stop")
	for _, tool := range []string{"list_windows", "capture_pane", "snapshot_pane", "capture_since"} {
		arguments := []string{"call", "--no-daemon", tool, "pane_id=" + term.pane}
		if tool == "list_windows" {
			arguments = arguments[:3]
		}
		wantMasked(t, runCLI(t, tmux, nil, arguments...).stdout, "[secret]")
	}
	term.client = start(t, tmux)
	wantMasked(t, term.call("search_panes", args{"pattern": "said"}).text, "you said [secret].")

	const option = "@panewire-secrets"
	term.fail("show_option", args{"option": option, "scope": "pane", "target": term.pane}, "out of reach")
	term.fail("set_option", args{"option": option, "value": "", "scope": "pane", "target": term.pane}, "out of reach")
	term.fail("set_option", args{"option": "automatic-rename-format", "value": "#{" + option + "}", "scope": "window", "global_": true}, "out of reach")
	for _, format := range []string{"#{%}", "#{=9:%}", "#{S:#{W:#{P:#{s/5/x/:%}}}}", "#{m:*5a*,#{%}}"} {
		term.fail("display_message", term.at(args{"format_string": strings.Replace(format, "%", option, 1)}), "out of reach")
	}
	wantMasked(t, term.run("tmux show-options -p").text, option)
	wantNoneOnDisk(t, tmux.Dir)

	tmux.Run("kill-pane", "-t", term.pane)
	wantMasked(t, tmux.Run("show-options", "-s")+tmux.Run("show-options", "-g")+tmux.Run("list-panes", "-a", "-F", "#{"+option+"}")+
		tmux.Run("show-environment", "-g")+tmux.Run("list-buffers"))
}

func TestEventsMaskASecretWhosePaneEndsWithIt(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	brief := term.in(term.tmux.Run("new-window", "-d", "-t", "work:", "-P", "-F", "#{pane_id}", `printf 'Word: '; read -r word; echo $word`))
	term.tmux.WaitFor(brief.pane, "Word:")
	feed := startCLI(t, term.tmux, "events")
	feed.through("state", "connected")
	brief.say(args{"text": madeUpTyped, "secret": true})
	term.print("the end")
	_, others := feed.outputUntil(term.pane, "the end")
	for _, e := range others {
		wantMasked(t, e.String())
	}
}

func TestASecretAtAPromptStaysOutOfTheHistoryFile(t *testing.T) {
	eachSetup(t, setups[:4], func(t *testing.T, s setup, home *terminal) {
		history := map[string]string{"bash": "history", "zsh": "history", "fish": ".local/share/fish/fish_history"}[s.dialect()]
		home.addToRC(s.dialect(), map[string]string{
			"bash": "HISTFILE=~/history HISTCONTROL= PROMPT_COMMAND='history -a'",
			"zsh":  "HISTFILE=~/history HISTSIZE=99 SAVEHIST=99; setopt inc_append_history",
		}[s.dialect()])
		home.tmux.Session("other", "cat")
		for _, term := range []*terminal{home.personsPane(), home.ownPane()} {
			term.tmux.WaitFor(term.pane, "$")
			term.say(args{"text": "echo " + madeUpTyped + " | tr a-z A-Z >got", "secret": true})
			term.holds("got", strings.ToUpper(madeUpTyped)+"\n")
			term.run("rm got")
			term.fail("send_and_wait", term.at(args{"text": ": 1\n: " + madeUpTyped, "secret": true}), "history file", "one line")
			term.call("send_keys", term.at(args{"keys": "echo 1", "enter": false}))
			term.say(args{"text": madeUpTyped, "secret": true, "enter": false})
			term.say(args{"text": madeUpTyped, "secret": true, "enter": false})
			term.say(args{"text": " | tr a-z A-Z >got"})
			term.holds("got", strings.ToUpper("1"+madeUpTyped+madeUpTyped)+"\n")
			term.say(args{"text": "echo ", "enter": false})
			term.say(args{"text": "recorded-" + term.pane[1:] + "; rm got; exit"})
			tmuxtest.Eventually(t, "the history is written", func() bool {
				text, _ := os.ReadFile(filepath.Join(home.tmux.Dir, history))
				living := strings.Fields(term.tmux.Run("list-panes", "-a", "-F", "#{?pane_dead,,#{pane_id}}"))
				return !slices.Contains(living, term.pane) && strings.Contains(string(text), "recorded-"+term.pane[1:])
			})
		}
		wantNoneOnDisk(t, home.tmux.Dir)
	})
}

func TestASecretIsNotTypedAheadOfAShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	term.occupy("sleep 100", "sleep")
	term.fail("send_and_wait", term.at(args{"text": madeUpTyped, "secret": true}), "no program reads yet")
}

func TestWhatAPersonTypesAtAnEchoingPromptIsWithheld(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	script := term.file("ask", "#!/bin/sh\nfor q; do printf '%s: ' \"$q\"; read -r answer; echo \"got $answer.\"; done\n")
	person := takeSeat(t, term.tmux, "work")
	feed := startCLI(t, term.tmux, "events")
	feed.through("state", "connected")
	ask := func(more args) *pending {
		more["message"] = "Please"
		return term.async("ask_person", term.at(more))
	}

	term.run(script+" Token Name Colour").want("outcome", "awaiting_input")
	person.press("Zq")
	term.tmux.WaitFor(term.pane, "Token: Zq")
	ask(args{"timeout": 0.1}).result().want("outcome", "timeout")
	wantMasked(t, term.call("capture_pane", term.at(nil)).text, "Token: [secret]")
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	person.press("one-Zq", "Enter")
	wantMasked(t, ask(args{}).result().text, "got [secret].")
	wantMasked(t, term.call("wait_for_text", args{"patterns": []string{"got Z", "Name:"}, "cursor": cursor}).str("matched_lines.0"), "Name:")

	ask(args{"timeout": 0.1}).result().want("outcome", "timeout")
	person.press("Ada", "Enter")
	wantContains(t, ask(args{}).result().text, "got Ada.")

	ask(args{"timeout": 0.1, "secret": true}).result().want("outcome", "timeout")
	person.press("Zq-two", "Enter")
	done := ask(args{"secret": true}).result()
	done.want("exit_status", 0)
	wantMasked(t, done.text, "Colour: [secret]")

	term.run("echo the $(echo end)")
	printed, _ := feed.outputUntil(term.pane, "the end")
	wantMasked(t, printed, "got Ada.")
	wantMasked(t, runCLI(t, term.tmux, nil, "call", "--no-daemon", "capture_pane", "pane_id="+term.pane).stdout, "Token: [secret]", "Name: Ada")

	// What the agent itself answers is no secret unless it says so.
	term.run(script+" Token").want("outcome", "awaiting_input")
	wantContains(t, term.say(args{"text": "plain"}).text, "got plain.")

	// A secret too short to be masked everywhere is masked where it was typed.
	term.run(script+" CVV").want("outcome", "awaiting_input")
	term.say(args{"text": "739", "secret": true})
	wantContains(t, term.call("capture_pane", term.at(nil)).text, "CVV: [secret]")
}

func TestARespawnedCommandKeepsItsCredential(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	term := &terminal{client: startEnv(t, tmux, []string{"GITHUB_TOKEN=" + madeUpToken}, "--safety", "destructive"), tmux: tmux}
	term.pane = tmux.Run("new-window", "-t", "work:", "-P", "-F", "#{pane_id}", "echo "+madeUpToken+" >>~/got; exec cat")
	term.holds("got", madeUpToken+"\n")
	wantMasked(t, term.call("display_message", term.at(args{"format_string": "#{pane_start_command}"})).text, "[secret:GITHUB_TOKEN]")
	wantMasked(t, term.call("respawn_pane", term.at(args{"kill": true})).text)
	term.holds("got", strings.Repeat(madeUpToken+"\n", 2))
}
