package panestate

import (
	"cmp"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools/internal/shell"
)

var (
	// A question ends at its last sign, after which the person may have begun to answer.
	questionEnd = lazy.Regexp(`^.*[:?>$#%❯›»=\])][ \x{a0}]|^.*:$`)
	credential  = lazy.Regexp(`(?i)token|secret|pass(word|phrase|code)|credential|api.?key|` +
		`(^|[^a-z])(key|pin|otp|totp|2fa|mfa|pat|code|cookie)([^a-z]|$)`)
	otherAnswer = lazy.Regexp(
		`(?i)\by(es)?/no?\b|any key|\b(file|path|name|size|type|(country|zip|postal|exit|area) code)\b[^:]*: ?$`)
	shellPrompt = lazy.Regexp(`([$❯➜]|[^\d ][%#]| %)[ \x{a0}]`)
)

// Question returns the prompt with which a line opens, and whether that asks for a credential.
func Question(line string) (prompt string, forCredential bool) {
	line, _, _ = strings.Cut(line, "[secret]") // An answer that is being withheld is no part of it.
	prompt = cmp.Or(questionEnd().FindString(line), line)
	return prompt, credential().MatchString(prompt) && !otherAnswer().MatchString(prompt)
}

// HistoryRisk is how a secret that is typed into a pane could reach a shell's history file.
type HistoryRisk int

// The risks.
const (
	RiskNone         HistoryRisk = iota
	RiskUnread                   // no program reads, so a shell may get it later
	RiskUnknownShell             // a shell gets it that cannot be told what to leave out
	RiskSeveralLines             // a shell gets it in a command of several lines
	RiskAtPrompt                 // a shell gets it, and must first be told to leave the line out
)

// ShowsWhoReads reports that waiting would not make it clearer who gets a secret.
func (s Sampled) ShowsWhoReads() bool {
	return s.IsSettled() && s.Kind != Starting && !s.Starved && !s.InTransit &&
		(s.Kind != Prompt || s.Unechoed.IsZero())
}

// HistoryRisk judges secret text. Root is the pid of the pane's own process.
func (s Sampled) HistoryRisk(text string, root int) HistoryRisk {
	front := s.Foreground
	leavesNoShell := front.PID == root && !front.Shell
	// Text before the cursor may be a program's question, unless a shell is on its way to its line editor.
	mayAsk := s.Screen.Before != "" && (!front.Shell && front.PID != 0 || !s.Working && !s.Processes.Unread)
	switch {
	case s.Password || s.Kind == Dead || s.Screen.Alternate:
		return RiskNone
	case s.Kind == Starting, s.Kind == Running && !s.Reading && !mayAsk && !leavesNoShell:
		return RiskUnread
	case s.Kind != Prompt && (s.Kind == Relay || shell.Foreign(front.Name, front.Args) != "") &&
		shellPrompt().MatchString(s.Screen.Before):
		return RiskUnknownShell
	case s.Kind != Prompt:
		return RiskNone
	case front.Dialect == shell.Dash && s.Processes.Modes.Canonical && !strings.Contains(front.Name, "ksh"):
		return RiskNone // Without a line editor it has no history.
	case strings.ContainsAny(strings.TrimRight(text, "\r\n"), "\r\n") || s.awaitsNextLine():
		return RiskSeveralLines
	}
	return RiskAtPrompt
}
