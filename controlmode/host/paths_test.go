package host

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

const oddName = "a 'b'\n$c*\n"

// furnish fills the rig's home, and returns it with symlinks resolved.
func furnish(t *testing.T, r rig) string {
	home, err := filepath.EvalSymlinks(r.tmux.Dir)
	must(t, err)
	must(t, os.MkdirAll(home+"/"+oddName+"/deep", 0o700))
	must(t, os.Mkdir(home+"/shut", 0))
	t.Cleanup(func() { _ = os.Chmod(home+"/shut", 0o700) })
	must(t, os.WriteFile(home+"/file", []byte("kept"), 0o600))
	must(t, os.WriteFile(home+"/readonly", nil, 0o400))
	must(t, os.WriteFile(home+"/"+oddName+"/tool", nil, 0o700))
	must(t, os.Symlink(oddName+"/deep", home+"/link"))
	must(t, os.Symlink("file", home+"/filelink"))
	must(t, os.Symlink("nowhere/file", home+"/dangling"))
	must(t, syscall.Mkfifo(home+"/fifo", 0o600))
	return home
}

func TestResolve(t *testing.T) {
	onBothInHome(t, func(t *testing.T, r rig) {
		home := furnish(t, r)
		for path, want := range map[string]string{
			"/":                "/",
			"/no/such//thing/": "/no/such/thing",
			"file":             home + "/file",
			"filelink":         home + "/file",
			"dangling":         home + "/dangling",
			home + "/link":     home + "/" + oddName + "/deep",
			"link/..":          home + "/" + oddName,
			"link/not/yet":     home + "/" + oddName + "/deep/not/yet",
		} {
			if got, err := r.Resolve(t.Context(), path); err != nil || got != want {
				t.Errorf("%q: got %q, %v; want %q", path, got, err, want)
			}
		}
		if r.Absent(home+"/file") || r.Absent(home+"/none") == (r.Name() != "") {
			t.Error("Absent is true only of a missing local file")
		}
	})
}

func TestSockets(t *testing.T) {
	onBothInHome(t, func(t *testing.T, r rig) {
		dir := furnish(t, r) + "/tmux-" + strconv.Itoa(os.Getuid())
		must(t, os.RemoveAll(dir))
		if got, err := r.SocketDir(t.Context()); err != nil || got != dir {
			t.Fatalf("got %q, %v; want %q", got, err, dir)
		}
		if got, err := r.Sockets(t.Context()); err != nil || len(got) > 0 {
			t.Errorf("with no directory got %q, %v", got, err)
		}
		must(t, os.Mkdir(dir, 0o700))
		must(t, os.WriteFile(dir+"/plain", nil, 0o600))
		want := []string{dir + "/-x", dir + "/.hidden", dir + "/" + oddName, dir + "/é"}
		for _, path := range want {
			listener, err := net.Listen("unix", path)
			must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
		}
		if got, err := r.Sockets(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestCheckDir(t *testing.T) {
	onBothInHome(t, func(t *testing.T, r rig) {
		home := furnish(t, r)
		for path, want := range map[string]string{"~": home, "~/" + oddName: home + "/" + oddName, "link/": home + "/link", "/": "/"} {
			got, err := r.CheckDir(t.Context(), path)
			if err != nil || !filepath.IsAbs(got) || !sameFile(got, want) {
				t.Errorf("%q: got %q, %v; want %q", path, got, err, want)
			}
		}
		refusals := map[string]fault{
			"none": noDirectory, "dangling": noDirectory, "file": notDirectory, "file/x": noDirectory,
			"~no-such-user/x": noHome, "~$(echo)": noHome, "~-": noHome,
		}
		if os.Geteuid() != 0 {
			refusals["shut"], refusals["shut/x"] = cannotEnter, cannotEnter
		}
		for path, want := range refusals {
			_, err := r.CheckDir(t.Context(), path)
			wantError(t, err, string(want))
		}
	})
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func TestCheckProgram(t *testing.T) {
	onBothInHome(t, func(t *testing.T, r rig) {
		home := furnish(t, r)
		odd := home + "/" + oddName
		for _, c := range []struct{ name, dir, pathVar, refusal string }{
			{"sh", "", "", ""},
			{"tool", "", "/none:" + odd, ""},
			{"tool", odd, "/none:", ""},
			{"./tool", odd, "", ""},
			{odd + "/tool", "/", "/none", ""},
			{"tool", odd, "/none", "not found"},
			{"./tool", home, "", "not found"},
			{"export", "", "", "not found"},
			{"./file", home, "", string(notExecutable)},
			{odd, "", "", string(notExecutable)},
		} {
			if err := r.CheckProgram(t.Context(), c.name, c.dir, c.pathVar); c.refusal != "" {
				wantError(t, err, c.refusal)
			} else if err != nil {
				t.Errorf("%q: %v", c, err)
			}
		}
	})
}

func TestCheckWritable(t *testing.T) {
	onBothInHome(t, func(t *testing.T, r rig) {
		home := furnish(t, r)
		for path, want := range map[string]string{"~/new": r.tmux.Dir + "/new", home + "/file": home + "/file", "/dev/null": "/dev/null"} {
			if got, err := r.CheckWritable(t.Context(), path); err != nil || got != want {
				t.Errorf("%q: got %q, %v; want %q", path, got, err, want)
			}
		}
		if kept, _ := os.ReadFile(home + "/file"); string(kept) != "kept" || !Local().Absent(home+"/new") {
			t.Error("the check changed a file")
		}
		refusals := map[string]fault{
			"link": isDirectory, "new/": isDirectory, "none/x": noParent, "file/x": noParent, "dangling": noParent, "fifo": "is a FIFO",
		}
		if os.Geteuid() != 0 {
			refusals["readonly"], refusals["shut/x"], refusals["/x"] = cannotWrite, cannotWrite, cannotWrite
		}
		for path, want := range refusals {
			_, err := r.CheckWritable(t.Context(), path)
			wantError(t, err, string(want))
		}
	})
}

func TestCheckWritableLeavesAFIFOsReaderWaiting(t *testing.T) {
	t.Parallel()
	fifo := t.TempDir() + "/fifo"
	must(t, syscall.Mkfifo(fifo, 0o600))
	reader, err := syscall.Open(fifo, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	defer func() { _ = syscall.Close(reader) }()
	_, err = Local().CheckWritable(t.Context(), fifo)
	must(t, err)
	if _, err := syscall.Read(reader, make([]byte, 1)); err != syscall.EAGAIN {
		t.Errorf("the reader got %v, want EAGAIN and not end-of-file", err)
	}
}
