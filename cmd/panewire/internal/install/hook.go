package install

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// hookSeconds is how long Claude Code lets the hook wait: a week.
const hookSeconds = 7 * 24 * 60 * 60

// hookLine exits with 2, which wakes the model, only for a notice. A binary that has gone or fails wakes nobody.
const hookLine = "if %s wake >&2; then exit 2; fi # panewire"

var ourHook = regexp.MustCompile("^" + fmt.Sprintf(regexp.QuoteMeta(hookLine), ".+") + "$")

// Hook is the change that gives a host's settings the hook that wakes its model, or takes that out.
type Hook struct {
	Path    string
	Changes bool

	text string
}

// Hook prepares the hook that runs program, or its removal if that is empty. A host that has none changes nothing.
func (h Host) Hook(program string) (Hook, error) {
	home, err := os.UserHomeDir()
	if h.hooks == nil || err != nil {
		return Hook{}, err
	}
	hook := Hook{Path: h.hooks(home)}
	old, err := readText(hook.Path)
	if err != nil || program == "" && !strings.Contains(old, "# panewire") {
		return hook, err
	}
	text, marked := strings.CutPrefix(old, byteOrderMark)
	if hook.text, err = editHook(text, program); err != nil {
		return hook, fmt.Errorf("%s was not changed: %w. Mend it, or edit it by hand", hook.Path, err)
	} else if marked {
		hook.text = byteOrderMark + hook.text
	}
	hook.Changes = hook.text != old
	return hook, nil
}

// CanWake reports that the host has a hook that can wake its model.
func (h Host) CanWake() bool { return h.hooks != nil }

// HookSnippet returns a settings file that holds only the hook.
func HookSnippet(program string) string {
	text, _ := editHook("", program) // Only a person's text can be wrong.
	return text
}

// Write makes the change.
func (h Hook) Write() error {
	if !h.Changes {
		return nil
	}
	return write(h.Path, h.text)
}

// findHook returns the path of panewire's hook among those that run when a turn ends, and how many share its group.
func findHook(settings object) (path []string, hook object, inGroup int) {
	groups, _ := lookup(settings, "hooks", "Stop").([]any)
	for i, group := range groups {
		hooks, _ := lookup(group, "hooks").([]any)
		for j, hook := range hooks {
			if line, _ := lookup(hook, "command").(string); ourHook.MatchString(line) {
				return []string{"hooks", "Stop", strconv.Itoa(i), "hooks", strconv.Itoa(j)}, hook.(object), len(hooks)
			}
		}
	}
	return nil, nil, 0
}

func editHook(text, program string) (string, error) {
	settings, err := strictJSON.decode(text)
	if err != nil {
		return "", err
	}
	set := func(value any, path ...string) {
		if err == nil {
			text, err = strictJSON.set(text, path, value)
		}
	}
	line := fmt.Sprintf(hookLine, controlmode.ShellWord(program))
	switch path, hook, inGroup := findHook(settings); {
	case program == "" && hook != nil:
		if inGroup == 1 {
			path = path[:3]
		}
		text, err = strictJSON.remove(text, path)
		for depth := 2; depth > 0 && err == nil; depth-- {
			text, err = strictJSON.removeAdded(text, path[:depth])
		}
	case program == "" || hook["command"] == line:
	case hook != nil:
		set(line, slices.Concat(path, []string{"command"})...)
	default:
		if _, isList := lookup(settings, "hooks", "Stop").([]any); lookup(settings, "hooks", "Stop") == nil {
			set([]any{}, "hooks", "Stop")
		} else if !isList {
			return "", errors.New("hooks.Stop is not a list")
		}
		type command struct {
			Type    string `json:"type"`
			Command string `json:"command"`
			Async   bool   `json:"async"` // so that a release which cannot wake does not wait for it
			Rewake  bool   `json:"asyncRewake"`
			Timeout int    `json:"timeout"`
		}
		set([]command{{"command", line, true, true, hookSeconds}}, "hooks", "Stop", endOfList, "hooks")
	}
	if err == nil {
		settings, err = strictJSON.decode(text)
	}
	if _, hook, _ := findHook(settings); err == nil && (hook == nil) != (program == "") {
		err = errors.New("hooks is written in a way that panewire cannot edit safely, such as twice")
	}
	return text, err
}
