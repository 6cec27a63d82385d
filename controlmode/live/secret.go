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
	secrets := s.knownSecrets()
	if !slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return text
	}
	return withhold(text, occurrences(text, secrets))
}

// RedactLines is Redact on each line, in place. It also finds a secret that goes on from one line to the next.
func (s *Stream) RedactLines(lines []string) []string {
	secrets := s.knownSecrets()
	if len(secrets) == 0 {
		return lines
	}
	hidden := occurrences(strings.Join(lines, ""), secrets)
	for i, line := range lines {
		if here := hidden[:len(line)]; slices.Contains(here, true) {
			lines[i] = withhold(line, here)
		}
		hidden = hidden[len(line):]
	}
	return lines
}

// RedactRows is [Stream.RedactLines] on a copy of rows, for a pane that may not be followed.
func (s *Server) RedactRows(paneID string, rows []string) []string {
	if stream := s.Followed(paneID); stream != nil && stream.knownSecrets() != nil {
		return stream.RedactLines(slices.Clone(rows))
	}
	return rows
}

// occurrences marks the bytes of text that belong to one of words.
func occurrences(text string, words []string) []bool {
	marks := make([]bool, len(text))
	for _, word := range words {
		for from := 0; ; {
			at := strings.Index(text[from:], word)
			if at < 0 {
				break
			}
			from += at + len(word)
			for i := from - len(word); i < from; i++ {
				marks[i] = true
			}
		}
	}
	return marks
}

func withhold(row string, hidden []bool) string {
	var out strings.Builder
	for i := range len(row) {
		if !hidden[i] {
			out.WriteByte(row[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Redacted)
		}
	}
	return out.String()
}

// splitLines gives the lines of typed text that are not empty.
func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
