package panestate_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/tmuxtest"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/pane"
	. "github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/wait"
)

// TestRecord plays the script at the top of each file that $RECORD matches in a real shell, and
// replaces the rest of the file with what the pane's owner observed. The script's lines are:
//
//	# shell: ARGV     starts the pane       # run: COMMAND   as run_command     # wait   as wait_for_command
//	# person: KEY     is pressed in tmux    # say: TEXT      as send_and_wait   # stop   as interrupt
//	# until: TEXT     is on the screen      # look           as list_panes
func TestRecord(t *testing.T) {
	if os.Getenv("RECORD") == "" {
		t.Skip("set RECORD to a pattern of the scenarios to record")
	}
	files, _ := filepath.Glob("testdata/" + os.Getenv("RECORD") + ".txt")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			must(t, err)
			script, _, _ := strings.Cut(strings.TrimSpace(string(text)), "\n\n")
			scenario, err := replay(script + "\n\n" + record(t, script))
			must(t, err)
			must(t, os.WriteFile(file, []byte(scenario), 0o644))
			checkWants(t, scenario)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func record(t *testing.T, script string) string {
	ctx, tmux := t.Context(), tmuxtest.New(t, "")
	pool, err := live.NewPool(live.Config{SocketPath: tmux.Socket, TmuxBin: tmuxtest.Binary()})
	must(t, err)
	defer pool.Close()
	panes, w := pane.NewPanes(pool), &writer{began: time.Now(), known: map[string]bool{}}
	var mu sync.Mutex
	panes.Trace = func(o Observation, r Result) {
		if hook, ok := o.Fact.(Hook); ok && !slices.ContainsFunc(r.Events, func(e Event) bool { return e.Found }) {
			hook.ID = ""
			o.Fact = hook
		}
		mu.Lock()
		defer mu.Unlock()
		w.write(shortened(o))
	}
	client := panes.NewAgent(pane.Origin{})
	var p *pane.Pane
	var cmd *commands.Command
	for line := range strings.Lines(script) {
		deadline := time.Now().Add(4 * time.Second)
		switch verb, text, _ := strings.Cut(strings.TrimSpace(line[1:]), ": "); verb {
		case "shell":
			hooks, _ := shell.Hooks("bash")
			must(t, os.WriteFile(tmux.Dir+"/hooks", []byte("PS1='$ ' __pw_own=1\n"+hooks), 0o600))
			id := tmux.Session("scenario", "sh", "-c", "HOOKS=~/hooks; exec "+text)
			server, _ := pool.Server(ctx, "", "")
			p, err = panes.Follow(ctx, server, id)
		case "person":
			tmux.Run("send-keys", "-t", p.ID(), text)
		case "until":
			tmux.WaitFor(p.ID(), text)
			err = p.Sync(ctx)
		case "look":
			p.Current()
		case "run":
			cmd, err = client.Submit(ctx, p, pane.Request{Text: text, MaxLines: 9, Force: true, Discard: true, Deadline: deadline, Yield: func() {}})
			must(t, err)
			_, _, err = wait.ForCommands(ctx, client, wait.CommandSet{Commands: []*commands.Command{cmd}, Deadline: time.Now().Add(1500 * time.Millisecond)})
		case "wait":
			_, _, err = wait.ForCommands(ctx, client, wait.CommandSet{Commands: []*commands.Command{cmd}, Deadline: deadline})
		case "say":
			err = say(ctx, client, p, text, deadline)
		case "stop":
			_, err = client.Stop(ctx, p, pane.Stop{Grace: time.Second})
		}
		must(t, err)
	}
	panes.Close()
	// Ids and paths differ from run to run.
	text := strings.ReplaceAll(strings.Join(w.lines, "\n"), tmux.Dir, "~") + "\n"
	var ids []string
	return regexp.MustCompile(commands.ProcessTag()+`\w{6}`).ReplaceAllStringFunc(text, func(id string) string {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		return "c" + strconv.Itoa(slices.Index(ids, id)+1)
	})
}

func say(ctx context.Context, client *pane.Agent, p *pane.Pane, text string, deadline time.Time) error {
	message, err := client.Say(ctx, p, stream.Input{Text: text, Keys: []string{"Enter"}}, "")
	if err == nil {
		none, _ := match.Compile(nil, nil, match.Options{})
		_, err = wait.ForReply(ctx, client, message, wait.Expect{Set: none, Deadline: deadline})
	}
	return err
}

// shortened leaves out the text that no scenario depends on.
func shortened(o Observation) Observation {
	last := func(text string, n int) string { return text[max(0, len(text)-n):] }
	base := func(p *host.Process) {
		if p.Args = slices.Clone(p.Args[:min(len(p.Args), 3)]); len(p.Args) > 0 {
			p.Args[0] = filepath.Base(p.Args[0])
		}
		for i, arg := range p.Args {
			p.Args[i] = arg[:min(len(arg), 20)]
		}
	}
	switch fact := o.Fact.(type) {
	case Screen:
		fact.Before, fact.After = last(fact.Before, 50), last(fact.After, 50)
		o.Fact = fact
	case Identified:
		fact.Host = "me@box"
		o.Fact = fact
	case Mark:
		fact.Recent = last(fact.Recent, 50)
		o.Fact = fact
	case Sample:
		rows := slices.DeleteFunc(slices.Clone(fact.Rows), func(row transcript.ScreenLine) bool { return row.Text == "" })
		fact.Rows, fact.Recent = rows[max(0, len(rows)-2):], last(fact.Recent, 40)
		for i, row := range fact.Rows {
			fact.Rows[i].Text = row.Text[:min(len(row.Text), 40)]
		}
		state := &fact.Processes
		state.Group = slices.Clone(state.Group)
		for i := range state.Group {
			base(&state.Group[i])
		}
		for _, p := range []*host.Process{&state.Root, &state.Leader, &state.Reader, &state.Inner} {
			base(p)
		}
		o.Fact = fact
	}
	return o
}
