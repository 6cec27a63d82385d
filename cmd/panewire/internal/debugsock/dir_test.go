package debugsock

import (
	"encoding/json"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestSocketIsPrivateAndRemoved(t *testing.T) {
	for name, below := range map[string]string{"short home": "h", "long home": strings.Repeat("long home ", 20)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Config{Version: "v1", Transport: "stdio"}, 0)
			dir := filepath.Join(r.tmux.Dir, below, ".panewire")
			check(t, os.MkdirAll(dir, 0o755))
			t.Setenv("HOME", filepath.Dir(dir))
			r.source.Listen()
			r.noteClient("agent")
			tmuxtest.Eventually(t, "the socket", func() bool { return len(Find()) == 1 })

			found := Find()[0]
			if found.Err != nil || found.Info.PID != os.Getpid() || !slices.Equal(found.Info.Clients, []string{"agent"}) {
				t.Errorf("found %+v", found)
			}
			for path, want := range map[string]fs.FileMode{dir: fs.ModeDir | 0o700, found.Path: fs.ModeSocket | 0o600} {
				info, err := os.Stat(path)
				if check(t, err); info.Mode() != want {
					t.Errorf("%s is %v, want %v", path, info.Mode(), want)
				}
			}
			if servers := r.source.pool.Servers(); len(servers) > 0 {
				t.Error("listing the servers made one of them look for tmux")
			}
			r.source.Close()
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("%v was left", left)
			}
		})
	}
}

func TestOnlyThisMachinesStaleSocketsAreRemoved(t *testing.T) {
	t.Setenv("HOME", tmuxtest.New(t, "").Dir)
	dir, err := sockdir.Path()
	check(t, err)
	var paths [2]string
	for i := range paths {
		listener, path, err := listen()
		check(t, err)
		check(t, listener.Close())
		paths[i] = path
	}
	check(t, os.Rename(paths[0], filepath.Join(dir, "elsewhere-1-0000.sock")))
	notes := sockdir.MachinePrefix() + "notes.sock"
	check(t, os.WriteFile(filepath.Join(dir, notes), nil, 0o600))

	if found := Find(); len(found) > 0 {
		t.Errorf("found %+v", found)
	}
	left, _ := fs.Glob(os.DirFS(dir), "*")
	if want := slices.Sorted(slices.Values([]string{notes, "elsewhere-1-0000.sock"})); !slices.Equal(left, want) {
		t.Errorf("%v are left, want %v", left, want)
	}
}

func TestAnotherProtocolIsRefused(t *testing.T) {
	near, far := net.Pipe()
	go func() { _ = json.NewEncoder(far).Encode(Frame{Info: &Info{Protocol: Protocol + 1, Version: "v9"}}) }()
	if _, err := greet(near); err == nil || !strings.Contains(err.Error(), "panewire v9") {
		t.Fatalf("got %v", err)
	}
}
