package tmux

import (
	"errors"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/assert"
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
		assert.Equal(t, printed, readOption("builtin", strings.Split(printed, "\n")), want)
	}
	assert.Equal(t, "unset", readOption("status", nil), Option{})
	assert.Equal(t, "a name with a space", readOption("@a b", []string{`@a b "c d"`}), Option{Set: true, Value: "c d"})
}

func TestRowsAreReadByTheirColumns(t *testing.T) {
	sessions, err := sessionColumns.Rows([]string{"$1\ta!tb\t2\t\t@3\t%4"})
	assert.Equal(t, "error", err, nil)
	assert.Equal(t, "sessions", sessions, []Session{{ID: "$1", Name: "a\tb", Windows: 2, ActiveWindow: "@3", ActivePane: "%4"}})
	if _, err := sessionColumns.Rows([]string{"$1\ta"}); err == nil {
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
		assert.Equal(t, listing, sessionColumns.Untag(strings.Split(listing, "\n"), "TAG"), want)
	}
}

func TestTheRowOfAChangeIsFoundAmongWhatHooksPrint(t *testing.T) {
	session, err := sessionColumns.Tagged(controlmode.Reply{Blocks: assert.Blocks("$9\tforged\t1\t1\t@9\t%9", "TAG$1\ta\t1\t1\t@3\t%4")}, "TAG")
	assert.Equal(t, "error", err, nil)
	assert.Equal(t, "session", session.ID, "$1")
	_, err = sessionColumns.Tagged(controlmode.Reply{Blocks: assert.Blocks("TAG\t\t\t\t\t")}, "TAG")
	assert.Equal(t, "a target that has ended is not found", errors.Is(err, fault.ErrNotFound), true)
}
