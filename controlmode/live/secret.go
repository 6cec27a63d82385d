package live

import (
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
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
	s.text.Withhold(known)
	s.server.pool.streams.secrets.Store(true)
}

func (s *Stream) knownSecrets() transcript.Secrets {
	if known := s.secrets.Load(); known != nil {
		return *known
	}
	return nil
}

// Redact replaces the secrets that were sent to this pane, in text from elsewhere. Its transcript does so itself.
func (s *Stream) Redact(text string) string { return s.knownSecrets().Redact(text) }

// RedactLines is Redact on each line, in place. It also finds a secret that goes on from one line to the next.
func (s *Stream) RedactLines(lines []string) []string {
	return s.knownSecrets().RedactLines("", lines, "")
}

// RedactRows is [Stream.RedactLines] on a copy of rows, for a pane that may not be followed.
func (s *Server) RedactRows(paneID string, rows []string) []string {
	return s.secretsOf(paneID).RedactLines("", slices.Clone(rows), "")
}

func (s *Server) secretsOf(paneID string) transcript.Secrets {
	if stream := s.Followed(paneID); stream != nil {
		return stream.knownSecrets()
	}
	return nil
}

// splitLines gives the lines of typed text that are not empty.
func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
