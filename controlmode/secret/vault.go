// Package secret knows what must not be shown: the credentials in environments, and what was typed into panes as a
// secret. It does no I/O.
package secret

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// maxCredentials bounds those of a Vault. The one that was learnt longest ago goes first.
	maxCredentials = 1024
	// longestCredential is above what a variable can hold on Linux.
	longestCredential = 128 << 10
)

// Vault owns all that is masked. Its lock is the last to be taken, and readers take none.
type Vault struct {
	Unmask []string // the variables that are not masked, although they look like credentials

	shared     atomic.Pointer[transcript.Secrets] // what is masked in every pane
	everything atomic.Pointer[transcript.Secrets] // that, and the secrets of all panes

	mu          sync.Mutex
	credentials []credential
	panes       map[PaneKey]*Pane
}

// PaneKey names a pane for good.
type PaneKey struct {
	Server    any // whatever stands for its socket
	Epoch, ID string
}

// Pane is the secrets that were typed into one pane.
type Pane struct {
	secrets atomic.Pointer[transcript.Secrets]

	entries map[Entry]bool // true for those that tmux is known to have; under the vault's lock
}

func load(secrets *atomic.Pointer[transcript.Secrets]) transcript.Secrets {
	if known := secrets.Load(); known != nil {
		return *known
	}
	return nil
}

// LearnCredentials masks from now on, in old text too, the credentials among variables of the form NAME=value.
// It does no I/O.
func (v *Vault) LearnCredentials(environ []string) {
	found := v.credentialsOf(environ)
	v.mu.Lock()
	defer v.mu.Unlock()
	found = slices.DeleteFunc(found, func(c credential) bool { return slices.Contains(v.credentials, c) })
	if len(found) > 0 {
		v.credentials = append(v.credentials, found...)
		v.credentials = slices.Delete(v.credentials, 0, max(len(v.credentials)-maxCredentials, 0))
		v.publish()
	}
}

func (v *Vault) credentialsOf(environ []string) (found []credential) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) <= longestCredential && !slices.Contains(v.Unmask, name) {
			found = append(found, credentialsIn(name, value)...)
		}
	}
	return found
}

// Masks reports whether a variable of this name is known to hold a credential.
func (v *Vault) Masks(name string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.ContainsFunc(v.credentials, func(c credential) bool { return c.name == name })
}

// Secrets is what to mask in text that belongs to no one pane: the credentials, and the secrets of every pane.
func (v *Vault) Secrets() transcript.Secrets { return load(&v.everything) }

// publish gives readers the new state. The caller holds mu.
func (v *Vault) publish() {
	var shared, typed transcript.Secrets
	for _, c := range v.credentials {
		shared = append(shared, c.secret())
	}
	for _, pane := range v.panes {
		typed = append(typed, load(&pane.secrets)...)
		for e := range pane.entries {
			if _, _, value := e.Parts(); value != "" { // A command can ask tmux for the option.
				shared = append(shared, transcript.NewSecret("", EntryTag, string(e), ""))
			}
		}
	}
	v.shared.Store(&shared)
	v.everything.Store(new(slices.Concat(shared, typed)))
}

// Pane returns the secrets of a pane, which has none if it is new.
func (v *Vault) Pane(key PaneKey) *Pane {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.panes == nil {
		v.panes = map[PaneKey]*Pane{}
	}
	if v.panes[key] == nil {
		v.panes[key] = &Pane{entries: map[Entry]bool{}}
	}
	return v.panes[key]
}

// Find is pane that records nothing.
func (v *Vault) Find(key PaneKey) *Pane {
	v.mu.Lock()
	defer v.mu.Unlock()
	return cmp.Or(v.panes[key], &Pane{})
}

// Of is what to mask in a pane's text.
func (v *Vault) Of(pane *Pane) transcript.Secrets {
	if own := load(&pane.secrets); own != nil {
		return slices.Concat(own, load(&v.shared))
	}
	return load(&v.shared)
}

// Add records entries. Stored says that tmux has them.
func (v *Vault) Add(pane *Pane, entries []Entry, stored bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var added []Entry
	for _, e := range entries {
		was, known := pane.entries[e]
		if pane.entries[e] = was || stored; !known {
			added = append(added, e)
		}
	}
	if added != nil {
		pane.secrets.Store(new(slices.Concat(load(&pane.secrets), OfEntries(added))))
		v.publish()
	}
}

// Count returns how many entries a pane has, their size, and those among some that tmux may lack.
func (v *Vault) Count(pane *Pane, some ...Entry) (n, size int, unstored []Entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for e := range pane.entries {
		size += len(e)
	}
	return len(pane.entries), size, slices.DeleteFunc(slices.Clone(some), func(e Entry) bool { return pane.entries[e] })
}

// Typed is what has been typed as a secret into some panes.
type Typed []Entry

// Collect adds a pane's entries to some, and keeps the newest of them that leave another pane room.
func (v *Vault) Collect(known Typed, pane *Pane) Typed {
	v.mu.Lock()
	defer v.mu.Unlock()
	for e := range pane.entries {
		if kind, _, _ := e.Parts(); kind != Question && !slices.Contains(known, e) {
			known = append(known, e)
		}
	}
	return known[max(0, len(known)-MaxEntries/2):]
}

// Forget drops the panes that are gone. Their streams keep what they need.
func (v *Vault) Forget(gone func(PaneKey) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	had := false
	maps.DeleteFunc(v.panes, func(key PaneKey, pane *Pane) bool {
		had = had || len(pane.entries) > 0 && gone(key)
		return gone(key)
	})
	if had {
		v.publish()
	}
}
