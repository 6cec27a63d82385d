package panestate

import (
	"cmp"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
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

// ShowsShellPrompt goes by the sign alone.
func (s Screen) ShowsShellPrompt() bool { return shellPrompt().MatchString(s.Before) }
