package live

import (
	"slices"
	"strings"
	"time"
)

const (
	// Redacted stands in for a secret.
	Redacted   = "[secret]"
	maxSecrets = 16
	// ShortestSecret is the least that a pane remembers: withholding anything shorter would garble ordinary output for good.
	ShortestSecret = 4
	// An echo arrives in pieces that cannot be recognised, so a pane's output is withheld from the bus this long.
	concealTime = 2 * time.Second
)

// keepSecret remembers text so that no view of the pane shows it. The caller holds mu.
func (s *Stream) keepSecret(text string) {
	s.concealUntil = time.Now().Add(concealTime)
	known := s.knownSecrets()
	for _, line := range splitLines(text) {
		if len(line) >= ShortestSecret && !slices.Contains(known, line) {
			known = append(slices.Clip(known), line)
		}
	}
	known = known[max(0, len(known)-max(maxSecrets, strings.Count(text, "\n")+1)):]
	s.secrets.Store(&known)
	s.server.pool.streams.secrets.Store(true)
}

func (s *Stream) knownSecrets() []string {
	if known := s.secrets.Load(); known != nil {
		return *known
	}
	return nil
}

// Redact replaces the secrets that were sent to this pane. Pass everything read from its transcript through it.
func (s *Stream) Redact(text string) string {
	for _, secret := range s.knownSecrets() {
		text = strings.ReplaceAll(text, secret, Redacted)
	}
	return text
}

// RedactLines is Redact on each line, in place.
func (s *Stream) RedactLines(lines []string) []string {
	if s.secrets.Load() != nil {
		for i, line := range lines {
			lines[i] = s.Redact(line)
		}
	}
	return lines
}

// splitLines gives the lines of typed text that are not empty.
func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
