package live

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// Redacted stands in for a secret.
	Redacted = transcript.Redacted
	// ShortestSecret is the least that is masked wherever it stands in a pane. Anything shorter would garble ordinary output.
	ShortestSecret = 4
	// An echo arrives in pieces that cannot be recognised, so a pane's output is withheld from the bus this long.
	concealTime      = 2 * time.Second
	syncSecretsLimit = 500 * time.Millisecond

	// SecretsOption holds a pane's secrets in tmux, for every panewire process and for as long as the pane lasts.
	// Nothing may show or change it.
	SecretsOption = "@panewire-secrets"
	// lastSecretOption names the pane that was last sent one, and counts its entries. It outlasts that pane.
	lastSecretOption = "@panewire-last-withheld"
	entryTag         = "panewire-secret="
	maxSecretBytes   = 64 << 10
	maxEntries       = 2048
)

// spareSecrets refuses a name, value or format that mentions [SecretsOption].
func spareSecrets(text string) error {
	if strings.Contains(text, SecretsOption) {
		return invalid("%s is panewire's own, and out of reach by design; nothing was read or changed. Leave it out", SecretsOption)
	}
	return nil
}

// entry is one item of [SecretsOption]: "KIND.PROMPT.VALUE", with the last two in hexadecimal. A value has a
// prompt only if it is too short to be masked anywhere but after that.
type entry string

// The kinds of entry.
const (
	sentSecret    = "s" // by a caller
	personsAnswer = "a"
	// openQuestion, as the last entry, says that a person is to answer its prompt with a secret. Its value only makes it unique.
	openQuestion = "q"
)

func newEntry(kind, prompt, value string) entry {
	return entry(fmt.Sprintf("%s.%x.%x", kind, prompt, value))
}

// secretEntry is the entry for a value that was typed after a prompt.
func secretEntry(kind, prompt, value string) entry {
	const enough = 32
	if len(value) >= ShortestSecret {
		return newEntry(kind, "", value)
	}
	if prompt = strings.TrimSpace(prompt); len(prompt) < ShortestSecret {
		return newEntry(kind, "", "")
	}
	return newEntry(kind, prompt[max(0, len(prompt)-enough):], value)
}

func (e entry) parts() (kind, prompt, value string) {
	fields := append(strings.Split(string(e), "."), "", "")
	p, _ := hex.DecodeString(fields[1]) // What can be read of a damaged one is still masked.
	v, _ := hex.DecodeString(fields[2])
	return fields[0], string(p), string(v)
}

func readEntries(option string) (entries []entry) {
	for field := range strings.FieldsSeq(option) {
		if e, ok := strings.CutPrefix(field, entryTag); ok && len(entries) < maxEntries {
			entries = append(entries, entry(strings.Clone(e)))
		}
	}
	return entries
}

func secretsOf(entries []entry) (secrets transcript.Secrets) {
	for _, e := range entries {
		switch kind, prompt, value := e.parts(); {
		case value == "" || kind == openQuestion:
		case kind == sentSecret:
			secrets = append(secrets, transcript.NewSecret("", prompt, value, "").Known())
		default:
			secrets = append(secrets, transcript.NewSecret("", prompt, value, ""))
		}
	}
	return secrets
}

// Secrets is what to mask in text about this pane. Its transcript does so itself.
func (s *Stream) Secrets() transcript.Secrets { return s.server.pool.vault.of(s.secrets) }

// withhold brings the transcript's secrets up to date. The caller holds mu.
func (s *Stream) withhold() {
	secrets := s.Secrets()
	if q := s.question; q != nil && q.answer != "" {
		secrets = append(transcript.Secrets{transcript.NewSecret("", q.prompt, q.answer, "")}, secrets...)
	}
	s.text.Withhold(secrets)
}

// keepSecret remembers text so that no view of the pane shows it. tmux gets it ahead of whatever is sent on c next.
func (s *Stream) keepSecret(c *connection, text string) error {
	var entries []entry
	var prompt string
	s.View(func(v View) {
		prompt, _ = v.Text.CursorLine()
		s.concealUntil = time.Now().Add(concealTime)
	})
	for _, line := range splitLines(text) {
		entries, prompt = append(entries, secretEntry(sentSecret, prompt, strings.TrimSpace(line))), ""
	}
	vault := &s.server.pool.vault
	n, size, unstored := vault.count(s.secrets, entries...)
	if len(unstored) > 0 && (size/2+len(text) > maxSecretBytes || n+len(unstored) > maxEntries) {
		return invalid("a pane masks at most 64 KiB of secrets, in %d lines, and this text would take pane %s past that; nothing was sent. "+
			"Have the program read it from a file, or use a new pane", maxEntries, s.id)
	}
	s.store(c, unstored...)
	return nil
}

// store adds entries here and in tmux, without waiting. It fails only with the pane or the connection.
func (s *Stream) store(c *connection, entries ...entry) {
	vault, text := &s.server.pool.vault, ""
	vault.add(s.secrets, entries, false)
	if c == nil || len(entries) == 0 {
		return
	}
	for _, e := range entries {
		text += " " + entryTag + string(e)
	}
	n, _, _ := vault.count(s.secrets)
	c.conn.Send(controlmode.Request{
		Secret: true,
		Commands: []controlmode.Command{
			controlmode.Cmd("set-option", "-pa", "-t", s.id, "--", SecretsOption, text),
			controlmode.Cmd("set-option", "-s", "--", lastSecretOption, fmt.Sprint(s.id, " ", n)),
		},
		OnReply: func(_ controlmode.Reply, err error) { vault.add(s.secrets, entries, err == nil) },
	})
}

// readSecrets takes in what tmux keeps for the pane. The caller holds mu.
func (s *Stream) readSecrets(option string) {
	entries := readEntries(option)
	if len(entries) == 0 {
		return
	}
	s.server.pool.vault.add(s.secrets, entries, true)
	last := entries[len(entries)-1]
	if kind, prompt, _ := last.parts(); kind == openQuestion && last != s.asked {
		s.ask(last, prompt)
	}
}

// question is a prompt whose answer is a secret.
type question struct {
	prompt, answer string
	from           transcript.Pos
}

// WithholdAnswer makes a secret of what follows a prompt on its line, from the first key on and in every process.
// The prompt is on the screen, or is empty and stands for the cursor's line. It does not wait for tmux.
// Input from a caller ends that, since they know what they send.
func (s *Stream) WithholdAnswer(prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.question == nil && s.text.LineStart(prompt) >= s.answered {
		e := newEntry(openQuestion, prompt, rand.Text()[:8])
		s.store(s.connection, e)
		s.ask(e, prompt)
	}
}

// ask begins to watch for an answer. The caller holds mu.
func (s *Stream) ask(e entry, prompt string) {
	s.asked, s.question = e, &question{prompt: prompt, from: s.text.LineStart(prompt)}
	s.readAnswer()
}

// readAnswer keeps up with the person's typing, and stores the answer once it is whole. The caller holds mu.
func (s *Stream) readAnswer() {
	q := s.question
	if q == nil {
		return
	}
	answer, finished := s.text.Answer(q.prompt, q.from)
	if answer != "" || !finished {
		q.answer = answer
	}
	if finished {
		s.endQuestion()
	}
}

// endQuestion stores what a person has typed, if they were asked. The caller holds mu.
func (s *Stream) endQuestion() {
	q := s.question
	if q == nil {
		return
	}
	s.question, s.answered = nil, s.text.Now().Pos
	s.store(s.connection, secretEntry(personsAnswer, q.prompt, q.answer))
}

// SyncSecrets learns any secret that another process has sent to the pane before the output so far. That takes a round
// trip only if another client is in the pane's session, or has been since the last.
// It never attaches, and gives up on a tmux that does not answer.
func (s *Stream) SyncSecrets(ctx context.Context) {
	if !s.shared.Load() || s.connected() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, syncSecretsLimit+4*s.server.RoundTrip())
	defer cancel()
	s.syncSecrets(ctx, ^transcript.Pos(0))
}

// syncSecrets is SyncSecrets for the output up to a position. It reports false if the pane has closed with a secret unread.
func (s *Stream) syncSecrets(ctx context.Context, upTo transcript.Pos) (known bool) {
	s.mu.Lock()
	now, vetted := s.text.Now().Pos, s.vetted
	s.mu.Unlock()
	if !s.shared.Load() || vetted >= min(now, upTo) {
		return true
	}
	if _ = s.sync(ctx); ctx.Err() != nil { // A stream that is in trouble has no new output.
		return true
	}
	if c := s.server.findConnection(""); c != nil && s.Status().Gone {
		reply, _ := c.conn.Do(ctx, controlmode.Cmd("show-options", "-sqv", lastSecretOption)) // It may have gone with its server.
		var id string
		var stored int
		_, _ = fmt.Sscan(strings.Join(reply.Lines(), ""), &id, &stored)
		if n, _, _ := s.server.pool.vault.count(s.secrets); id == s.id && stored > n {
			return false
		}
	}
	s.View(func(View) { s.vetted = max(s.vetted, now) })
	return true
}

// splitLines gives the lines of typed text that are not empty.
func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
