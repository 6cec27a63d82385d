package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// fileHost is a client whose own shell is logged in to a box.
type fileHost struct {
	agent
	box
	tmux *tmuxtest.Server
	on   string
}

func openFileHost(t testing.TB, shell string) *fileHost {
	t.Helper()
	w := newWorkspace(t, "bash")
	h := &fileHost{box: newBox(t, shell), agent: w.agentIn("shop", nil), tmux: w.agents}
	h.login()
	return h
}

// login puts ~/bin first in the far PATH.
func (h *fileHost) login() {
	h.t.Helper()
	h.on = h.enter(h.ssh)
	h.gives(`PATH="$HOME/bin:$PATH"`, 0)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func wantFile(t testing.TB, path string, content []byte, mode os.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	check(t, err)
	info, err := os.Stat(path)
	if check(t, err); !bytes.Equal(got, content) || mode != 0 && info.Mode() != mode {
		t.Fatalf("%q has mode %v and %d bytes, %.50q; want %v and %d, %.50q",
			path, info.Mode(), len(got), got, mode, len(content), content)
	}
}

// wantNoEncoding looks in a text for the base64 of any 9 bytes of data.
func wantNoEncoding(t testing.TB, text string, data []byte) {
	t.Helper()
	text, seen := strings.ReplaceAll(text, ".", ""), map[string]bool{}
	for at := 0; at+12 <= len(text); at++ {
		seen[text[at:at+12]] = true
	}
	for piece := range slices.Chunk(data, 9) {
		if encoded := base64.StdEncoding.EncodeToString(piece); seen[encoded] {
			t.Fatalf("%s of the encoding shows in:\n%.2000s", encoded, text)
		}
	}
}

func TestFilesArriveExactlyThroughSSH(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "dash", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			if shell != "bash" {
				anyTmux(t)
			}
			t.Parallel()
			h := openFileHost(t, shell)
			feed := startCLI(t, h.tmux, "-L", "agents", "events")
			feed.through("state", "connected")
			etc := filepath.Join(h.home, "etc")
			if shell == "dash" {
				h.enter("sh")
			}
			h.gives("mkdir etc && cd etc && PS1='# '", 0) // BusyBox misdraws a prompt that nearly fills the row.

			const odd, text = "-it's \"a\" $HOME *\n`é`", "a\tb \r\n\x1b[2J\x03é\nno newline"
			h.call("write_file", args{"path": odd, "content": text}).
				want("path", etc+"/"+odd, "created", true, "on", h.on)
			wantFile(t, filepath.Join(etc, odd), []byte(text), 0)
			h.call("read_file", args{"path": odd}).want("content", text, "size", len(text))
			h.call("read_file", args{"path": "~/etc/" + odd, "start_line": 2, "max_lines": 1}).
				want("content", "\x1b[2J\x03é\n", "next_line", 3)
			h.fail("read_file", args{"path": "none"}, etc+"/none does not exist")
			h.fail("write_file", args{"path": ".", "content": ""}, "not a regular file")

			conf := filepath.Join(h.home, "app.conf")
			check(t, os.WriteFile(conf, []byte("old"), 0o600))
			owner := os.Geteuid()
			if owner == 0 {
				owner = 4242
				check(t, os.Chown(conf, owner, owner))
			}
			check(t, os.Chmod(conf, 0o750|os.ModeSetuid))
			check(t, os.Symlink("../app.conf", etc+"/link"))
			if written := h.call("write_file", args{"path": "link", "content": ""}); written.has("note") {
				t.Errorf("it was not simply replaced: %s", written.text)
			}
			wantFile(t, conf, nil, 0o750|os.ModeSetuid)
			if info, _ := os.Stat(etc + "/link"); int(info.Sys().(*syscall.Stat_t).Uid) != owner {
				t.Error("its owner has changed")
			}
			check(t, os.Link(conf, etc+"/twin"))
			wantContains(t, h.call("write_file", args{"path": "twin", "content": "both"}).str("note"), "in place")
			wantFile(t, conf, []byte("both"), 0)

			data := noise(250_001)
			check(t, os.WriteFile(h.dir+"/up", data, 0o700))
			h.call("write_file", args{"path": "new/blob", "local_path": "up"}).want("size", len(data))
			wantFile(t, etc+"/new/blob", data, 0o700)
			check(t, os.Symlink("down", h.dir+"/link"))
			copied := h.call("read_file", args{"path": "new/blob", "local_path": "link"})
			wantFile(t, h.dir+"/down", data, 0o700)
			id := h.call("list_commands", nil).str("result.0.command_id")
			h.fail("read_file", args{"path": "new/blob"}, "not text", "local_path")
			h.fail("read_file", args{"path": "new/blob", "local_path": "copies/"}, "ends in a slash")

			for _, huge := range []string{h.dir + "/up", etc + "/new/blob"} {
				check(t, os.Truncate(huge, 64<<20+1))
			}
			h.fail("write_file", args{"path": "x", "local_path": "up"}, "limit is 64 MiB")
			h.fail("read_file", args{"path": "new/blob", "local_path": "down"}, "limit is 64 MiB")
			wantFile(t, h.dir+"/down", data, 0o700)

			// Under the starter's rules, neither end is a way round them.
			runCLI(t, h.tmux, nil, "policy", "init")
			h.fail("read_file", args{"path": "link", "local_path": "~/.config/panewire/policy.toml"}, "policy denies")
			h.fail("read_file", args{"path": "~/.ssh/id_ed25519"}, "not run", "~/.ssh")
			h.fail("write_file", args{"path": "x", "local_path": "~/.aws/credentials"}, "not run", ".aws")
			h.fail("write_file", args{"path": "x", "local_path": "down"}, "approval", "another machine")
			putFile(t, etc+"/.env", "KEY=1\n")
			check(t, os.Symlink(".env", etc+"/cfg"))
			h.fail("read_file", args{"path": "cfg"}, `leads to ".env"`, "approval")

			h.call("read_file", args{"path": "twin", "local_path": "plain"}).want("size", 4)

			h.gives("ls -A . new | grep panewire; echo end$((1+1))", 0, "end2")
			screen := h.tmux.Run("capture-pane", "-p", "-J", "-S", "-", "-t", plainID(copied))
			wantContains(t, strings.Join(strings.Fields(screen), " "),
				`"twin" # write_file "new/blob" # read_file "new/blob" #`)
			events, _ := feed.outputUntil(plainID(copied), "end2")
			kept := h.call("capture_since", args{"grep": "."}).text + h.call("list_commands", nil).text
			var recorded finishedCLI
			tmuxtest.Eventually(t, "the copy is in the record", func() bool {
				recorded = runCLI(t, h.tmux, nil, "log", id, "--cast")
				return strings.Contains(recorded.stdout, "read_file")
			})
			wantNoEncoding(t, screen+events+kept+recorded.stdout, data)
		})
	}
}

// gatedDD holds up a transfer once its third request has begun to arrive, if it is armed.
const gatedDD = `#!/bin/sh
/bin/dd "$@" || exit
cd
if [ -e armed ] && [ "$1" = bs=1 ] && echo >>armed && [ "$(wc -l <armed)" -eq 3 ]; then
	rm armed
	cat gate >/dev/null
fi
`

func TestATransferThatBreaksOffLeavesTheOldFile(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	h := openFileHost(t, "bash")
	check(t, os.Mkdir(h.home+"/bin", 0o700))
	check(t, os.WriteFile(h.home+"/bin/dd", []byte(gatedDD), 0o700))
	data, old := noise(800_000), []byte("old\n")
	for _, dir := range []string{h.dir, h.home} {
		check(t, os.WriteFile(dir+"/big", data, 0o600))
		check(t, os.WriteFile(dir+"/old", old, 0o600))
	}
	check(t, syscall.Mkfifo(h.home+"/gate", 0o600))
	halfway := func(tool string, arguments args) (transfer *pending, gate *os.File) {
		check(t, os.WriteFile(h.home+"/armed", nil, 0o600))
		transfer = h.begin("tools/call", args{
			"name": tool, "arguments": arguments, "_meta": args{"progressToken": "p"},
		})
		tmuxtest.Eventually(t, "the transfer is halfway", func() bool {
			gate, _ = os.OpenFile(h.home+"/gate", os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return gate != nil
		})
		t.Cleanup(func() { _ = gate.Close() })
		return transfer, gate
	}
	staged := func() []string {
		near, _ := filepath.Glob(h.dir + "/.old*")
		far, _ := filepath.Glob(h.home + "/.panewire-*")
		return append(near, far...)
	}
	unharmed := func() {
		t.Helper()
		tmuxtest.Eventually(t, "no temporary file is left", func() bool { return staged() == nil })
		wantFile(t, h.home+"/old", old, 0o600)
		wantFile(t, h.dir+"/old", old, 0o600)
	}
	upload := args{"path": "old", "local_path": "big"}

	transfer, gate := halfway("write_file", upload)
	tmuxtest.Eventually(t, "progress", func() bool {
		reports := fmt.Sprint(h.notifications("notifications/progress"))
		return strings.Contains(reports, "has moved 196608 of 800000 bytes")
	})
	transfer.cancel()
	h.request("ping", nil)
	check(t, gate.Close())
	unharmed()

	transfer, gate = halfway("write_file", upload)
	check(t, os.WriteFile(staged()[0], []byte("spoilt"), 0o600))
	check(t, gate.Close())
	transfer.failure("not written", "checksum")
	unharmed()

	transfer, gate = halfway("write_file", upload)
	runCLI(t, h.tmux, nil, "pause")
	check(t, gate.Close())
	transfer.failure("not written", "taken over")
	h.tmux.Run("send-keys", "-t", "%0", "C-c")
	unharmed()
	runCLI(t, h.tmux, nil, "resume")
	h.gives("echo $HOME", 0, h.home)

	download := args{"path": "big", "local_path": "old"}
	for tool, arguments := range map[string]args{"write_file": upload, "read_file": download} {
		transfer, _ = halfway(tool, arguments)
		h.Cut()
		transfer.failure("not ", "link has dropped")
		unharmed()
		h.fail("write_file", args{"path": "old", "content": "meant for there"}, "not run", "this machine")
		unharmed()
		h.Restore()
		h.login()
	}
	h.call("write_file", upload)
	wantFile(t, h.home+"/old", data, 0o600)
}

// dyingHead ends a transfer as a dying ssh would, just before a piece of the file, all of which the shell then gets.
const dyingHead = `#!/bin/sh
[ "$2" -lt 15000 ] && exec /usr/bin/head "$@"
stty sane
kill -KILL 0
`

func TestWhatADeadTransferLeavesToAShellRunsNothing(t *testing.T) {
	anyTmux(t)
	inEachShell(t, func(t *testing.T, shell string, term *terminal) {
		// Each line of its usual encoding would be a command, and "jk" and "v" would have an editor run one.
		data, err := base64.StdEncoding.DecodeString(strings.Repeat("jkvZZranranr", 1500))
		check(t, err)
		term.file("data", string(data))
		term.file("bin/head", dyingHead)
		term.file("bin/ran", "#!/bin/sh\n: >~/ran\n")
		term.run(`export PATH="$HOME/bin:$PATH" EDITOR=ran VISUAL=ran`)
		term.run(map[string]string{
			"bash": `set -o vi; bind '"jk": vi-movement-mode'`, "zsh": "bindkey -s jk 'ran\\n'",
			"dash": ":", "fish": "bind jk ran",
		}[shell]).want("exit_status", 0)
		term.fail("write_file", term.at(args{"path": "new", "local_path": "data"}), "not written")
		tmuxtest.Eventually(t, "the shell has read it all", func() bool {
			after := term.async("run_command", term.at(args{"command": "true"}))
			t.Logf("%.600s", after.response())
			return !after.failed() && after.result().str("outcome") == "exited"
		})
		term.lacks("ran")
		term.lacks("new")
		shown := term.tmux.Run("capture-pane", "-p", "-J", "-S", "-", "-t", term.pane)
		if regexp.MustCompile(`ZZ.*not found|(not found|Unknown command).*ZZ`).MatchString(shown) {
			t.Errorf("the shell has tried to run something:\n%s", shown)
		}
	})
}

const filePolicy = `default = "allow"
[[rule]]
command = "cat .env"
decision = "deny"
[[rule]]
command = "> .env"
decision = "deny"
[[rule]]
command = "> asked"
decision = "ask"
`

func TestRulesTiersAndMasksHoldAtBothEndsOfATransfer(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openRuled(t, "bash", withForms)
	term.file(".config/panewire/policy.toml", filePolicy)
	env := term.file(".env", "KEY=1\n")
	term.file("plain", "plain\n")
	check(t, os.Symlink(env, filepath.Join(term.tmux.Dir, "alias")))
	check(t, os.Symlink(".", filepath.Join(term.tmux.Dir, "here")))
	for _, tool := range []string{"read_file", "write_file"} {
		for _, ends := range [][2]string{
			{".env", "copy"}, {"./x/../.env", "copy"}, {"plain", ".env"}, {"plain", env}, {"plain", "alias"},
			{"alias", "plain"}, {"here/alias", "plain"},
		} {
			term.fail(tool, term.at(args{"path": ends[0], "local_path": ends[1]}), "policy denies", ".env")
		}
	}
	term.fail("read_file", term.at(args{"path": ".env"}), "policy denies", "`cat .env`")
	term.fail("write_file", term.at(args{"path": ".env", "content": ""}), "policy denies")
	term.holds(".env", "KEY=1\n")
	term.lacks("copy")
	asked := term.async("read_file", term.at(args{"path": "plain", "local_path": "asked"}))
	term.question(`read_file path="plain" local_path="asked"`, term.tmux.Dir+"/asked")("accept", "once")
	asked.result()
	term.holds("asked", "plain\n")

	const conf = "[secret]\ntoken = " + madeUpToken + "\npassword = hunter22\n"
	term.file("conf", conf)
	term.call("set_environment", args{"name": "GITHUB_TOKEN", "value": madeUpToken})
	term.call("run_command", term.at(args{"command": "read -s -p Password: x"}))
	term.call("send_and_wait", term.at(args{"text": "hunter22", "secret": true, "patterns": "$"}))
	const masked = "[secret]\ntoken = [secret:GITHUB_TOKEN]\npassword = [secret]\n"
	term.call("read_file", term.at(args{"path": "conf"})).want("content", masked)
	term.file("edited", masked)
	for _, back := range []args{
		{"content": masked}, {"content": "[secret]\npassword = [secret]\n"}, {"local_path": "edited"},
	} {
		back["path"] = "conf"
		term.fail("write_file", term.at(back), "mask")
	}
	term.holds("conf", conf)
	term.call("read_file", term.at(args{"path": "conf", "local_path": "copy"}))
	term.call("write_file", term.at(args{"path": "conf", "local_path": "copy"}))
	term.holds("conf", conf)

	start(t, term.tmux, "--safety", "readonly").fail("read_file", term.at(args{"path": "plain"}), "readonly")
}

func TestWithSSHALocalPathStaysInTheClientsDirectory(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	far := term.file("far", "far\n")
	copied := term.call("read_file", term.at(args{"path": far, "local_path": "near"}))
	wantFile(t, copied.str("local_path"), []byte("far\n"), 0o700)
	term.fail("write_file", term.at(args{"path": "new", "local_path": far}), "must be inside")
}

// BenchmarkFilesThroughSSH moves 1 MiB of random bytes each way through a local sshd.
func BenchmarkFilesThroughSSH(b *testing.B) {
	for _, shell := range []string{"bash", "busybox"} {
		h, data := openFileHost(b, shell), noise(1<<20)
		for _, dir := range []string{h.dir, h.home} {
			check(b, os.WriteFile(dir+"/blob", data, 0o600))
		}
		for _, tool := range []string{"write_file", "read_file"} {
			b.Run(shell+"/"+tool, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					h.call(tool, args{"path": "blob", "local_path": "blob"})
				}
			})
		}
	}
}
