package secret

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// Fingerprints stand for some credentials. They tell another process whether it knows those, and not what they are.
type Fingerprints []uint32

func fingerprint(salt string, c credential) uint32 {
	sum := sha256.Sum256([]byte(salt + "\x00" + c.value))
	return binary.BigEndian.Uint32(sum[:])
}

// Fingerprints returns those of the credentials among variables of the form NAME=value.
func (v *Vault) Fingerprints(salt string, environ []string) (prints Fingerprints) {
	for _, c := range v.credentialsOf(environ) {
		prints = append(prints, fingerprint(salt, c))
	}
	return prints
}

// Knows reports whether all of these credentials are masked.
func (v *Vault) Knows(salt string, prints Fingerprints) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	prints = slices.Clone(prints)
	for i := 0; i < len(v.credentials) && len(prints) > 0; i++ {
		known := fingerprint(salt, v.credentials[i])
		prints = slices.DeleteFunc(prints, func(print uint32) bool { return print == known })
	}
	return len(prints) == 0
}
