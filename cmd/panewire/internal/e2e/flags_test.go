package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestBadSettingsStopStartUp(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	missing := filepath.Join(tmux.Dir, "no", "such")
	for _, c := range []struct{ env, flags, want string }{
		{"", "--safety root", "readonly, mutating, destructive"},
		{"PANEWIRE_SAFETY=Readonlyy", "", "PANEWIRE_SAFETY"},
		{"LIBTMUX_SAFETY=read", "", "LIBTMUX_SAFETY"},
		{"LIBTMUX_SUPPRESS_HISTORY=maybe", "", "suppress-history"},
		{"", "--toolset few", "core"},
		{"", "--max-wait 0", "--max-wait"},
		{"", "--max-wait 3601", "at most an hour"},
		{"", "--max-wait NaN", "not a duration"},
		{"", "--idle-disconnect=-1", "not a duration"},
		{"", "--transcript-bytes lots", "not a size"},
		{"", "--transcript-total-bytes 1", "4KiB"},
		{"", "--log-level loud", "debug"},
		{"", "--audit-log " + missing, "--audit-log"},
		{"", "--ssh-config " + missing, "--ssh-config"},
		{"", "--safty readonly", "--safety"},
		{"", "--http localhost", "PORT or HOST:PORT"},
		{"", "--http 0.0.0.0:0", "--http-insecure"},
		{"", "--http 0 --http-tls-cert " + missing, "go together"},
		{"", "--http 0 --http-token-file " + missing, "--http-token-file"},
		{"", "--http 0 --http-token-file " + os.DevNull, "must hold the token"},
	} {
		p := spawn(t, tmux, strings.Fields(c.env), strings.Fields(c.flags)...)
		if stdout, status := p.output(); status != 2 || stdout != "" || !strings.Contains(p.stderr(), c.want) {
			t.Errorf("%s %s: status %d, output %q, error %q; want status 2 and %q", c.env, c.flags, status, stdout, p.stderr(), c.want)
		}
	}
}

func listedTools(pw *client) []string {
	pw.t.Helper()
	return pw.request("tools/list", nil).pluck("result.tools", "name")
}

func TestFlagBeatsPanewireVariableBeatsLibtmuxVariable(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	for _, c := range []struct{ env, flags, want string }{
		{"", "", "mutating"},
		{"LIBTMUX_SAFETY=readonly", "", "readonly"},
		{"LIBTMUX_SAFETY=readonly PANEWIRE_SAFETY=", "", "readonly"},
		{"LIBTMUX_SAFETY=readonly PANEWIRE_SAFETY=destructive", "", "destructive"},
		{"PANEWIRE_SAFETY=destructive", "--safety readonly", "readonly"},
	} {
		listed := listedTools(startEnv(t, tmux, strings.Fields(c.env), strings.Fields(c.flags)...))
		strongest := ""
		for _, tier := range []string{"readonly", "mutating", "destructive"} {
			if slices.Contains(listed, "call_"+tier+"_tools_batch") {
				strongest = tier
			}
		}
		if strongest != c.want {
			t.Errorf("%s %s: the tier is %s, want %s", c.env, c.flags, strongest, c.want)
		}
	}
}

func TestSettingsChooseTheServerAndTheLongestWait(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	tmux.Session("usual")
	socket := filepath.Join(filepath.Dir(tmux.Socket), "other")
	create := exec.Command(tmuxtest.Binary(), "-L", "other", "new-session", "-d", "-s", "chosen", "cat")
	create.Env = tmux.Env()
	check(t, create.Run())
	for _, c := range []struct{ env, flags string }{
		{"", "--socket-name other --max-wait 0.05"},
		{"", "--socket-path " + socket + " --max-wait 50ms --idle-disconnect 0"},
		{"LIBTMUX_SOCKET=other LIBTMUX_MCP_WAIT_MAX_SECONDS=0.05 LIBTMUX_SUPPRESS_HISTORY=0", ""},
		{"LIBTMUX_SOCKET_PATH=" + socket + " PANEWIRE_MAX_WAIT=50ms LIBTMUX_TMUX_BIN=" + tmuxtest.Binary(), ""},
	} {
		pw := startEnv(t, tmux, strings.Fields(c.env), strings.Fields(c.flags)...)
		pw.call("list_sessions", nil).want("result.0.session_name", "chosen")
		pw.call("wait_for_text", args{"session_name": "chosen", "patterns": "never"}).want("outcome", "timeout", "effective_timeout", 0.05)
	}
}

func TestHostIsPublishedOnlyForSeveralHosts(t *testing.T) {
	anyTmux(t)
	tmuxtest.Need(t, "ssh")
	tmux := tmuxtest.New(t, "")
	// Listing tools connects to nothing, so these names are never looked up.
	for flags, want := range map[string]bool{"": false, "--ssh one": false, "--ssh one --ssh two": true} {
		listing := start(t, tmux, strings.Fields(flags)...).request("tools/list", nil).String()
		if got := strings.Contains(listing, `"host":{"enum":["one"`); got != want {
			t.Errorf("%q: host published %v, want %v", flags, got, want)
		}
	}
}

func TestVersionIsTheSameEverywhere(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	printed, status := spawn(t, tmux, nil, "--version").output()
	served := newClient(spawn(t, tmux, nil)).initialize().str("serverInfo.version")
	if status != 0 || printed != "panewire "+served+"\n" || served != "devel" {
		t.Errorf("--version printed %q with status %d and initialize said %q; a build with no stamp is devel", printed, status, served)
	}
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pw := startEnv(t, tmux, []string{"PANEWIRE_LOG_LEVEL=DEBUG", "LIBTMUX_SAFETY=Read-Only"},
		"--transcript-bytes", "8MB", "--audit-log", "~/a.log", "--toolset", "Core")
	pw.fail("create_session", nil, "the tier in force is readonly")
	audit, err := os.ReadFile(filepath.Join(tmux.Dir, "a.log"))
	check(t, err)
	wantContains(t, string(audit), "create_session")
}

func TestHelpVersionAndCompletionAreSubcommands(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	for words, flags := range map[string]string{"help": "--help", "help call": "call --help", "version": "--version"} {
		want, _ := spawn(t, tmux, nil, strings.Fields(flags)...).output()
		runCLI(t, tmux, nil, strings.Fields(words)...).want(0, want)
	}
	runCLI(t, tmux, nil, "doctr").want(2, "", `did you mean "doctor"`)
	runCLI(t, tmux, []string{"SHELL=/bin/bash"}, "completion").want(0, "complete -C panewire panewire\n")
	fish := exec.Command(tmuxtest.Need(t, "fish"), "-c", "panewire completion fish | source; complete -C 'panewire doc'; complete -C 'panewire --profile '")
	fish.Env = append(tmux.Env(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	if words, err := fish.CombinedOutput(); string(words) != "doctor\nagent\ndefault\n" {
		t.Errorf("fish completes %q (%v)", words, err)
	}
	runCLI(t, tmux, nil, "completion", "csh").want(2, "", "bash, zsh or fish")
	runCLI(t, tmux, []string{"COMP_LINE=panewire doc"}).want(0, "doctor\n")
	runCLI(t, tmux, []string{"COMP_LINE=panewire --profile a"}).want(0, "agent\n")
}

func TestCallTakesPairs(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	call := func(words ...string) finishedCLI {
		return runCLI(t, tmux, nil, append([]string{"call", "--text"}, words...)...)
	}
	printed, _ := spawn(t, tmux, nil, "call", "start_process", "command=echo a=b; cat", "patterns=never", "patterns=a=b", "timeout=20s", "regex=false").output()
	parseValue(t, printed).want("matched_index", 1, "effective_timeout", 20)
	call("display_message", "format_string=1.10").want(0, "1.10\n")
	call("run_command", "command=echo", "hi").want(2, "", "argument 2 of the tool is not key=value")
}

func TestPromptsAreToolsOnlyWhenAskedFor(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	pw := startEnv(t, tmux, []string{"LIBTMUX_MCP_PROMPTS_AS_TOOLS=1"})
	if !slices.Contains(listedTools(pw), "get_prompt") || slices.Contains(listedTools(start(t, tmux)), "list_prompts") {
		t.Error("the variable does not decide whether they are listed")
	}
	text := func(tool string, arguments args) value {
		return parseValue(t, pw.async(tool, arguments).response().str("result.content.0.text"))
	}
	text("list_prompts", nil).want("0.name", "run_and_wait", "0.arguments.0.required", true, "0.arguments.2.required", false)
	asked := args{"name": "diagnose_failing_pane", "arguments": args{"pane_id": "%3"}}
	text("get_prompt", asked).want("messages.0.role", "user", "messages.0.content", pw.request("prompts/get", asked).str("result.messages.0.content.text"))
	pw.fail("get_prompt", args{"name": "nope"}, "run_and_wait")
}

func TestTheSkillsCommandsWorkAsPrinted(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmuxtest.Need(t, "python3")
	skill, _ := spawn(t, tmux, nil, "skill").output()
	wantContains(t, skill, "---\nname: panewire\ndescription: ")
	_, script, _ := strings.Cut(skill, "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	run := panewireCommand(tmux, []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")})
	run.Path, run.Args = "/bin/sh", []string{"sh", "-ec", script + `panewire wait "$(panewire jobs | awk '$2 == "build" {print $1}')"`}
	printed, status := spawnCommand(t, run).output()
	if wantContains(t, printed, "\n42\n", "\n12321\n", "\nstarted\nbuilt\n"); status != 0 {
		t.Errorf("the commands ended with %d:\n%s", status, printed)
	}
}
