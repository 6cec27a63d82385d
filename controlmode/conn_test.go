package controlmode_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	cm "github.com/panewire/panewire/controlmode"
)

func TestRepliesSurviveHooksAndAliases(t *testing.T) {
	f := connect(t, `set-hook -g after-new-window "display -p hook"
set-hook -g window-linked "display -p linked"
set -s command-alias[50] "list-panes=display -p replaced"
set -s command-alias[51] "two=display -p one ; display -p two"`, cm.Options{})

	wantLines(t, f.do(echo("a"), cm.Cmd("new-window", "-d", "cat"), echo("b")), "a", "b")
	f.await("%window-add @1")
	wantLines(t, f.do(cm.Cmd("list-panes", "-t", f.pane, "-F", "#{pane_id}")), f.pane)
	wantLines(t, f.do(cm.Cmd("two")), "one", "two")
	nested, _ := cm.Line(echo(`x "$1" ; ~`), echo("z"))
	wantLines(t, f.do(cm.Cmd("if-shell", "true", nested), echo("after")), `x "$1" ; ~`, "z", "after")
	wantLines(t, f.do())
	wantLines(t, f.do(cm.Cmd("refresh-client", "-A", f.pane+":pause")), "%pause "+f.pane)
}

func TestFailedCommand(t *testing.T) {
	f := connect(t, "", cm.Options{})
	var refusal *cm.CommandError
	reply, err := f.Do(t.Context(), echo("a"), cm.Cmd("kill-window", "-t", "@99"), echo("skipped"))
	if !errors.As(err, &refusal) || refusal.Message != "can't find window: @99" || len(reply.Blocks) != 2 || !reply.Blocks[1].Failed {
		t.Errorf("got %+v, %v", reply, err)
	}
	if _, err = f.Do(t.Context(), cm.Cmd("bogus")); !errors.As(err, &refusal) || !strings.Contains(refusal.Message, "unknown command: bogus") {
		t.Errorf("unknown command: %v", err)
	}
	for _, bad := range []cm.Command{echo("a\x00b"), {}, {""}} {
		if _, err = f.Do(t.Context(), bad); !errors.Is(err, cm.ErrNotSent) {
			t.Errorf("%q: %v", bad, err)
		}
	}
	wantLines(t, f.do(echo("next")), "next")
}

// The forger guesses tmux's next guards, and the test insists that it hit.
func TestImitatedGuardsStayText(t *testing.T) {
	for _, via := range []string{"show-buffer", "capture-pane"} {
		t.Run(via, func(t *testing.T) {
			guards := make(chan cm.Guard, 8)
			var leaked atomic.Bool
			f := connect(t, "set -g history-limit 9000\n"+`set-hook -g after-set-option "display -p hook"`, cm.Options{OnEvent: func(e cm.Event) {
				if end, ok := e.(*cm.Edge); ok && len(end.Lines) > 0 {
					guards <- end.Guard
				} else if exit, ok := e.(*cm.Notification); ok && exit.Kind == cm.Exit && exit.Text == "forged" {
					leaked.Store(true)
				}
			}})
			learnGuard := cm.Cmd("set-option", "-g", "@x", "1")
			f.do(learnGuard)
			now := <-guards
			var forged []string
			for second := range int64(20) {
				for n := range uint32(200) {
					forged = append(forged, fmt.Sprintf("%%end %d %d 1", now.Time+second, now.Number+n), "%exit forged")
				}
			}
			forged = append(forged, "last")
			path := filepath.Join(f.server.Dir, "forged")
			if err := os.WriteFile(path, []byte(strings.Join(forged, "\n")), 0o600); err != nil {
				t.Fatal(err)
			}
			read := cm.Cmd("show-buffer")
			if via == "show-buffer" {
				f.do(cm.Cmd("load-buffer", path))
			} else {
				// Polling would use up the guessed numbers.
				pane := f.do(cm.Cmd("new-window", "-P", "-F", "#{pane_id}", `cat "$HOME/forged"; tmux wait-for -S shown; cat`))[0]
				f.server.Run("wait-for", "shown")
				read = cm.Cmd("capture-pane", "-p", "-S", "-", "-t", pane)
			}
			reply, err := f.Do(t.Context(), echo("before"), read, learnGuard)
			if err != nil || len(reply.Blocks) != 3 {
				t.Fatalf("%d blocks, %v", len(reply.Blocks), err)
			}
			got := reply.Blocks[1].Lines // tmux may not have drawn the last lines yet
			wantLines(t, got[:min(len(got), len(forged)/2)], forged[:len(forged)/2]...)
			if after := <-guards; after.Number >= now.Number+200 || after.Time >= now.Time+20 {
				t.Fatalf("the forger missed: guessed from %v, tmux reached %v", now, after)
			}
			if leaked.Load() {
				t.Error("text in a reply became an event")
			}
		})
	}
}

func TestConcurrentRequestsUnderFlood(t *testing.T) {
	f := connect(t, "", cm.Options{OnEvent: func(cm.Event) {}})
	f.do(cm.Cmd("new-window", "seq 200000; cat"))
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for i := range 50 {
				want := fmt.Sprint(caller, "-", i)
				pending := f.Send(request(echo(want)))
				if i%5 == 0 {
					ctx, cancel := context.WithCancel(t.Context())
					cancel()
					_, _ = pending.Wait(ctx)
					continue
				}
				if reply, err := pending.Wait(t.Context()); err != nil || !slices.Equal(reply.Lines(), []string{want}) {
					t.Errorf("%s: got %q, %v", want, reply.Lines(), err)
				}
			}
		})
	}
	callers.Wait()
}

func TestOutputIsExact(t *testing.T) {
	for _, flag := range []string{"ignore-size", "pause-after=600"} {
		var got []byte
		finished := make(chan string, 1)
		f := connect(t, "", cm.Options{OnEvent: func(e cm.Event) {
			if out, ok := e.(*cm.Output); ok {
				if got = append(got, out.Data...); strings.HasSuffix(string(got), "END") {
					finished <- string(got)
				}
			}
		}})
		f.do(cm.Cmd("refresh-client", "-f", flag), cm.Cmd("new-window", `printf 'a\\134 \t\377é : \033[m\nEND'; cat`))
		select {
		case got := <-finished:
			wantLines(t, []string{got}, "a\\134 \t\xffé : \x1b[m\r\nEND")
		case <-time.After(10 * time.Second):
			t.Fatal("no output")
		}
	}
}

func TestFrozenTmux(t *testing.T) {
	f := connect(t, "", cm.Options{})
	resume := freeze(t, f.server)
	f.SetTimeout(100 * time.Millisecond)
	set := func(name, value string) cm.Command { return cm.Cmd("set-option", "-g", name, value) }

	late := f.Send(cm.Request{Commands: []cm.Command{echo("late")}, OnReply: func(r cm.Reply, _ error) { f.note(r.Lines()[0]) }})
	big := strings.Repeat("x", 300_000) // more than the pipe takes
	f.Send(request(set("@big", big)))
	behind := f.Send(request(set("@behind", "1")))
	if _, err := late.Wait(t.Context()); !errors.Is(err, cm.ErrTimeout) || errors.Is(err, cm.ErrNotSent) {
		t.Errorf("a written request: %v", err)
	}
	if _, err := behind.Wait(t.Context()); !errors.Is(err, cm.ErrTimeout) || !errors.Is(err, cm.ErrNotSent) {
		t.Errorf("an unwritten request: %v", err)
	}
	f.SetTimeout(time.Minute)
	resume()
	f.await("late")
	wantLines(t, f.do(echo("#{n:@big} [#{@behind}]")), "300000 []")
}

func TestLargeReplies(t *testing.T) {
	f := connect(t, "", cm.Options{})
	show := func(megabytes int) (cm.Reply, error) {
		path := filepath.Join(f.server.Dir, "big")
		if err := os.WriteFile(path, []byte(strings.Repeat(strings.Repeat("x", 999)+"\n", megabytes*1000)), 0o600); err != nil {
			t.Fatal(err)
		}
		f.do(cm.Cmd("load-buffer", "-b", "big", path))
		return f.Do(t.Context(), cm.Cmd("show-buffer", "-b", "big"))
	}
	if reply, err := show(20); err != nil || len(strings.Join(reply.Lines(), "")) != 20_000*999 {
		t.Errorf("20 MB: %d lines, %v", len(reply.Lines()), err)
	}
	if _, err := show(34); !errors.Is(err, cm.ErrReplyLost) || !f.saw("gap: ") {
		t.Errorf("34 MB: %v", err)
	}
	wantLines(t, f.do(echo("next")), "next")
}

func TestTrafficHidesSecrets(t *testing.T) {
	var mu sync.Mutex
	var lines []string
	f := connect(t, "", cm.Options{OnTraffic: func(tr cm.Traffic) {
		mu.Lock()
		defer mu.Unlock()
		lines = append(lines, strconv.FormatBool(tr.Sent)+" "+tr.Text)
	}})
	f.do(echo("open"))
	if _, err := f.Send(cm.Request{Commands: []cm.Command{echo("hunter2")}, Secret: true}).Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantLines(t, lines, "true display-messag -p -- open", "false open", "true (secret)", "false (secret)")
}
