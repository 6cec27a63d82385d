package live

import (
	"errors"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/host"
)

func TestReadOption(t *testing.T) {
	for printed, want := range map[string]Option{
		"status on":                       {Set: true, Value: "on"},
		"status* off":                     {Set: true, Value: "off"},
		`status-left "[#S] \"a\"\t\033"`:  {Set: true, Value: "[#S] \"a\"\t\x1b"},
		"status-left ''":                  {Set: true},
		`status-left "\$HOME"`:            {Set: true, Value: "$HOME"},
		`status-left "\\$HOME"`:           {Set: true, Value: "$HOME"}, // as tmux 3.4 prints it
		`prefix C-\`:                      {Set: true, Value: `C-\`},
		"list":                            {Set: true, Entries: map[int]string{}},
		"list[0] a\nlist[3]* \"b c\"":     {Set: true, Entries: map[int]string{0: "a", 3: "b c"}},
		`hook[0] display-message "a \\b"`: {Set: true, Entries: map[int]string{0: `display-message "a \\b"`}},
	} {
		wantEqual(t, printed, readOption("builtin", strings.Split(printed, "\n")), want)
	}
	wantEqual(t, "unset", readOption("status", nil), Option{})
	wantEqual(t, "a name with a space", readOption("@a b", []string{`@a b "c d"`}), Option{Set: true, Value: "c d"})
}

func TestReadEnvironment(t *testing.T) {
	env, err := readEnvironment(blocks("A=\"1\"; export A;\nunset B;\nC=\"x;\nunset D;\n\\\"; export C;\"; export C;")[0].Lines)
	wantEqual(t, "error", err, nil)
	wantEqual(t, "environment", env, Environment{Variables: map[string]string{"A": "1", "C": "x;\nunset D;\n\"; export C;"}, Removed: []string{"B"}})
	if _, err := readEnvironment(blocks(`A="cut`)[0].Lines); err == nil {
		t.Error("a value with no end was read")
	}
}

func TestRowsAreReadByTheirColumns(t *testing.T) {
	sessions, err := sessionColumns.rows([]string{"$1\ta!tb\t2\t\t@3\t%4"})
	wantEqual(t, "error", err, nil)
	wantEqual(t, "sessions", sessions, []Session{{ID: "$1", Name: "a\tb", Windows: 2, ActiveWindow: "@3", ActivePane: "%4"}})
	if _, err := sessionColumns.rows([]string{"$1\ta"}); err == nil {
		t.Error("a short row was read")
	}
}

func TestAPlainListingIsKeptOnlyIfNoValueCouldBeMisread(t *testing.T) {
	for listing, want := range map[string]bool{
		"TAG$1\ta b\t2\t9\t@3\t%4":        true,
		"TAG$1\ta\tb\t2\t9\t@3\t%4":       false,
		"TAG$1\ta\n$2\tb\t2\t9\t@3\t%4":   false,
		"TAG$1\ta\\033\t2\t9\t@3\t%4":     false,
		"TAG$1\ta!t\t2\t9\t@3\t%4":        false,
		"TAG$1\ta\t2\t9\t@3\t%4\na hook!": false,
	} {
		wantEqual(t, listing, sessionColumns.untag(strings.Split(listing, "\n"), "TAG"), want)
	}
}

func TestTheRowOfAChangeIsFoundAmongWhatHooksPrint(t *testing.T) {
	session, err := sessionColumns.tagged(controlmode.Reply{Blocks: blocks("$9\tforged\t1\t1\t@9\t%9", "TAG$1\ta\t1\t1\t@3\t%4")}, "TAG")
	wantEqual(t, "error", err, nil)
	wantEqual(t, "session", session.ID, "$1")
	_, err = sessionColumns.tagged(controlmode.Reply{Blocks: blocks("TAG\t\t\t\t\t")}, "TAG")
	wantEqual(t, "a target that has ended is not found", errors.Is(err, ErrNotFound), true)
}

func TestReadProbe(t *testing.T) {
	m := newMachine(host.Local(), Config{})
	client, _ := controlmode.ParseVersion("3.4")
	info, err := m.readProbe(client, socket{}, "3.5a\na hook prints\n$0\n$12\n")
	wantEqual(t, "error", err, nil)
	wantEqual(t, "version and sessions", []any{info.Version.String(), info.Sessions}, []any{"3.5a", 2})
	for printed, want := range map[string]string{"3.1c\n": "too old", "3.6a\n$0\n": "version mismatch", "hello\n": "is it tmux?"} {
		if _, err := m.readProbe(client, socket{}, printed); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", printed, err, want)
		}
	}
}

func TestWhoIsPausedAroundARespawn(t *testing.T) {
	pauses, resumes := choosePauses("%1", []string{"$0"}, []string{"", "$0\txterm\tshown", "$1\txterm\telsewhere", "$1\tpanewire\tours"})
	wantEqual(t, "pauses", pauses, []controlmode.Command{
		{"refresh-client", "-A", "%1:pause", "-t", "shown"}, {"refresh-client", "-A", "%1:pause", "-t", "ours"},
	})
	wantEqual(t, "resumes", resumes, []controlmode.Command{{"refresh-client", "-A", "%1:continue", "-t", "shown"}})
}

func TestWhichSessionsEndWhenNobodyIsAttached(t *testing.T) {
	for option, want := range map[string]bool{
		"off\t": false, "0\t": false, "1\t": true, "on\t2": true,
		"keep-last\t": false, "keep-last\t1": false, "keep-last\t2": true,
		"keep-group\t": true, "keep-group\t1": false, "keep-group\t2": true,
	} {
		rows := attachments([]string{"a hook prints", "$0\t" + option + "\txterm\t/dev/pts/1\troot\t42\t100"})
		wantEqual(t, option, len(rows) == 1 && rows[0].endsUnattached(), want)
	}
}
