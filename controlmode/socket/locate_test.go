package socket

import (
	"testing"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/internal/assert"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestOnlyThisMachineHasTheCallersSocketAndDirectory(t *testing.T) {
	tmuxtest.Need(t, "ssh")
	remote, err := host.SSH("unused.invalid", host.SSHOptions{}) // Choosing never connects.
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()
	inTmux := &host.Caller{Dir: "/project", Env: []string{"TMUX=/tmp/enclosing,42,0"}}
	for _, c := range []struct {
		on                   *host.Host
		socketPath, wantPath string
	}{
		{host.Local(), "", "/tmp/enclosing"},
		{host.Local(), "relative", "/project/relative"},
		{remote, "", ""},
		{remote, "relative", "relative"},
	} {
		machine := NewMachine(c.on, "tmux", NewCaller(Caller{Caller: inTmux, SocketPath: c.socketPath}))
		assert.Equal(t, c.socketPath+c.on.Where(), machine.Choose(t.Context(), ""), Name{path: c.wantPath})
	}
}
