package e2e

import (
	"context"
	"flag"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// isolatedBinary is the variable that gives panewire's path to the copy of this test program in the namespace.
const isolatedBinary = "PANEWIRE_TEST_ISOLATED_BINARY"

// mcpHost is a real host, from its maker's package. In files and env, {url} stands for the model's address.
type mcpHost struct {
	name    string
	program string // under node_modules
	prefix  string
	prompt  []string
	env     []string
	// files keep it from calling its maker, and approve panewire's tools, which install never does.
	files map[string]string
	then  func(*installedHost) // tests what only this host has
}

var mcpHosts = []mcpHost{
	{
		name: "claude", program: "@anthropic-ai/claude-code-linux-{arch}/claude", prefix: "mcp__panewire__",
		prompt: []string{"-p", "go", "--allowedTools", "mcp__panewire"},
		env: []string{
			"ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"ENABLE_TOOL_SEARCH=true", // as it is with its maker's own address
		},
		files: map[string]string{".claude.json": `{
  "mcpServers": {"panewire": {"command": "gone", "env": {"MINE": "kept"}}},
  "hasCompletedOnboarding": true,
  "customApiKeyResponses": {"approved": ["dummy"]},
  "projects": {"{home}/project": {"hasTrustDialogAccepted": true}}
}`},
		then: (*installedHost).wakesItsModel,
	},
	{
		name: "codex", program: ".bin/codex", prefix: "mcp__panewire",
		prompt: []string{"exec", "--skip-git-repo-check", "go"},
		env:    []string{"OPENAI_API_KEY=dummy"},
		files: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = {name = "scripted", base_url = "{url}/v1", env_key = "OPENAI_API_KEY"}

[mcp_servers.panewire]
default_tools_approval_mode = "approve"
env.MINE = "kept"
`},
		then: (*installedHost).callsInParallel,
	},
	{
		name: "gemini", program: ".bin/gemini", prefix: "mcp_panewire_",
		prompt: []string{"--model", "gemini-3-flash-preview", "--prompt", "go"},
		env:    []string{"GOOGLE_GEMINI_BASE_URL={url}", "GEMINI_API_KEY=dummy"},
		files: map[string]string{
			".gemini/trustedFolders.json": `{"{home}/project": "TRUST_FOLDER"}`,
			".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}}, // a comment
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "mcpServers": {"panewire": {"trust": true, "env": {"MINE": "kept"}}}
}`,
		},
	},
	{
		name: "opencode", program: "opencode-linux-{arch}/bin/opencode", prefix: "panewire_",
		prompt: []string{"run", "go"},
		env: []string{
			"ANTHROPIC_API_KEY=dummy", "npm_config_offline=true",
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		},
		files: map[string]string{".config/opencode/opencode.jsonc": `{
  "model": "anthropic/claude-sonnet-4-5", // a comment
  "provider": {"anthropic": {"options": {"baseURL": "{url}/v1"}}},
  "mcp": {"panewire": {"environment": {"MINE": "kept"}}},
}`},
	},
}

func TestRealHosts(t *testing.T) {
	anyTmux(t)
	if os.Getenv(isolatedBinary) == "" {
		runIsolated(t)
		return
	}
	for _, host := range mcpHosts {
		t.Run(host.name, func(t *testing.T) {
			t.Parallel()
			h := installInHost(t, host)
			const pngInBase64 = "iVBORw0KGgo"
			got := h.converse(
				modelStep{"start_process", args{"command": "echo waiting; until [ -e go ]; do sleep 0.1; done; echo $((9 * 9)) built; exit 7", "patterns": []string{"waiting"}}, []string{"command_id="}},
				modelStep{"run_command", args{"command": `echo "$((6 * 7)) ${PWD##*/} ${SSH_AUTH_SOCK##*/} $MINE"; (exit 3)`}, []string{"\n42 project agent kept", "exit_status=3"}},
				modelStep{"capture_since", args{"pane_id": "%99"}, []string{"pane %99 does not exist"}},
				modelStep{"send_and_wait", args{"text": "python3 -q", "patterns": []string{">>>"}}, []string{"outcome=matched"}},
				modelStep{"send_and_wait", args{"text": "111 * 111", "patterns": []string{">>>"}}, []string{"\n12321\n"}},
				modelStep{"screenshot_pane", args{}, []string{pngInBase64}},
			)

			// The job ends while no host runs.
			job := regexp.MustCompile(`(?s)pane_id=(%\d+).*command_id=(\w+)`).FindStringSubmatch(got[0])
			putFile(t, filepath.Join(h.tmux.Dir, "project/go"), "")
			tmuxtest.Eventually(t, "the job's pane to close", func() bool {
				return !slices.Contains(strings.Fields(h.tmux.Run("list-panes", "-a", "-F", "#{pane_id}")), job[1])
			})
			h.converse(modelStep{"wait_for_command", args{"command_id": job[2]}, []string{"exit_status=7", "81 built"}})
			if host.then != nil {
				host.then(h)
			}
			runCLI(t, h.tmux, h.env, "uninstall").says("Removed panewire from")
		})
	}
}

// callsInParallel has the model make the same call twice at once. Neither ends unless the other has begun.
func (h *installedHost) callsInParallel() {
	h.model.copies.Store(1)
	const meet = `echo >>met; until [ $(wc -l <met) = 2 ]; do sleep 0.1; done`
	got := h.converse(modelStep{"run_command", args{"command": meet, "timeout": patience.Seconds()}, nil})
	if strings.Count(got[0], "exit_status=0") != 2 {
		h.t.Errorf("the calls did not overlap: %s", got[0])
	}
}

// wakesItsModel runs Claude Code's own interface, since with -p it ends with the model's turn.
func (h *installedHost) wakesItsModel() {
	results := h.model.play([]modelStep{
		{tool: "start_process", arguments: args{"name": "build", "command": "until [ -e finish ]; do sleep 0.1; done; echo $((9 * 9)) built; exit 7", "timeout": 0}},
		{want: []string{`job "build"`}},
	})
	pane := h.tmux.Session("host", slices.Concat([]string{"env", "-C", filepath.Join(h.tmux.Dir, "project")}, h.env,
		[]string{h.program, "go", "--allowedTools", "mcp__panewire"})...)
	defer func() { h.t.Logf("its screen:\n%s", h.tmux.Run("capture-pane", "-p", "-t", pane)) }()
	await := func(what string, done func() bool) {
		for deadline := time.Now().Add(3 * patience); !done(); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				h.t.Fatalf("timed out waiting for %s", what)
			}
		}
	}
	await("the hook", func() bool { return exec.Command("pgrep", "-f", "^"+binary+" wake$").Run() == nil })
	putFile(h.t, filepath.Join(h.tmux.Dir, "project/finish"), "")
	await("the model to be woken", func() bool { return len(results()) == 2 })
	h.t.Logf("woken with %q", results()[1])
	wantContains(h.t, results()[1], "exited with status 7")
	if offered := h.model.offered(); strings.Contains(results()[1], "81 built") ||
		!slices.Contains(offered, h.prefix+"run_command") || slices.Contains(offered, h.prefix+"screenshot_pane") {
		h.t.Errorf("the model got the job's output, or other tools than the everyday ones: %q", offered)
	}
}

// runIsolated runs the test again with only loopback, no inherited variables and a process table of its
// own. A host then cannot reach its maker, and whatever it starts ends with the test.
func runIsolated(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the hosts run only in a Linux network namespace")
	}
	namespace := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if output, err := exec.Command("unshare", append(namespace, "true")...).CombinedOutput(); err != nil {
		t.Skipf("the hosts run only in a network namespace, which cannot be made: %v: %s", err, output)
	}
	needPackages(t, "testdata/hosts")
	readSources()
	// Only these come from the person's PATH, which may also lead to their own hosts.
	programs := t.TempDir()
	for _, name := range []string{"ip", "node", "tmux"} {
		check(t, os.Symlink(tmuxtest.Need(t, name), filepath.Join(programs, name)))
	}
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	// The shell stays, as process 1, to reap orphans.
	isolated := exec.CommandContext(t.Context(), "unshare", append(namespace, "sh", "-c", `ip link set lo up && "$@"; exit $?`, "sh",
		os.Args[0], "-test.v", "-test.parallel=2", "-test.run=^"+t.Name()+"$/"+subtests)...)
	isolated.Env = []string{isolatedBinary + "=" + binary, "PATH=" + programs + ":/usr/bin:/bin", "CI=true"}
	output, err := isolated.CombinedOutput()
	t.Logf("in the namespace:\n%s", output)
	check(t, err)
}

// installedHost is a host with a home of its own, in which panewire install has run.
type installedHost struct {
	mcpHost
	t     *testing.T
	tmux  *tmuxtest.Server
	model *scriptedModel
}

func installInHost(t *testing.T, host mcpHost) *installedHost {
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 || interfaces[0].Flags&net.FlagLoopback == 0 {
		t.Fatalf("a host may run only where loopback is the only interface, not with %v (%v)", interfaces, err)
	}
	h := &installedHost{mcpHost: host, t: t, tmux: tmuxtest.New(t, ""), model: &scriptedModel{prefix: host.prefix}}
	api := httptest.NewServer(h.model)
	t.Cleanup(api.Close)
	home := h.tmux.Dir
	expand := strings.NewReplacer("{url}", api.URL, "{home}", home, "{arch}", strings.Replace(runtime.GOARCH, "amd64", "x64", 1)).Replace
	for name, text := range host.files {
		putFile(t, filepath.Join(home, name), expand(text))
	}
	program, err := filepath.Abs(filepath.Join("testdata/hosts/node_modules", expand(host.program)))
	check(t, err)
	h.program = filepath.Join(home, ".bin", host.name)
	check(t, os.Symlink(program, h.program))
	check(t, os.Mkdir(filepath.Join(home, "project"), 0o700))
	h.env = append(strings.Fields(expand(strings.Join(host.env, " "))),
		"TMPDIR="+home, "CLAUDE_CODE_TMPDIR="+home, "SSH_AUTH_SOCK="+home+"/agent", "SHELL=/bin/bash")
	// The socket is named, so that a host which drops TMUX_TMPDIR cannot lead to anyone's default one.
	h.install("Registered", "--socket-path", h.tmux.Socket)
	h.install("Already registered")
	return h
}

func (h *installedHost) install(want string, flags ...string) {
	h.t.Helper()
	runCLI(h.t, h.tmux, h.env, append([]string{"install", h.name}, flags...)...).says(want)
}

// converse runs the host from its start to its exit, and checks and returns what its model got.
func (h *installedHost) converse(steps ...modelStep) []string {
	h.t.Helper()
	results := h.model.play(steps)
	ctx, cancel := context.WithTimeout(h.t.Context(), 3*patience)
	defer cancel()
	run := exec.CommandContext(ctx, h.program, h.prompt...)
	run.Dir, run.Env, run.WaitDelay = filepath.Join(h.tmux.Dir, "project"), append(h.tmux.Env(), h.env...), patience
	output, err := run.CombinedOutput()
	got := results()
	if err != nil || len(got) != len(steps) {
		h.t.Fatalf("%s answered %d of %d calls (%v), and printed:\n%s", h.name, len(got), len(steps), err, output)
	}
	for i, step := range steps {
		h.t.Logf("%s: %.400q", step.tool, got[i])
		wantContains(h.t, got[i], step.want...)
	}
	return got
}
