package secret

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// Shortest is the least that is masked wherever it stands in a pane. Anything shorter would garble ordinary output.
	Shortest = 4

	// Option holds a pane's secrets in tmux, for every panewire process and for as long as the pane lasts.
	// Nothing may show or change it.
	Option = "@panewire-secrets"
	// EntryTag begins each entry in it.
	EntryTag = "panewire-secret="
	// MaxEntries bounds the entries of one pane.
	MaxEntries = 2048
)

// CheckNotMentioned refuses a name, value or format that mentions [Option].
func CheckNotMentioned(text string) error {
	if strings.Contains(text, Option) {
		return fault.Invalid("%s is panewire's own, and out of reach by design; nothing was read or changed. "+
			"Leave it out", Option)
	}
	return nil
}

// Entry is one item of [Option]: "KIND.PROMPT.VALUE", with the last two in hexadecimal. A value has a
// prompt only if it is too short to be masked anywhere but after that.
type Entry string

// The kinds of entry.
const (
	Sent   = "s" // by a caller
	Answer = "a"
	// Question, as the last entry, says that a person is to answer its prompt with a secret.
	// Its value only makes it unique.
	Question = "q"
)

// NewEntry encodes an entry.
func NewEntry(kind, prompt, value string) Entry {
	return Entry(fmt.Sprintf("%s.%x.%x", kind, prompt, value))
}

// TypedEntry is the entry for a value that was typed after a prompt.
func TypedEntry(kind, prompt, value string) Entry {
	const enough = 32
	if len(value) >= Shortest {
		return NewEntry(kind, "", value)
	}
	if prompt = strings.TrimSpace(prompt); len(prompt) < Shortest {
		return NewEntry(kind, "", "")
	}
	return NewEntry(kind, prompt[max(0, len(prompt)-enough):], value)
}

// Parts decodes an entry.
func (e Entry) Parts() (kind, prompt, value string) {
	fields := append(strings.Split(string(e), "."), "", "")
	p, _ := hex.DecodeString(fields[1]) // What can be read of a damaged one is still masked.
	v, _ := hex.DecodeString(fields[2])
	return fields[0], string(p), string(v)
}

// ReadEntries reads the value of [Option].
func ReadEntries(option string) (entries []Entry) {
	for field := range strings.FieldsSeq(option) {
		if e, ok := strings.CutPrefix(field, EntryTag); ok && len(entries) < MaxEntries {
			entries = append(entries, Entry(strings.Clone(e)))
		}
	}
	return entries
}

// OfEntries is what to mask for entries.
func OfEntries(entries []Entry) (secrets transcript.Secrets) {
	for _, e := range entries {
		switch kind, prompt, value := e.Parts(); {
		case value == "" || kind == Question:
		case kind == Sent:
			secrets = append(secrets, transcript.NewSecret("", prompt, value, "").Known())
		default:
			secrets = append(secrets, transcript.NewSecret("", prompt, value, ""))
		}
	}
	return secrets
}
