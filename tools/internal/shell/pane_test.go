package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// discardInput is what callers type first, to drop half-typed text.
const discardInput = " A\x15 "

// target is a real shell and the dialect that we take it for.
type target struct {
	dialect Dialect
	argv    []string
}

var targets = []target{
	{Bash, []string{"bash"}},
	{Zsh, []string{"zsh"}},
	{Fish, []string{"fish"}},
	{Dash, []string{"dash"}},
	{Dash, []string{"bash", "--posix"}},
	{Dash, []string{"busybox", "sh"}},
	{Unknown, []string{"bash"}},
	{Unknown, []string{"zsh"}},
	{Unknown, []string{"dash"}},
	{Unknown, []string{"busybox", "sh"}},
}

func (tg target) String() string {
	return strings.Join(tg.argv, "") + "-as-" + tg.dialect.String()
}

func eachTarget(t *testing.T, test func(*testing.T, target)) {
	for _, tg := range targets {
		t.Run(tg.String(), func(t *testing.T) {
			t.Parallel()
			test(t, tg)
		})
	}
}

// pane is a tmux pane whose raw output is recorded.
type pane struct {
	t       testing.TB
	tmux    *tmuxtest.Server
	id      string
	log     string
	dialect Dialect
	serial  int
}

func startPane(t testing.TB, argv ...string) *pane {
	tmux := tmuxtest.New(t, "set -g remain-on-exit on")
	p := &pane{t: t, tmux: tmux, id: tmux.Session("s", argv...), log: filepath.Join(tmux.Dir, "raw")}
	tmux.Run("pipe-pane", "-t", p.id, "cat >"+controlmode.ShellWord(p.log))
	return p
}

func startShell(t testing.TB, tg target, locale string) *pane {
	argv := append([]string{"env", "LC_ALL=" + locale, "PS1=$ ", tmuxtest.Need(t, tg.argv[0])}, tg.argv[1:]...)
	p := startPane(t, argv...)
	p.dialect = tg.dialect
	p.waitForPrompt()
	p.want("cd "+controlmode.ShellWord(p.tmux.Dir), "", 0)
	return p
}

func (p *pane) waitForPrompt() {
	p.t.Helper()
	p.eventually("a prompt", func() bool {
		screen := strings.TrimSpace(p.tmux.Capture(p.id))
		return strings.HasSuffix(screen, "$") || strings.HasSuffix(screen, "#")
	})
}

// eventually is more patient than tmuxtest's, as line editors take long text slowly.
func (p *pane) eventually(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			raw := p.raw()
			p.t.Fatalf("waited in vain for %s; the output ends %q", what, raw[max(0, len(raw)-900):])
		}
	}
}

const patience = time.Minute

func (p *pane) raw() string {
	data, _ := os.ReadFile(p.log) // absent until pipe-pane's cat starts
	return string(data)
}

func (p *pane) send(keys string) {
	p.t.Helper()
	path := filepath.Join(p.tmux.Dir, "keys")
	if err := os.WriteFile(path, []byte(keys), 0o600); err != nil {
		p.t.Fatal(err)
	}
	flags := "-dr"
	if strings.Contains(p.tmux.Run("list-commands", "paste-buffer"), "S]") {
		flags += "S" // Without it, tmux 3.7 spells control characters out.
	}
	p.tmux.Run("load-buffer", path, ";", "paste-buffer", flags, "-t", p.id)
}

// start types a command and returns its id.
func (p *pane) start(command string) string {
	p.t.Helper()
	p.serial++
	id := fmt.Sprintf("id%06d", p.serial)
	wrapped, err := Wrap(p.dialect, WrapRequest{Text: command, ID: id})
	if err != nil {
		p.t.Fatal(err)
	}
	p.send(discardInput + wrapped.Text + "\r")
	return id
}

var markPattern = regexp.MustCompile("\x1b]7770;([^\a]*)\a")

// finish waits for the end mark, and returns what came between the marks.
func (p *pane) finish(id string) (output string, status int) {
	p.t.Helper()
	p.eventually("the end mark of "+id, func() bool {
		raw, from := p.raw(), -1
		for _, at := range markPattern.FindAllStringSubmatchIndex(raw, -1) {
			markID, markStatus, end, ok := ParseMark(raw[at[2]:at[3]])
			switch {
			case !ok || markID != id:
			case !end && from < 0:
				from = at[1]
			case end && from >= 0:
				output, status = strings.ReplaceAll(raw[from:at[0]], "\r\n", "\n"), markStatus
				return true
			default:
				p.t.Fatalf("the marks of %s are out of order in %q", id, raw)
			}
		}
		return false
	})
	return output, status
}

func (p *pane) run(command string) (output string, status int) {
	p.t.Helper()
	id := p.start(command)
	output, status = p.finish(id)
	p.waitForPrompt()
	return output, status
}

func (p *pane) want(command, wantOutput string, wantStatus int) {
	p.t.Helper()
	if output, status := p.run(command); output != wantOutput || status != wantStatus {
		p.t.Errorf("%.200q gave %.200q and %d, want %.200q and %d", command, output, status, wantOutput, wantStatus)
	}
}

func (p *pane) file(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.tmux.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}
