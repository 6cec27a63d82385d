package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	// maxCredentials bounds those of a Pool. The one that was learnt longest ago goes first.
	maxCredentials = 1024
	// longestCredential is above what a variable can hold on Linux.
	longestCredential = 128 << 10
)

// vault owns all that a Pool masks. Its lock is the last to be taken, and readers take none.
type vault struct {
	shared     atomic.Pointer[transcript.Secrets] // what is masked in every pane
	everything atomic.Pointer[transcript.Secrets] // that, and the secrets of all panes

	mu          sync.Mutex
	credentials []credential
	panes       map[paneKey]*paneSecrets
}

type paneKey struct {
	server    *Server
	epoch, id string
}

// paneSecrets are the secrets that were typed into one pane.
type paneSecrets struct {
	secrets atomic.Pointer[transcript.Secrets]

	entries map[entry]bool // true for those that tmux is known to have; under the vault's lock
}

func load(secrets *atomic.Pointer[transcript.Secrets]) transcript.Secrets {
	if known := secrets.Load(); known != nil {
		return *known
	}
	return nil
}

// LearnCredentials masks from now on, in old text too, the credentials among variables of the form NAME=value.
// It does no I/O.
func (p *Pool) LearnCredentials(_ context.Context, environ []string) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) > longestCredential || slices.Contains(p.config.Unmask, name) {
			continue
		}
		if found := credentialsIn(name, value); found != nil {
			p.vault.learn(found)
		}
	}
}

func (v *vault) learn(found []credential) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if found = slices.DeleteFunc(found, func(c credential) bool { return slices.Contains(v.credentials, c) }); len(found) > 0 {
		v.credentials = append(v.credentials, found...)
		v.credentials = slices.Delete(v.credentials, 0, max(len(v.credentials)-maxCredentials, 0))
		v.publish()
	}
}

// Masks reports whether a variable of this name is known to hold a credential.
func (p *Pool) Masks(name string) bool {
	p.vault.mu.Lock()
	defer p.vault.mu.Unlock()
	return slices.ContainsFunc(p.vault.credentials, func(c credential) bool { return c.name == name })
}

// Secrets is what to mask in text that belongs to no one pane: the credentials, and the secrets of every pane.
func (p *Pool) Secrets() transcript.Secrets { return load(&p.vault.everything) }

// publish gives readers the new state. The caller holds mu.
func (v *vault) publish() {
	var shared, typed transcript.Secrets
	for _, c := range v.credentials {
		shared = append(shared, c.secret())
	}
	for _, pane := range v.panes {
		typed = append(typed, load(&pane.secrets)...)
		for e := range pane.entries {
			if _, _, value := e.parts(); value != "" { // A command can ask tmux for the option.
				shared = append(shared, transcript.NewSecret("", entryTag, string(e), ""))
			}
		}
	}
	v.shared.Store(&shared)
	v.everything.Store(new(slices.Concat(shared, typed)))
}

// pane returns the secrets of a pane, which has none if it is new.
func (v *vault) pane(key paneKey) *paneSecrets {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.panes == nil {
		v.panes = map[paneKey]*paneSecrets{}
	}
	if v.panes[key] == nil {
		v.panes[key] = &paneSecrets{entries: map[entry]bool{}}
	}
	return v.panes[key]
}

// find is pane that records nothing.
func (v *vault) find(key paneKey) *paneSecrets {
	v.mu.Lock()
	defer v.mu.Unlock()
	return cmp.Or(v.panes[key], &paneSecrets{})
}

// of is what to mask in a pane's text.
func (v *vault) of(pane *paneSecrets) transcript.Secrets {
	if own := load(&pane.secrets); own != nil {
		return slices.Concat(own, load(&v.shared))
	}
	return load(&v.shared)
}

// add records entries. Stored says that tmux has them.
func (v *vault) add(pane *paneSecrets, entries []entry, stored bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var added []entry
	for _, e := range entries {
		was, known := pane.entries[e]
		if pane.entries[e] = was || stored; !known {
			added = append(added, e)
		}
	}
	if added != nil {
		pane.secrets.Store(new(slices.Concat(load(&pane.secrets), secretsOf(added))))
		v.publish()
	}
}

// count returns how many entries a pane has, their size, and those among some that tmux may lack.
func (v *vault) count(pane *paneSecrets, some ...entry) (n, size int, unstored []entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for e := range pane.entries {
		size += len(e)
	}
	return len(pane.entries), size, slices.DeleteFunc(slices.Clone(some), func(e entry) bool { return pane.entries[e] })
}

// forget drops the panes that are gone. Their streams keep what they need.
func (v *vault) forget(gone func(paneKey) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	had := false
	maps.DeleteFunc(v.panes, func(key paneKey, pane *paneSecrets) bool {
		had = had || len(pane.entries) > 0 && gone(key)
		return gone(key)
	})
	if had {
		v.publish()
	}
}
