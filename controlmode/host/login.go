package host

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var (
	loginVariables = []string{"HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMUX_TMPDIR"}
	loginPrefixes  = []string{"LC_", "XDG_", "TERMINFO"}
	standardPath   = []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin"}
)

func (*remote) AsLogin(*Caller, string) *Caller { return nil }

func (*local) AsLogin(c *Caller, program string) *Caller {
	program, _ = exec.LookPath(program) // Running it reports that it is missing.
	program, _ = filepath.Abs(program)
	path := strings.Join(standardPath, ":")
	if dir := filepath.Dir(program); !slices.Contains(standardPath, dir) {
		path = dir + ":" + path
	}
	dir, _ := c.Getwd() // Without one, it starts in ours.
	return &Caller{Dir: dir, Env: append(loginEnvironment(c.Environ()), "PATH="+path)}
}

// loginEnvironment keeps what any login has. It adds a locale with UTF-8 where an MCP host has stripped the person's.
func loginEnvironment(environ []string) (kept []string) {
	hasLocale := false
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if slices.Contains(loginVariables, name) || slices.ContainsFunc(loginPrefixes, hasPrefix) {
			kept = append(kept, entry)
			hasLocale = hasLocale || value != "" && (name == "LANG" || name == "LC_CTYPE" || name == "LC_ALL")
		}
	}
	switch {
	case hasLocale:
	case runtime.GOOS == "darwin":
		kept = append(kept, "LC_CTYPE=UTF-8")
	default:
		kept = append(kept, "LANG=C.UTF-8")
	}
	return kept
}
