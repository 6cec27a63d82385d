package host

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

// Each reads as the end of "ssh failed for HOST: ".
var (
	errLogin = errors.New("the login was refused; " +
		"load a key into ssh-agent or name one in the ssh configuration, since no password can be asked for")
	errHostKey = errors.New("its host key")
	errNewKey  = fmt.Errorf("%w is not known; connect once with ssh yourself, check the fingerprint and accept it",
		errHostKey)
	errChangedKey = fmt.Errorf("%w has changed or is revoked, which can mean an impostor; "+
		"find out why before you update known_hosts", errHostKey)
	errUnreachable = errors.New("it cannot be reached; check its name, the network and that sshd runs there")
	errLinkLost    = errors.New("the link was lost, and what was running there may have finished or not; " +
		"try again to reconnect")
	errNoShell = errors.New("no shell started there; check that ssh can run a plain command, such as true, on it")
)

// sshComplaints match ssh's own wording only, in order: the same text may hold a
// program's complaints, such as tmux's "(Permission denied)".
var sshComplaints = []struct {
	pattern func() *regexp.Regexp
	cause   error
}{
	{lazy.Regexp(`REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY|` +
		`Host key for \S+ has changed`), errChangedKey},
	{lazy.Regexp(`Host key verification failed`), errNewKey},
	{lazy.Regexp(`Permission denied \([a-z][^)]*\)|Too many authentication failures`), errLogin},
	{lazy.Regexp(`ssh: (connect to host|Could not resolve hostname)[^\r\n]*|kex_exchange_identification[^\r\n]*|` +
		`[^\r\n]*banner exchange[^\r\n]*|Unable to negotiate[^\r\n]*`), errUnreachable},
	{lazy.Regexp(`Timeout, server \S+ not responding|Connection to \S+ closed by remote host|client_loop: [^\r\n]*|` +
		`Connection (closed|reset) by \S+ port \d+|Read from remote host[^\r\n]*|` +
		`read from master failed`), errLinkLost},
}

var missingProgram = lazy.Regexp(missingProgramNotice + `([^\r\n]*?)>`)

func (r *remote) linkError(cause error, detail string) error {
	if detail == "" {
		return fmt.Errorf("%w for %s: %w", ErrLink, r.destination, cause)
	}
	return fmt.Errorf("%w for %s: %w (%s)", ErrLink, r.destination, cause, detail)
}

// complaint returns the error that ssh reports in text, or nil.
func (r *remote) complaint(text string) error {
	for _, c := range sshComplaints {
		if found := c.pattern().FindString(text); found != "" {
			return r.linkError(c.cause, lastLine(found))
		}
	}
	return nil
}

func (r *remote) explain(err error) error {
	text := err.Error()
	if found := missingProgram().FindStringSubmatch(text); found != nil {
		return r.notFound(found[1])
	}
	if explained := r.complaint(text); explained != nil {
		return explained
	}
	// An ssh that shares a connection says nothing when it is lost.
	var exit interface{ ExitCode() int }
	if errors.As(err, &exit) && exit.ExitCode() == 255 || strings.Contains(text, "exit status 255") {
		return r.linkError(errLinkLost, lastLine(text))
	}
	return err
}

// lostShell explains an answer that broke off.
func (r *remote) lostShell(stdout, stderr fenced) error {
	if stdout.begun || stderr.begun {
		return r.linkError(errLinkLost, "")
	}
	if explained := r.complaint(stderr.text); explained != nil {
		return explained
	}
	if said := lastLine(stdout.text + "\n" + stderr.text); said != "" {
		return r.linkError(errNoShell, said)
	}
	return r.linkError(errLinkLost, "")
}

func lastLine(text string) string {
	const maxDetail = 200
	text = strings.TrimSpace(text)
	text = text[strings.LastIndexAny(text, "\r\n")+1:]
	return strings.ToValidUTF8(text[:min(len(text), maxDetail)], "")
}
