package live

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestThePoolForgetsSocketsThatAreOutOfUse(t *testing.T) {
	inUse := unconnected(t)
	defer inUse.Hold()()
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
	wantEqual(t, "names", len(pool.byName), maxServers)
	wantEqual(t, "kept are the one in use and the latest", slices.Equal(pool.Servers(), append([]*Server{inUse}, named[11:]...)), true)

	var releases []func()
	for _, server := range pool.Servers() {
		releases = append(releases, server.Hold())
	}
	if _, err := name(-1); !errors.Is(err, ErrInvalid) {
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
	panes, err := server.Panes(t.Context(), "")
	wantEqual(t, "panes and error", []any{len(panes), err}, []any{1, nil})
	wantEqual(t, "it is evicted while connected", pool.evict(), false)
	wantEqual(t, "closing", pool.Close(), nil)
	wantEqual(t, "clients left", tmux.Run("list-client"), "")
}
