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
	masked      map[string]string // the values of their variables, as they may be shown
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
			p.vault.learn(found, value)
		}
	}
}

func (v *vault) learn(found []credential, value string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var own transcript.Secrets
	before := len(v.credentials)
	for _, c := range found {
		if own = append(own, c.secret()); !slices.Contains(v.credentials, c) {
			v.credentials = append(v.credentials, c)
		}
	}
	if v.masked == nil {
		v.masked = map[string]string{}
	}
	v.masked[found[0].name] = own.Redact(value)
	if len(v.credentials) == before {
		return
	}
	if extra := len(v.credentials) - maxCredentials; extra > 0 {
		v.credentials = slices.Delete(v.credentials, 0, extra)
		maps.DeleteFunc(v.masked, func(name, _ string) bool {
			return !slices.ContainsFunc(v.credentials, func(c credential) bool { return c.name == name })
		})
	}
	v.publish()
}

// MaskedValue returns the value of a variable that holds a credential, with that masked.
func (p *Pool) MaskedValue(name string) (value string, isCredential bool) {
	p.vault.mu.Lock()
	defer p.vault.mu.Unlock()
	value, isCredential = p.vault.masked[name]
	return value, isCredential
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

// add records entries, and returns those that are new. Stored says that tmux has them.
func (v *vault) add(pane *paneSecrets, entries []entry, stored bool) (added []entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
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
	return added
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
