package live

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/assert"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// unconnected is a server of a pool that never runs tmux.
func unconnected(t *testing.T) *Server {
	t.Helper()
	t.Setenv("TMUX_TMPDIR", t.TempDir())
	pool, err := NewPool(Config{SocketName: "test", TmuxBin: "/nonexistent"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pool.Close() })
	server, err := pool.Server(t.Context(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestThePoolForgetsSocketsThatAreOutOfUse(t *testing.T) {
	inUse := unconnected(t)
	defer inUse.Link.Hold()()
	pool := inUse.pool
	name := func(i int) (*Server, error) { return pool.Server(t.Context(), "", "s"+strconv.Itoa(i)) }
	var named []*Server
	for i := range maxServers + 10 {
		server, err := name(i)
		if err != nil {
			t.Fatalf("socket %d: %v", i, err)
		}
		named = append(named, server)
	}
	assert.Equal(t, "names", len(pool.byName), maxServers)
	assert.Equal(t, "kept are the one in use and the latest", slices.Equal(pool.Servers(), append([]*Server{inUse}, named[11:]...)), true)

	var releases []func()
	for _, server := range pool.Servers() {
		releases = append(releases, server.Link.Hold())
	}
	if _, err := name(-1); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("with all in use: %v", err)
	}
	releases[5]()
	if _, err := name(-1); err != nil {
		t.Errorf("once one is free: %v", err)
	}
}

func TestAForgottenServerStillWorksAndIsClosedWithThePool(t *testing.T) {
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	pool, err := NewPool(Config{TmuxBin: tmuxtest.Binary(), SocketPath: tmux.Socket})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	server, err := pool.Server(t.Context(), "", "")
	if err != nil || !pool.evict() {
		t.Fatalf("the server was not evicted: %v", err)
	}
	panes, err := server.Tmux.Panes(t.Context(), "")
	assert.Equal(t, "panes and error", []any{len(panes), err}, []any{1, nil})
	assert.Equal(t, "it is evicted while connected", pool.evict(), false)
	assert.Equal(t, "closing", pool.Close(), nil)
	assert.Equal(t, "clients left", tmux.Run("list-client"), "")
}
