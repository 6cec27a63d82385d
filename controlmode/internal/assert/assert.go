// Package assert is for the tests of the packages beside it.
package assert

import (
	"reflect"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
)

// Equal reports an error unless got is deeply equal to want.
func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Blocks makes a block of a reply from the lines of each text.
func Blocks(texts ...string) (all []controlmode.Block) {
	for _, text := range texts {
		all = append(all, controlmode.Block{Lines: strings.Split(text, "\n")})
	}
	return all
}
