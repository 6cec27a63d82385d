package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// finishedCLI is what a subcommand left.
type finishedCLI struct {
	t              testing.TB
	stdout, stderr string
	status         int
}

func runCLI(t testing.TB, tmux *tmuxtest.Server, env []string, arguments ...string) finishedCLI {
	t.Helper()
	p := spawn(t, tmux, env, arguments...)
	stdout, status := p.output()
	return finishedCLI{t, stdout, p.stderr(), status}
}

// want also requires standard error to hold the complaints, and with none to be empty.
func (f finishedCLI) want(status int, stdout string, complaints ...string) {
	f.t.Helper()
	if f.status != status || f.stdout != stdout || len(complaints) == 0 && withoutNotices(f.stderr) != "" {
		f.t.Fatalf("status %d, output %.500q, errors %q; want %d, %.500q, %q", f.status, f.stdout, f.stderr, status, stdout, complaints)
	}
	wantContains(f.t, f.stderr, complaints...)
}

// liveCLI is a subcommand whose output is read a line at a time.
type liveCLI struct {
	*process
	reader *bufio.Reader
	schema eventSchema
	seq    int
}

func startCLI(t testing.TB, tmux *tmuxtest.Server, arguments ...string) *liveCLI {
	t.Helper()
	p := spawn(t, tmux, nil, arguments...)
	check(t, p.stdout.(*os.File).SetReadDeadline(time.Now().Add(patience)))
	heading := "Events of run --json"
	if slices.Contains(arguments, "events") {
		heading = "Events of events"
	}
	return &liveCLI{process: p, reader: bufio.NewReader(p.stdout), schema: documentedEvents(t, heading)}
}

func (c *liveCLI) line() string {
	c.t.Helper()
	line, err := c.reader.ReadString('\n')
	if err != nil {
		c.t.Fatalf("after %q: %v", line, err)
	}
	return strings.TrimSuffix(line, "\n")
}

// event returns the next event, which must be as docs/cli.md says.
func (c *liveCLI) event() value {
	c.t.Helper()
	line := c.line()
	e := parseValue(c.t, line)
	c.seq++
	_, badTime := time.Parse(time.RFC3339, e.str("time"))
	fields, documented := c.schema[e.str("type")]
	if !documented || e.num("seq") != c.seq || badTime != nil || !utf8.ValidString(line) {
		c.t.Fatalf("event %d is not as documented: %.500s", c.seq, line)
	}
	for name := range e.raw.(args) {
		if _, listed := fields[name]; !listed && !slices.Contains([]string{"type", "seq", "time", "host"}, name) {
			c.t.Fatalf("%s is not documented: %.500s", name, line)
		}
	}
	for name, required := range fields {
		if required && !e.has(name) {
			c.t.Fatalf("%s is missing: %.500s", name, line)
		}
	}
	return e
}

// through returns the events up to the first whose fields have these values, given in pairs.
func (c *liveCLI) through(pairs ...string) (events []value) {
	c.t.Helper()
	for {
		if events = append(events, c.event()); eventHas(events[len(events)-1], pairs...) {
			return events
		}
	}
}

func eventHas(e value, pairs ...string) bool {
	for pair := range slices.Chunk(pairs, 2) {
		if found, _ := e.find(pair[0]); found != pair[1] {
			return false
		}
	}
	return true
}

// result reads a run to its end, which must be the result that it exits with.
func (c *liveCLI) result() (result value, before []value) {
	c.t.Helper()
	events := c.through("type", "result")
	result = events[len(events)-1]
	if rest, _ := c.reader.ReadString(0); rest != "" || c.wait() != result.num("exit_status") {
		c.t.Fatalf("%s was followed by %q and status %d", result, rest, c.wait())
	}
	return result, events[:len(events)-1]
}

// eventSchema holds each type's fields, and whether they are required.
type eventSchema map[string]map[string]bool

func documentedEvents(t testing.TB, heading string) eventSchema {
	t.Helper()
	page, err := os.ReadFile("../../../../docs/cli.md")
	check(t, err)
	_, section, _ := strings.Cut(string(page), "### "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	schema := eventSchema{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|([^|]*)\\|").FindAllStringSubmatch(section, -1) {
		schema[row[1]] = map[string]bool{}
		for _, field := range regexp.MustCompile("(\\[?)`(\\w+)`").FindAllStringSubmatch(row[2], -1) {
			schema[row[1]][field[2]] = field[1] == ""
		}
	}
	delete(schema, "type") // the table's heading
	return schema
}

func awaitNoServer(t testing.TB, tmux *tmuxtest.Server) {
	t.Helper()
	tmuxtest.Eventually(t, "tmux has gone", func() bool {
		_, err := tmux.Try("-N", "list-session")
		return err != nil && !strings.Contains(err.Error(), "server exited")
	})
}

func wantProcessesEnded(t testing.TB, pids ...string) {
	t.Helper()
	for _, pid := range pids {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		if state := strings.TrimSpace(string(state)); state != "" && state[0] != 'Z' {
			t.Errorf("process %s is still there, in state %s", pid, state)
		}
	}
}
