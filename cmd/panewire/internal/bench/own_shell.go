package main

import (
	"os/exec"
	"strings"
	"time"
)

var besideBash = &layout{
	"shell", "The agent's own shell", row{"Command", "`run_command`", "`bash -c`", "Ratio", "Ratio back to back"},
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
		apart, queued := l.medians(41, l.rested(own), l.rested(spawn)), l.medians(21, own, spawn)
		rows = append(rows, row{
			c.name, millis(apart[0]), millis(apart[1]), ratio(apart[0], apart[1]), ratio(queued[0], queued[1]),
		})
	}
	return rows
}

// rested begins a trial when all that the one before has left to do is done.
func (l *lab) rested(try trial) trial {
	return func() time.Duration {
		l.sleep(10 * time.Millisecond)
		return try()
	}
}
