package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// In these tests, touch denied and touch asked stand for commands that matter.
const testPolicy = `default = "allow"

[[rule]]
command = "touch denied"
decision = "deny"
reason = "That is mine."

[[rule]]
command = "touch asked"
decision = "ask"

[[rule]]
command = "cat"
decision = "ask"

[[rule]]
command = "tee"
decision = "deny"

[[rule]]
command = "> denied"
decision = "deny"
`

// ruled is a terminal under testPolicy, whose host has forms if capabilities say so.
type ruled struct {
	*terminal
	asked int
}

func openRuled(t testing.TB, shell string, capabilities args, flags ...string) *ruled {
	t.Helper()
	term := &terminal{tmux: tmuxtest.New(t, "")}
	term.pane = term.tmux.Session("work", tmuxtest.Need(t, shell), "-i")
	term.tmux.WaitFor(term.pane, "$")
	file := filepath.Join(term.tmux.Dir, ".config/panewire/policy.toml")
	check(t, os.MkdirAll(filepath.Dir(file), 0o700))
	check(t, os.WriteFile(file, []byte(testPolicy), 0o600))
	term.client = newClient(spawn(t, term.tmux, nil, flags...))
	term.request("initialize", args{"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": args{"name": "e2e", "version": "1"}})
	return &ruled{terminal: term}
}

var withForms = args{"elicitation": args{}}

// question waits for the host's next question, which must hold the fragments, and returns how to answer it.
func (r *ruled) question(fragments ...string) (answer func(action, allow string)) {
	r.t.Helper()
	r.asked++
	q := r.notification("elicitation/create", r.asked)
	wantContains(r.t, q.str("params.message"), fragments...)
	return func(action, allow string) {
		r.send(toJSON(r.t, args{"jsonrpc": "2.0", "id": q.str("id"), "result": args{"action": action, "content": args{"allow": allow}}}))
	}
}

func (r *ruled) wantNoMoreQuestions() {
	r.t.Helper()
	if all := r.notifications("elicitation/create"); len(all) != r.asked {
		r.t.Fatalf("there was another question: %s", all[r.asked])
	}
}

func TestADenialRunsNothingByAnyWay(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	audit := filepath.Join(t.TempDir(), "audit")
	term := openRuled(t, "bash", args{}, "--audit-log", audit)
	term.takeAsMade()
	const denied = "true && sudo touch denied"
	buffer := term.call("load_buffer", args{"content": denied + "\n"}).str("buffer_name")
	environment := args{"PROMPT_COMMAND": denied}
	started := term.tmux.Session("zzz", "sh", "-c", "exec sleep 999; touch denied")
	for _, c := range []struct {
		tool      string
		arguments args
	}{
		{"run_command", term.at(args{"command": denied})},
		{"start_process", args{"command": denied}},
		{"start_process", args{"command": "bash", "environment": environment}},
		{"send_keys", args{"keys": denied}},
		{"send_and_wait", args{"text": "true\n" + denied}},
		{"paste_text", args{"text": denied + "\n", "bracket": false}},
		{"paste_buffer", args{"buffer_name": buffer, "bracket": false}},
		{"split_window", args{"shell": denied}},
		{"respawn_pane", term.at(args{"shell": denied})},
		{"respawn_pane", args{"pane_id": started}},
		{"create_window", args{"environment": environment}},
		{"create_session", args{"environment": environment}},
		{"set_environment", args{"name": "PROMPT_COMMAND", "value": denied}},
		{"set_option", args{"option": "default-comm", "value": denied}},
		{"set_option", args{"option": "status-right", "value": "#(" + denied + ")"}},
	} {
		term.fail(c.tool, c.arguments, "not run", `the rule "touch denied" says deny`, "That is mine.")
	}
	term.fail("pipe_pane", args{"output_path": "denied"}, `the rule "> denied"`)
	term.fail("set_option", args{"option": "after-new-window", "value": "run-shell true"}, "needs the person's approval")
	wantContains(t, term.call("send_keys_batch", args{"operations": []args{{"keys": "touch den", "enter": false}, {"keys": "ied"}}}).str("results.1.error"), "That is mine.")
	wantContains(t, term.call("call_mutating_tools_batch", args{"operations": []args{{"tool": "start_process", "arguments": args{"command": denied}}}}).text, "That is mine.")
	runCLI(t, term.tmux, nil, "run", denied).want(125, "", "That is mine.")
	if text := term.fail("send_and_wait", term.at(args{"text": "ied hunter2", "secret": true}), "That is mine."); strings.Contains(text, "hunter2") {
		t.Fatalf("the secret shows in %s", text)
	}
	term.call("set_option", args{"option": "status-right", "value": "#{pane_id}"})
	term.run("echo fine").want("output", []string{"fine"})
	term.lacks("denied")

	process := term.call("start_process", args{"command": "echo \"it's\"\nsleep 999", "patterns": "it's"})
	term.call("respawn_pane", args{"pane_id": process.str("pane_id")})
	log, err := os.ReadFile(audit)
	check(t, err)
	wantContains(t, string(log), `"policy":{"decision":"deny","rule":"touch denied"}`, `"policy":{"decision":"allow"}`, `"policy":{"decision":"ask","answer":"none"}`)
}

func TestATypedLineIsJudgedAtEnter(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash", "fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			term := openRuled(t, shell, args{})
			part := func(keys string) { term.call("send_keys", term.at(args{"keys": keys, "enter": false})) }
			enter := term.at(args{"keys": "Enter", "enter": false})
			part("touch de")
			term.call("paste_text", term.at(args{"text": "nied"}))
			term.fail("send_keys", enter, "That is mine.")
			term.fail("send_keys", enter, "That is mine.")
			part("C-c")
			part("echo ok >")
			part(" allowed")
			term.call("send_keys", enter)
			term.holds("allowed", "ok\n")

			// Nobody is asked about adding to what a person has typed.
			term.run("echo rea''dy")
			term.promptsAfter("ready")
			term.tmux.Run("send-keys", "-t", term.pane, "touch den")
			tmuxtest.Eventually(t, "the echo", func() bool {
				return strings.Contains(strings.Join(strings.Fields(term.tmux.Capture(term.pane)), " "), "ready $ touch den")
			})
			term.fail("send_keys", term.at(args{"keys": "ied"}), "half typed")
			part("C-c")
			term.run("true")
			term.fail("send_and_wait", term.at(args{"keys": []string{"Up", "Enter"}}), "approval", "history")

			// What a job leaves unread goes to the shell.
			term.keys("sleep 999")
			term.runs("sleep")
			term.fail("send_keys", term.at(args{"keys": "touch denied"}), "That is mine.")
			term.lacks("denied")
		})
	}
}

func TestThePersonApprovesThroughTheHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openRuled(t, "bash", withForms)
	other := term.in(term.tmux.Session("other"))
	ask := term.at(args{"command": "touch asked # \u202e\nls asked"})
	for action, says := range map[string]string{"decline": "said no", "cancel": "nobody answered", "accept": "nobody answered"} {
		call := term.async("run_command", ask)
		term.question("e2e wants", "pane "+term.pane, "    touch asked # <U+202E>\n    ls asked", `the rule "touch asked"`)(action, "")
		call.failure("not run", says)
	}
	term.lacks("asked")

	// While it waits, the pane's later input waits behind it, and nothing else does.
	call, later := term.async("run_command", ask), term.async("run_command", term.at(args{"command": "rm asked"}))
	answer := term.question()
	other.run("echo free").want("output", []string{"free"})
	term.call("send_keys", term.at(args{"keys": "C-c", "enter": false}))
	term.call("interrupt", term.at(nil))
	answer("accept", "once")
	call.result().want("output", []string{"asked"})
	if later.failed() { // It came second all the same, but the first was slow.
		later.failure("not run", call.result().str("command_id"))
	} else {
		later.result().want("exit_status", 0)
	}

	// A yes is for the place that was shown.
	call = term.async("run_command", ask)
	answer = term.question()
	term.tmux.Run("send-keys", "-t", term.pane, "mkdir sub; cd sub; echo moved$?", "Enter")
	term.tmux.WaitFor(term.pane, "moved0")
	answer("accept", "once")
	term.question("/sub.")("accept", "always")
	call.result().want("exit_status", 0)
	term.call("run_command", ask).want("exit_status", 0)
	term.wantNoMoreQuestions()

	call = term.async("run_command", term.at(args{"command": "touch asked too"}))
	term.question()
	call.cancel()
	term.notification("notifications/cancelled", 1)
	term.run("ls").want("output", []string{"asked"})
	start(t, term.tmux).fail("run_command", ask, "nobody answered")
}

func TestInputToAProgramFollowsTheDecisionOnIt(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openRuled(t, "bash", withForms)
	for range 2 {
		term.occupy("cat -n", "cat")
		first := term.async("send_and_wait", term.at(args{"text": "hunter2", "secret": true}))
		term.question("type into `cat -n`", "[withheld]")("accept", "once")
		first.result()
		term.call("send_and_wait", term.at(args{"text": "touch denied (", "patterns": "2\ttouch"}))
		term.wantNoMoreQuestions()
		// The program may end before it reads a second line.
		second := term.async("send_keys", term.at(args{"keys": "quit\ntouch denied"}))
		term.question("it may run as a command")("decline", "")
		second.failure("said no")
		term.call("interrupt", term.at(nil))
	}
	if all := fmt.Sprint(term.notifications("elicitation/create")); strings.Contains(all, "hunter2") {
		t.Fatalf("the secret shows in %s", all)
	}
	term.occupy("tee", "tee")
	term.fail("send_keys", term.at(args{"keys": "x"}), `the rule "tee" says deny`)
	term.print("\x1b[?1000h")
	term.fail("click", term.at(args{"row": 0, "column": 0}), `the rule "tee" says deny`)
}

func TestAStatelessHostAnswersWithARetry(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openRuled(t, "bash", args{})
	row := func(command string) args {
		return args{"tool": "run_command", "arguments": term.at(args{"command": command})}
	}
	batch := args{"operations": []args{row("echo once >> log"), row("touch asked 1"), row("touch asked 2")}}
	try := func(arguments args, capabilities args, after value, action string) value {
		params := args{"name": "call_mutating_tools_batch", "arguments": arguments, "_meta": args{
			"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities,
		}}
		if action != "" {
			maps.Copy(params, args{
				"requestState":   after.str("result.requestState"),
				"inputResponses": args{"approval": args{"action": action, "content": args{"allow": "once"}}},
			})
		}
		return term.request("tools/call", params)
	}
	first := try(batch, withForms, value{}, "")
	first.want("result.resultType", "input_required", "result.inputRequests.approval.method", "elicitation/create")
	wantContains(t, first.str("result.inputRequests.approval.params.message"), "touch asked 1")
	second := try(batch, withForms, first, "accept")
	wantContains(t, second.str("result.inputRequests.approval.params.message"), "touch asked 2")
	wantContains(t, try(batch, withForms, first, "accept").str("error.message"), "was used")
	try(batch, withForms, second, "decline").want("result.resultType", "complete", "result.structuredContent.succeeded", 2, "result.structuredContent.failed", 1)
	term.holds("log", "once\n")
	term.holds("1", "")

	last := args{"operations": []args{row("touch asked 2")}}
	wantContains(t, try(batch, withForms, try(last, withForms, value{}, ""), "accept").str("error.message"), "other arguments")
	wantContains(t, try(last, args{"elicitation": args{"url": args{}}}, value{}, "").str("result.content.0.text"), "nobody answered")
	term.lacks("2")
}

func TestThePolicyFileAndItsCommands(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	cli := func(arguments ...string) finishedCLI { return runCLI(t, tmux, nil, arguments...) }
	file := filepath.Join(tmux.Dir, ".config/panewire/policy.toml")
	wantContains(t, cli("policy", "check", "--", "rm", "-rf", "/").stdout, "allow\nThere is no "+file)
	cli("policy", "init").want(0, "Wrote "+file+". It holds from each agent's next call, and so will your edits.\n")
	used := "The rules are those of " + file + ".\n"
	cli("policy", "init").want(1, "", "exists")
	cli("policy", "check", "--", "ls", "-l", "a; b").want(0, "allow\n  allow  `ls -l 'a; b'`: no rule matches, and the default is allow\n"+used)
	cli("policy", "check", "--", "head", ".env").want(3, "ask\n  allow  `head .env`: no rule matches, and the default is allow\n"+
		"  ask    `head .env`: the rule on \".env\" says ask (It holds keys or passwords.)\n"+used)
	cli("policy", "check", "--", "git push origin -f").want(1,
		"deny\n  deny   `git push origin -f`: the rule \"git push --force\" says deny (It can destroy other people's work.)\n"+used)

	check(t, os.WriteFile(file, []byte("default = \"ask\"\n\n[[rule]]\ncomand = \"ls\"\n"), 0o600))
	cli("--no-daemon").want(0, "", file+", line 4", "comand")
	cli("policy", "check", "ls").want(2, "", "line 4")
	cli("--policy", "missing.toml").want(2, "", "missing.toml")
}

// The files that these commands would remove or write do not matter.
func TestTheStarterKnowsWhereACommandRuns(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	project, link := filepath.Join(tmux.Dir, "app"), filepath.Join(tmux.Dir, "link")
	check(t, os.Mkdir(project, 0o700))
	check(t, os.Symlink(project, link))
	rules := filepath.Join(project, "rules")
	runCLI(t, tmux, nil, "--policy", rules, "policy", "init")
	pw := start(t, tmux, "--profile", "agent", "--results", "structured", "--policy", rules, "--directory", link)
	const outside = "something outside it"
	pw.call("run_command", args{"command": "rm -f absent", "timeout": 45}).want("exit_status", 0)
	pw.call("start_process", args{"command": "rm -f absent", "until_exit": true, "timeout": 45}).want("exit_status", 0)
	pw.fail("run_command", args{"command": "rm -f absent", "cwd": "~"}, outside)
	pw.fail("run_command", args{"command": "echo >> " + rules}, "Only I change")
	check(t, os.WriteFile(filepath.Join(project, ".env"), nil, 0o600))
	check(t, os.Symlink(".env", filepath.Join(project, "cfg")))
	pw.fail("run_command", args{"command": "cat cfg"}, "keys or passwords")
	pw.fail("run_command", args{"command": "git checkout cfg"}, "uncommitted changes")
	pw.fail("run_command", args{"command": "echo 'unclosed"}, "syntax error", "without closing quote")
	pw.fail("run_command", args{"command": "echo 'unclosed"}, "needs the person's approval")
	pw.call("run_command", args{"command": "cd ..", "timeout": 45}).want("exit_status", 0)
	for _, tool := range []string{"run_command", "start_process"} {
		pw.fail(tool, args{"command": "rm -f absent"}, outside)
	}
	pw.fail("send_and_wait", args{"text": "rm -f absent"}, outside)
}

func TestAQuestionNamesTheFarHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far, term := newBox(t, "bash"), openRuled(t, "bash", withForms)
	term.file(".config/panewire/policy.toml", "default = 'allow'\n[[rule]]\ncommand = 'touch'\npath = '/'\ndecision = 'ask'")
	run := func(command string) args { return term.at(args{"command": command, "timeout": 45}) }
	call := term.async("run_command", run("touch asked"))
	term.question()("accept", "always")
	call.result().want("exit_status", 0)
	entered := term.call("run_command", run(far.ssh))
	entered.want("outcome", "shell_ready")
	call = term.async("run_command", run("touch asked"))
	term.question("logged in to "+entered.str("on")+".", "may cover it")("decline", "")
	call.failure("said no")
}

func TestThePersonAcceptsARuleAndHasItSaved(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openRuled(t, "bash", withForms)
	const name = ".config/panewire/policy.toml"
	const mine = "# Mine.\r\ndefault = 'ask' # for now"
	term.file(name, mine)
	run := func(command string) args { return term.at(args{"command": command, "timeout": 45}) }
	call := term.async("run_command", run("echo one 1"))
	answer := term.question()
	wantContains(t, fmt.Sprint(term.notifications("elicitation/create")), "Always `echo one`, and save")
	answer("accept", "rule")
	call.result().want("exit_status", 0)
	term.call("run_command", run("echo one 2")).want("exit_status", 0)
	term.holds(name, mine)

	call = term.async("run_command", run("echo one; echo two 1"))
	term.question()("accept", "save")
	call.result().want("exit_status", 0)
	added := "\n\n[[rule]]\ncommand = \"echo one\"\ndecision = \"allow\"\n\n[[rule]]\ncommand = \"echo two\"\ndecision = \"allow\"\n"
	term.holds(name, mine+strings.ReplaceAll(added, "\n", "\r\n"))
	start(t, term.tmux).call("run_command", run("echo two 2")).want("exit_status", 0)

	// A rule that was accepted yields to the file, and one that cannot be saved still holds.
	term.file(name, "rule = [{command = 'echo one', decision = 'deny'}]")
	term.fail("run_command", run("echo one 3"), "denies")
	call = term.async("run_command", run("echo three"))
	term.question()("accept", "save")
	call.failure("not run", "could not be saved", "one list")
	term.call("run_command", run("echo three 3")).want("exit_status", 0)
	term.wantNoMoreQuestions()
}

func TestThePersonApprovesInTheTUI(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openRuled(t, "bash", args{})
	ask := term.at(args{"command": "touch asked" + strings.Repeat("\n", 30) + "echo hidden\u200b"})
	term.fail("run_command", ask, "nobody answered", "panewire tui")

	// The question waits for a person who is in tmux, and who only then opens the TUI.
	person := takeSeat(t, term.tmux, "work")
	call := term.async("run_command", ask)
	person.sees("needs your approval. Answer in: panewire tui")
	ui := openTUI(t, term.tmux, nil)
	ui.shows("1 for you: press a .*e2e wants to run")
	ui.press("a")
	ui.shows("    touch asked", "read to the end", "-hidden")
	ui.press("y", "n")
	call.failure("said no")
	ui.shows("-for you")
	term.lacks("asked")

	call = term.async("run_command", ask)
	ui.shows("1 for you")
	ui.press("a", "G")
	ui.shows("echo hidden<U.200B>", "y allow once")
	ui.press("A")
	call.result().want("exit_status", 0)
	term.call("run_command", ask).want("exit_status", 0)

	ui.shows("-for you")
	call = term.async("run_command", term.at(args{"command": "cat /dev/null"}))
	ui.shows("1 for you")
	ui.press("a")
	ui.shows("C allows `cat /dev/null`", "S save")
	ui.press("C")
	call.result().want("exit_status", 0)
	term.call("run_command", term.at(args{"command": "cat /dev/null /dev/null"})).want("exit_status", 0)

	// A client that hides from viewers cannot be approved by them.
	start(t, term.tmux, "--no-debug-socket").fail("run_command", ask, "offers no TUI")
	start(t, term.tmux, "--max-wait", "0.2").fail("run_command", ask, "nobody answered")
}

func TestThePolicyHoldsWhereTheCallMakesItsPane(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, profile := range []string{"default", "agent"} {
		tmux := tmuxtest.New(t, "")
		(&terminal{client: &client{t: t}, tmux: tmux}).file("rules", testPolicy)
		pw := start(t, tmux, "--profile", profile, "--results", "structured", "--policy", "rules")
		pw.fail("run_command", args{"command": "touch denied"}, "That is mine.")
		pw.call("run_command", args{"command": "echo made"}).want("output", []string{"made"})
		pw.call("send_and_wait", args{"text": "touch den", "enter": false})
		pw.fail("send_and_wait", args{"text": "ied"}, "That is mine.")
	}
}

func TestThePolicyHoldsOverSSHAndBehindARelay(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux, sshd := farHost(t, "")
	term := &terminal{client: &client{t: t}, tmux: tmux, pane: tmux.Session("work")}
	term.client = startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination, "--policy", term.file("rules", testPolicy))
	for _, prompt := range []string{"outside", "inside"} {
		term.call("send_keys", term.at(args{"keys": "touch den", "enter": false}))
		term.fail("send_keys", term.at(args{"keys": "ied"}), "That is mine.")
		term.call("send_keys", term.at(args{"keys": "C-c", "enter": false}))
		term.keys("echo " + prompt + " > where")
		term.holds("where", prompt+"\n")
		if prompt == "outside" {
			term.occupy(tmuxtest.Need(t, "script")+` -qc "env 'PS1=in''side$ ' bash --norc" /dev/null`, "script")
			tmux.WaitFor(term.pane, "inside$")
		}
	}
	wantContains(t, term.call("ask_person", term.at(args{"message": "x"})).str("attach_command"), "ssh -t -F ", sshd.Destination+" 'tmux -S "+tmux.Socket)
}
