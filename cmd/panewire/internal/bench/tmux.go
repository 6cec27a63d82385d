package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// tmux is a private server, on the default socket of its own TMUX_TMPDIR. Each contender gets one,
// since an attached client changes what tmux does for the others.
type tmux struct {
	lab   *lab
	dir   string
	shell string // the first pane, which runs bash
	marks int
}

func (l *lab) newTmux() *tmux {
	dir, err := os.MkdirTemp(l.dir, "")
	if err != nil {
		l.fail(err)
		dir = l.dir
	}
	t := &tmux{lab: l, dir: dir}
	l.check(errors.Join(
		os.Mkdir(filepath.Dir(t.socket()), 0o700),
		os.WriteFile(filepath.Join(dir, ".tmux.conf"), []byte("set -g default-command 'bash --noprofile'\n"), 0o600),
		os.WriteFile(filepath.Join(dir, ".bashrc"), []byte("PS1='$ '\nunset HISTFILE\n"), 0o600),
	))
	t.shell = t.run("new-session", "-d", "-s", "main", "-x", "120", "-y", "40", "-P", "-F", "#{pane_id}")
	l.atEnd(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		_ = t.client(ctx, "kill-server").Run()
		_ = t.client(ctx, "-S", filepath.Join(filepath.Dir(t.socket()), "agents"), "kill-server").Run()
	})
	for l.ok() && !strings.Contains(t.run("capture-pane", "-p"), "$") {
		l.sleep(10 * time.Millisecond)
	}
	return t
}

func (t *tmux) socket() string {
	return filepath.Join(t.dir, "tmux-"+strconv.Itoa(os.Getuid()), "default")
}

func (t *tmux) env() []string {
	lang := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		lang = "en_US.UTF-8"
	}
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.dir, "TMUX_TMPDIR=" + t.dir, "XDG_RUNTIME_DIR=" + t.dir,
		"LANG=" + lang, "SHELL=/bin/sh", "TERM=xterm", "BASH_SILENCE_DEPRECATION_WARNING=1",
	}
}

func (t *tmux) client(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-S", t.socket()}, args...)...)
	cmd.Env, cmd.Dir = t.env(), t.dir
	return cmd
}

// run is the spawn reference: one tmux process.
func (t *tmux) run(args ...string) string {
	out, err := t.client(t.lab.ctx, args...).CombinedOutput()
	if err != nil {
		t.lab.fail(fmt.Errorf("tmux %s: %w: %s", args[0], err, out))
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (t *tmux) show(pane, variable string) string {
	return t.run("display-message", "-p", "-t", pane, "#{"+variable+"}")
}

// addPanes starts a program in each of n new windows or sessions, and returns the panes.
func (t *tmux) addPanes(command string, n int, program ...string) (panes []string) {
	const perProcess = 50
	for ; n > 0; n -= perProcess {
		var args []string
		for range min(n, perProcess) {
			args = append(append(append(args, command, "-d", "-P", "-F", "#{pane_id}"), program...), ";")
		}
		panes = append(panes, strings.Fields(t.run(args...))...)
	}
	return panes
}

func (t *tmux) addPane(program ...string) string {
	return strings.Join(t.addPanes("new-window", 1, program...), "")
}

// terminal opens a pane's terminal, on which a write is the pane's output.
func (t *tmux) terminal(pane string) *os.File {
	tty, err := os.OpenFile(t.show(pane, "pane_tty"), os.O_WRONLY|syscall.O_NOCTTY, 0)
	t.lab.check(err)
	t.lab.atEnd(func() { closeAll(tty) })
	return tty
}

// newMark returns a word that no pane of this server has printed.
func (t *tmux) newMark() string {
	t.marks++
	return "mark" + strconv.Itoa(t.marks) + "x"
}

// floor is a bare control-mode client. It parses nothing, and only searches what it reads.
type floor struct {
	*tmux
	child
	buffer []byte
}

func (l *lab) newFloor(attachFlags ...string) *floor {
	t := l.newTmux()
	attach := t.client(context.Background(), append([]string{"-C", "attach"}, attachFlags...)...)
	f := &floor{t, l.start(attach), make([]byte, 1<<20)}
	f.readUntil("%session-changed")
	return f
}

// seam is where tmux may cut a word between two lines of output, as it does at the end of a flood.
var seam = regexp.MustCompile(`\n%output %\d+ `)

func (f *floor) readUntil(text string) {
	const longestTail = 256
	for kept := 0; f.lab.ok(); {
		n, err := f.out.Read(f.buffer[kept:])
		f.lab.check(err)
		seen := f.buffer[:kept+n]
		tail := seen[max(0, len(seen)-longestTail):]
		if bytes.Contains(seen, []byte(text)) || bytes.Contains(seam.ReplaceAll(tail, nil), []byte(text)) {
			return
		}
		kept = copy(f.buffer, tail)
	}
}

func (f *floor) send(line string) {
	_, err := f.in.WriteString(line + "\n")
	f.lab.check(err)
}

// command is a trial of one line, up to some text in the answer.
func (f *floor) command(line, answer string) trial {
	return timed(func() {
		f.send(line)
		f.readUntil(answer)
	})
}

func (f *floor) await(_, mark string) (arrival func() time.Time) {
	return func() time.Time {
		f.readUntil(mark)
		return time.Now()
	}
}

func (f *floor) pressCtrlC(pane string) { f.send("send-keys -t " + pane + " C-c") }
