package socket

import (
	"errors"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/internal/assert"
)

func TestReadProbe(t *testing.T) {
	at := Socket{Machine: NewMachine(host.Local(), "", NewCaller(Caller{}))}
	client, _ := controlmode.ParseVersion("3.4")
	info, err := at.readProbe(client, "3.5a\na hook prints\n$0\n$12\n")
	assert.Equal(t, "error", err, nil)
	assert.Equal(t, "version and sessions", []any{info.Version.String(), info.Sessions}, []any{"3.5a", 2})
	for printed, want := range map[string]string{"3.1c\n": "too old", "3.6a\n$0\n": "version mismatch", "hello\n": "is it tmux?"} {
		if _, err := at.readProbe(client, printed); !errors.Is(err, fault.ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", printed, err, want)
		}
	}
}
