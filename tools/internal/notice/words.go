package notice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
)

const (
	mostTold, mostNamed      = 3, 10
	longestName, longestLine = 40, 160
	linesSearched            = 40
)

// Notice is one thing that a command has done.
type Notice struct {
	Command *commands.Command
	Outcome panestate.Outcome // how it has ended, its need for input, or stopped for a stop pattern
	Lines   []string          // from which the telling ones are chosen
	Secrets transcript.Secrets
}

// Words gives a line for each of the first few notices, those that need the client first, and one for the rest.
// Without quote, the lines hold none of what the commands have printed.
func Words(notices []Notice, quote bool) (lines []string) {
	good := slices.DeleteFunc(slices.Clone(notices), func(n Notice) bool { return !n.succeeded() })
	notices = append(slices.DeleteFunc(slices.Clone(notices), Notice.succeeded), good...)
	for _, n := range notices[:min(len(notices), mostTold)] {
		line := fmt.Sprintf("%s (command_id %s) %s", n.subject(), n.Command.ID, n.predicate())
		if telling := n.telling(); quote && telling != "" {
			line += ": " + telling
		}
		lines = append(lines, line)
	}
	if len(notices) <= mostTold {
		return lines
	}
	var named []string
	rest := notices[mostTold:]
	for _, n := range rest[:min(len(rest), mostNamed)] {
		named = append(named, n.subject()+" "+n.predicate())
	}
	if unnamed := rest[len(named):]; len(unnamed) > 0 {
		named = append(named, fmt.Sprintf("%s more, of which %d exited with status 0",
			phrase.Count(len(unnamed), "job"), min(len(good), len(unnamed))))
	}
	return append(lines, strings.Join(named, "; ")+". list_commands shows them.")
}

func (n Notice) succeeded() bool { return n.Outcome == panestate.Exited && n.Command.Succeeded() }

func (n Notice) subject() string {
	if n.Command.Name != "" {
		return "job " + n.quoted(n.Command.Name, longestName)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(n.Command.Text), "\n")
	return "command " + n.quoted(first, longestName)
}

func (n Notice) predicate() string {
	if end := n.Command.End(); end != nil && end.StoppedByPerson() {
		return "was stopped by the person"
	}
	switch n.Outcome {
	case panestate.Stopped:
		return "printed a stop pattern"
	case panestate.PasswordPrompt:
		return "asks for a password"
	case panestate.AwaitingInput:
		return "waits for input"
	case panestate.Interrupted:
		return "was interrupted"
	case panestate.Lost:
		return "was lost with its shell on " + n.Command.Host + ", status unknown"
	case panestate.ShellReady:
		return "has opened its shell"
	case panestate.PaneDied:
		return "ended with its pane, status unknown"
	}
	if end := n.Command.End(); end != nil && end.Status != nil {
		return fmt.Sprintf("exited with status %d", *end.Status)
	}
	return "ended, status unknown"
}

var failureWord = lazy.Regexp(`(?i)error|fail|fatal|panic|exception|denied|not found|cannot`)

// telling is the last line, and for a failure the one before it and the last before those that names an error.
func (n Notice) telling() string {
	lines := slices.Clone(n.Lines[max(0, len(n.Lines)-linesSearched):])
	lines = slices.DeleteFunc(n.Secrets.RedactLines("", lines, ""),
		func(line string) bool { return strings.TrimSpace(line) == "" })
	last := 2
	if n.succeeded() {
		last = 1
	}
	from := max(0, len(lines)-last)
	var told []string
	if !n.succeeded() && !slices.ContainsFunc(lines[from:], failureWord().MatchString) {
		for at, line := range slices.Backward(lines[:from]) {
			if failureWord().MatchString(line) {
				if told = append(told, n.quoted(line, longestLine)); at < from-1 {
					told = append(told, "…")
				}
				break
			}
		}
	}
	for _, line := range lines[from:] {
		told = append(told, n.quoted(line, longestLine))
	}
	return strings.Join(told, " ")
}

// quoted masks first and cuts second.
func (n Notice) quoted(text string, longest int) string {
	if text = strings.TrimSpace(n.Secrets.Redact(text)); len(text) > longest {
		text = cut.First(text, longest) + "…"
	}
	return fmt.Sprintf("%q", text)
}
