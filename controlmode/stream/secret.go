package stream

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// An echo arrives in pieces that cannot be recognised, so a pane's output is withheld from the bus this long.
	concealTime      = 2 * time.Second
	syncSecretsLimit = 3 * time.Second // giving up on a tmux that is only slow could show a secret
	// lastSecretOption names the pane that was last sent one, and counts its entries. It outlasts that pane.
	lastSecretOption = "@panewire-last-withheld"
	maxSecretBytes   = 64 << 10
)

// Secrets is what to mask in text about this pane. Its transcript does so itself.
func (s *Stream) Secrets() transcript.Secrets { return s.set.hub.Vault.Of(s.secrets) }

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
	var entries []secret.Entry
	var prompt string
	s.View(func(v View) {
		prompt, _ = v.Text.CursorLine()
		s.concealUntil = time.Now().Add(concealTime)
	})
	for _, line := range parse.SplitLines(text) {
		entries, prompt = append(entries, secret.TypedEntry(secret.Sent, prompt, strings.TrimSpace(line))), ""
	}
	vault := s.set.hub.Vault
	n, size, unstored := vault.Count(s.secrets, entries...)
	if len(unstored) > 0 && (size/2+len(text) > maxSecretBytes || n+len(unstored) > secret.MaxEntries) {
		return fault.Invalid("a pane masks at most 64 KiB of secrets, in %d lines, and this text would take pane %s "+
			"past that; nothing was sent. Have the program read it from a file, or use a new pane",
			secret.MaxEntries, s.id)
	}
	s.store(c, unstored...)
	return nil
}

// ShareSecrets masks other panes' secrets in this one too, and returns them with its own.
func (s *Stream) ShareSecrets(known secret.Typed) secret.Typed {
	if _, _, unstored := s.set.hub.Vault.Count(s.secrets, known...); len(unstored) > 0 {
		s.store(s.connected(), unstored...)
	}
	return s.set.hub.Vault.Collect(known, s.secrets)
}

// store adds entries here and in tmux, without waiting. It fails only with the pane or the connection.
func (s *Stream) store(c *connection, entries ...secret.Entry) { s.storeAfter("", c, entries...) }

// storeAfter is store, but if last is given, tmux takes them only while that is its last entry.
func (s *Stream) storeAfter(last secret.Entry, c *connection, entries ...secret.Entry) {
	vault, text := s.set.hub.Vault, ""
	vault.Add(s.secrets, entries, false)
	if c == nil || len(entries) == 0 {
		return
	}
	for _, e := range entries {
		text += " " + secret.EntryTag + string(e)
	}
	n, _, _ := vault.Count(s.secrets)
	cmds := []controlmode.Command{
		controlmode.Cmd("set-option", "-pa", "-t", s.id, "--", secret.Option, text),
		controlmode.Cmd("set-option", "-s", "--", lastSecretOption, fmt.Sprint(s.id, " ", n)),
	}
	if last != "" {
		line, _ := controlmode.Line(cmds...) // They hold no text that it refuses.
		isLast := "#{m:*" + controlmode.EscapeFormat(string(last)) + ",#{" + secret.Option + "}}"
		cmds = []controlmode.Command{controlmode.Cmd("if-shell", "-F", "-t", s.id, isLast, line)}
	}
	c.Send(controlmode.Request{
		Secret: true, Commands: cmds,
		OnReply: func(_ controlmode.Reply, err error) { vault.Add(s.secrets, entries, err == nil) },
	})
}

// readSecrets takes in what tmux keeps for the pane. The caller holds mu.
func (s *Stream) readSecrets(option string) {
	entries := secret.ReadEntries(option)
	if len(entries) == 0 {
		return
	}
	s.set.hub.Vault.Add(s.secrets, entries, true)
	last := entries[len(entries)-1]
	if kind, prompt, _ := last.Parts(); kind == secret.Question && last != s.asked {
		s.ask(last, prompt, last)
	}
}

// question is a prompt whose answer is a secret.
type question struct {
	prompt, answer string
	from           transcript.Pos
	// foreign is its entry, if another process has asked. That one may have closed it, and sent the answer itself.
	foreign secret.Entry
}

// WithholdAnswer makes a secret of what follows a prompt on its line, from the first key on and in every process.
// The prompt is on the screen, or is empty and stands for the cursor's line. It does not wait for tmux.
// Input from a caller ends that, since they know what they send.
func (s *Stream) WithholdAnswer(prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.question == nil && s.text.LineStart(prompt) >= s.answered {
		e := secret.NewEntry(secret.Question, prompt, rand.Text()[:8])
		s.store(s.connection, e)
		s.ask(e, prompt, "")
	}
}

// ask begins to watch for an answer. The caller holds mu.
func (s *Stream) ask(e secret.Entry, prompt string, foreign secret.Entry) {
	s.asked, s.question = e, &question{prompt: prompt, from: s.text.LineStart(prompt), foreign: foreign}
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
	s.storeAfter(q.foreign, s.connection, secret.TypedEntry(secret.Answer, q.prompt, q.answer))
}

// SyncSecrets learns any secret that another process has sent to the pane before the output so far. That takes a round
// trip only if another client is in the pane's session, or has been since the last.
// It never attaches, and gives up on a tmux that does not answer.
func (s *Stream) SyncSecrets(ctx context.Context) {
	if !s.shared.Load() || s.connected() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, syncSecretsLimit+4*s.set.link.RoundTrip())
	defer cancel()
	s.syncSecrets(ctx, ^transcript.Pos(0))
}

// syncSecrets is SyncSecrets for the output up to a position.
// It reports false if the pane has closed with a secret unread.
func (s *Stream) syncSecrets(ctx context.Context, upTo transcript.Pos) (known bool) {
	s.mu.Lock()
	now, secretsKnownTo := s.text.Now().Pos, s.secretsKnownTo
	s.mu.Unlock()
	if !s.shared.Load() || secretsKnownTo >= min(now, upTo) {
		return true
	}
	if _ = s.sync(ctx); ctx.Err() != nil { // A stream that is in trouble has no new output.
		return true
	}
	if c := s.set.link.Connected(""); c != nil && s.Status().Gone {
		reply, _ := c.Do(ctx, controlmode.Cmd("show-options", "-sqv", lastSecretOption)) // Its server may be gone.
		var id string
		var stored int
		_, _ = fmt.Sscan(strings.Join(reply.Lines(), ""), &id, &stored)
		if n, _, _ := s.set.hub.Vault.Count(s.secrets); id == s.id && stored > n {
			return false
		}
	}
	s.View(func(View) { s.secretsKnownTo = max(s.secretsKnownTo, now) })
	return true
}
