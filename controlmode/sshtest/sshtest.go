// Package sshtest gives a test a real sshd on loopback, behind a relay that can
// slow, cut and blackhole the link. Keys, known hosts and configuration are its
// own: nothing in ~/.ssh is read or written.
package sshtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// Aliases in every Server's ConfigFile that reach it and fail.
const (
	WrongKey       = "wrong-key"        // offers a key that is not authorised
	UnknownHostKey = "unknown-host-key" // has no host key on record
	ChangedHostKey = "changed-host-key" // has another host key on record
)

// Server is an sshd that lets the current user in.
type Server struct {
	// Destination is the alias that logs in.
	Destination string
	// ConfigFile is for ssh -F.
	ConfigFile string

	relay *relay
}

// Start runs a server until the test ends. Its sessions have env as their whole
// environment, start in env's HOME and have env's SHELL as their login shell.
func Start(t testing.TB, env []string) *Server {
	t.Helper()
	tmuxtest.Need(t, "ssh")
	sshd := findSSHD(t)
	account, err := user.Current()
	check(t, err)
	// A test's own directory is named after the test, in characters that sshd's
	// configuration would need quoted.
	dir, err := os.MkdirTemp("/tmp", "sshtest-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)

	// sshd serves each connection as it does under inetd, so no port is raced for
	// and no daemon can outlive the test.
	s := &Server{Destination: "far", ConfigFile: filepath.Join(dir, "ssh_config")}
	s.relay = newRelay(listener, []string{sshd, "-i", "-f", dir + "/sshd_config", "-E", dir + "/log"})
	t.Cleanup(func() {
		s.relay.close()
		if log, _ := os.ReadFile(dir + "/log"); t.Failed() && len(log) > 0 {
			t.Logf("sshd logged:\n%s", log)
		}
	})

	hostKey, otherKey := makeKey(t, dir+"/host_key"), makeKey(t, dir+"/other_key")
	for name, content := range map[string]string{
		"authorized_keys": makeKey(t, dir+"/user_key"),
		"known_hosts":     "far " + hostKey + "changed " + otherKey,
		"session":         sessionScript(dir, env),
		"sshd_config":     fmt.Sprintf(serverConfig, dir),
		"ssh_config":      fmt.Sprintf(clientConfig, dir, listener.Addr().(*net.TCPAddr).Port, account.Username),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return s
}

// HOME keeps the account's real shell, which runs ForceCommand, from the person's
// start-up files.
const serverConfig = `HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/authorized_keys
ForceCommand exec /bin/sh %[1]s/session
SetEnv HOME=%[1]s
StrictModes no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
PrintMotd no
PrintLastLog no
LogLevel INFO
`

const clientConfig = `Host ` + WrongKey + `
  IdentityFile %[1]s/other_key
Host ` + UnknownHostKey + `
  HostKeyAlias unknown
Host ` + ChangedHostKey + `
  HostKeyAlias changed
Host * !` + WrongKey + `
  IdentityFile %[1]s/user_key
Host *
  HostName 127.0.0.1
  Port %[2]d
  User %[3]s
  HostKeyAlias far
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile %[1]s/known_hosts
  GlobalKnownHostsFile /dev/null
  UpdateHostKeys no
  KexAlgorithms curve25519-sha256
`

func sessionScript(dir string, env []string) string {
	words := []string{"HOME=" + dir, "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}
	for _, pair := range env {
		words = append(words, "'"+strings.ReplaceAll(pair, "'", `'\''`)+"'")
	}
	return "exec env -i ${TERM:+TERM=$TERM} " + strings.Join(words, " ") +
		` /bin/sh -c 'cd && exec "$SHELL" ${1:+-c "$1"}' sh "$SSH_ORIGINAL_COMMAND"` + "\n"
}

func findSSHD(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("sshd")
	if err != nil {
		path = tmuxtest.Need(t, "/usr/sbin/sshd")
	}
	// As root, sshd insists on this empty directory, which its service would make.
	if _, err := os.Stat("/run"); err == nil && os.Geteuid() == 0 {
		check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	return path
}

// makeKey writes a private key to path and returns the line of its public half.
func makeKey(t testing.TB, path string) string {
	t.Helper()
	keygen := tmuxtest.Need(t, "ssh-keygen")
	out, err := exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-C", "sshtest", "-f", path).CombinedOutput()
	if err != nil {
		t.Fatalf("ssh-keygen: %v: %s", err, out)
	}
	public, err := os.ReadFile(path + ".pub")
	check(t, err)
	return string(public)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("sshtest: %v", err)
	}
}
