package main

import (
	"os/exec"
	"strings"
)

var besideBash = &layout{
	"shell", "The agent's own shell", row{"Command", "`run_command`", "`bash -c`", "`run_command` / `bash -c`"},
}

// measureOwnShell sets the own shell beside what a host's built-in shell tool does at the least.
func measureOwnShell(l *lab) (rows []row) {
	s := l.newTmux().serve("--profile", "agent", "--results", "structured")
	file := strings.Repeat("\tif ok := step(); !ok { return errors.New(\"no\") }\n", 220)
	for _, c := range []struct{ name, command string }{
		{"`true`", "true"},
		{"`ls /usr`", "ls /usr"},
		{"A here-document of 11 KB", "cat > f.go <<'EOF'\n" + file + "EOF"},
	} {
		own := s.tool("run_command", arguments{Command: c.command}, succeeded)
		spawn := timed(func() {
			bash := exec.CommandContext(l.ctx, "bash", "-c", c.command)
			bash.Env, bash.Dir = s.env(), s.dir
			_, err := bash.CombinedOutput()
			l.check(err)
		})
		m := l.medians(21, own, spawn)
		rows = append(rows, row{c.name, millis(m[0]), millis(m[1]), ratio(m[0], m[1])})
	}
	return rows
}
