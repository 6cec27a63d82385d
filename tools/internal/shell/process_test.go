package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// eachSystemShell runs a test with each program that /bin/sh may be.
func eachSystemShell(t *testing.T, test func(t *testing.T, start func(command string) *pane)) {
	for _, name := range []string{"dash", "bash", "busybox"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := filepath.Join(t.TempDir(), "sh")
			if err := os.Symlink(tmuxtest.Need(t, name), sh); err != nil {
				t.Fatal(err)
			}
			bash := tmuxtest.Need(t, "bash")
			test(t, func(command string) *pane {
				// From a file, because the tmux command line takes only 16 KB.
				launcher := "SHELL=" + controlmode.ShellWord(bash) + " exec " + controlmode.ShellWord(sh)
				for _, arg := range ProcessArgv(command, "job", 0, nil)[1:] {
					launcher += " " + controlmode.ShellWord(arg)
				}
				path := filepath.Join(t.TempDir(), "launch")
				if err := os.WriteFile(path, []byte(launcher), 0o600); err != nil {
					t.Fatal(err)
				}
				p := startPane(t, "/bin/sh", path)
				p.send("\r")
				return p
			})
		})
	}
}

// job waits for a command that begins with the text in announce, and returns its process group.
func (p *pane) job(name string) int {
	p.t.Helper()
	p.eventually(name+" in the foreground", func() bool {
		return p.tmux.Show(p.id, "pane_current_command") == name && strings.Contains(p.raw(), "\aup")
	})
	pid, err := strconv.Atoi(strings.TrimSpace(p.file("pid")))
	if err != nil {
		p.t.Fatal(err)
	}
	return pid
}

const announce = "echo $$ >~/pid; echo up; "

func TestProcessGivesOutputAndStatus(t *testing.T) {
	t.Parallel()
	text := longText(100_000)
	eachSystemShell(t, func(t *testing.T, start func(string) *pane) {
		p := start("printf %s " + controlmode.ShellWord(text) + " >~/out; test -t 0 && echo out; echo err >&2; exit 3")
		if output, status := p.finish("job"); output != "out\nerr\n" || status != 3 || p.file("out") != text {
			t.Errorf("got %q and %d, and a file of %d bytes", output, status, len(p.file("out")))
		}
		if screen := strings.Join(strings.Fields(p.tmux.Capture(p.id)), " "); !strings.HasPrefix(screen, "out err") || strings.Contains(screen, "job") {
			t.Errorf("the marks show on the screen: %q", screen)
		}
		p.eventually("the pane's end", func() bool { return p.tmux.Show(p.id, "pane_dead") == "1" })
		// tmux can miss the signal that tells it the status.
		if status := p.tmux.Show(p.id, "pane_dead_status"); status != "3" && status != "" {
			t.Errorf("the pane ended with status %s", status)
		}
	})
}

func TestProcessReportsFailureInEachShell(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"bash", "zsh", "dash", "fish"} {
		shell := "SHELL=" + tmuxtest.Need(t, name)
		for command, wantFailure := range map[string]bool{"echo 'a b'": false, "echo 'open": true, "echo a >/missing/x": true, "--help": true} {
			p := startPane(t, append([]string{"env", shell}, ProcessArgv(command, "job", 0, nil)...)...)
			p.send("\r")
			if output, status := p.finish("job"); (status != 0) != wantFailure || !wantFailure && output != "a b\n" {
				t.Errorf("in %s, %q gave %q and %d", name, command, output, status)
			}
		}
	}
}

func TestProcessOutlivesSignalsToItsJob(t *testing.T) {
	t.Parallel()
	eachSystemShell(t, func(t *testing.T, start func(string) *pane) {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
			p := start(announce + "exec sleep 60")
			group := p.job("sleep")
			if signal == syscall.SIGINT {
				p.send("\x03")
			} else if err := syscall.Kill(-group, signal); err != nil {
				t.Fatal(err)
			}
			output, status := p.finish("job")
			if strings.TrimSuffix(output, "^C") != "up\n" || status != 128+int(signal) {
				t.Errorf("%v gave %q and %d", signal, output, status)
			}
		}
	})
}

func TestProcessDoesNotTakeAStopForTheEnd(t *testing.T) {
	t.Parallel()
	eachSystemShell(t, func(t *testing.T, start func(string) *pane) {
		stopped := 128 + int(syscall.SIGTSTP)
		p := start(fmt.Sprintf("kill -TSTP 0; kill -STOP 0; echo resumed; exit %d", stopped))
		if output, status := p.finish("job"); output != "resumed\n" || status != stopped {
			t.Errorf("got %q and %d", output, status)
		}
	})
}

func TestProcessLeavesBash3ForDash(t *testing.T) {
	t.Parallel()
	tmuxtest.Need(t, "/bin/dash")
	argv := ProcessArgv("kill -STOP 0; ps -o comm= -p $PPID; exit 3", "job", 0, nil)
	argv[0], argv[2] = tmuxtest.Need(t, "bash"), "BASH_VERSION=3.2.57; "+argv[2]
	p := startPane(t, argv...)
	p.send("\r")
	if output, status := p.finish("job"); !strings.HasSuffix(output, "dash\n") || status != 3 {
		t.Errorf("got %q and %d", output, status)
	}
}

func TestAJobKeepsWhatMacOSTakesFromItsShells(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"bash", "zsh"} {
		dir := t.TempDir()
		write := func(name, text string) string {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
			return filepath.Join(dir, name)
		}
		protected := func(name string) string {
			return write(name, "#!/bin/sh\nunset DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH DYLD_INSERT_LIBRARIES "+
				"DYLD_FALLBACK_LIBRARY_PATH\nexec "+tmuxtest.Need(t, name)+` "$@"`)
		}
		for _, hook := range []string{"launch", "environment.sh"} {
			text, _ := hookFiles.ReadFile("hooks/" + hook)
			write(hook, string(text))
		}
		sh, shell := protected("sh"), protected(name)
		write("."+name+"rc", "export DYLD_FRAMEWORK_PATH=rc")
		write("job"+EnvironmentFile, string(Environment{
			Base:  Variables{"DYLD_LIBRARY_PATH": "/a 'b'\n$c", "DYLD_INSERT_LIBRARIES": "removed"},
			Final: Changes{"DYLD_FALLBACK_LIBRARY_PATH": new("context"), "DYLD_INSERT_LIBRARIES": nil},
			Agent: true, JobShell: shell,
		}.Script()))
		const show = `printf '%s|' "$DYLD_LIBRARY_PATH" "$DYLD_FRAMEWORK_PATH" "$DYLD_FALLBACK_LIBRARY_PATH"; env | grep -ciE '^(__pw_)?dyld'`
		argv := Launch{dir, LaunchJob, dir + "/job", ProcessArgv(show, "job", 0, []string{shell})}.Command()
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "/bin/sh", sh)
		}
		p := startPane(t, append([]string{"env", "HOME=" + dir, "ZDOTDIR=" + dir}, argv...)...)
		p.send("\r")
		if output, _ := p.finish("job"); output != "/a 'b'\n$c|rc|context|3\n" {
			t.Errorf("a job in %s got %q", name, output)
		}
	}
}

func TestProcessClaimsNoStatusWhenTheWrapperIsKilled(t *testing.T) {
	t.Parallel()
	eachSystemShell(t, func(t *testing.T, start func(string) *pane) {
		p := start("kill $PPID; exec sleep 60")
		p.eventually("the pane's end", func() bool {
			return p.tmux.Show(p.id, "pane_dead") == "1"
		})
		if raw := p.raw(); strings.Contains(raw, "job;") {
			t.Errorf("an end mark was printed: %q", raw)
		}
	})
}

func TestProcessEndsWithItsPane(t *testing.T) {
	t.Parallel()
	eachSystemShell(t, func(t *testing.T, start func(string) *pane) {
		p := start("trap 'echo >~/hup; exit' HUP; sleep 60 & " + announce + "wait")
		p.job("bash")
		p.tmux.Run("kill-pane", "-t", p.id)
		p.eventually("the job to be hung up on", func() bool {
			_, err := os.Stat(filepath.Join(p.tmux.Dir, "hup"))
			return err == nil
		})
	})
}

func TestProcessLingerIsStaggered(t *testing.T) {
	for serial, want := range map[int]string{0: "1.0", 9: "1.9", 23: "1.3"} {
		if argv := ProcessArgv("true", "id", serial, nil); argv[len(argv)-1] != want {
			t.Errorf("serial %d lingers %s, want %s", serial, argv[len(argv)-1], want)
		}
	}
}
