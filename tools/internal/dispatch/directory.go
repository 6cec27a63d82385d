package dispatch

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/tools/internal/commands"
)

// roots is the directories that a client's host calls its own.
type roots struct {
	asking  sync.Mutex
	known   atomic.Pointer[[]string] // nil until the host has been asked
	project atomic.Pointer[string]
}

// ForgetRoots has the next call that needs them ask again.
func (c *Client) ForgetRoots() {
	c.roots.known.Store(nil)
	c.roots.project.Store(nil)
}

// NeedsRoots reports that the client has no project's directory, and that its host has not been asked for one.
func (c *Client) NeedsRoots() bool {
	config := c.service.config
	if !config.usesRoots() || c.roots.known.Load() != nil {
		return false
	}
	own, _ := config.Live.Caller.Getwd() // One that is gone is no project's.
	return !isProject(own, config.Live.Caller.Getenv("HOME"))
}

func (c Config) usesRoots() bool { return c.Directory == "" && len(c.Live.Hosts) == 0 }

func (c *call) Directory(ctx context.Context) (string, error) {
	config := c.client.service.config
	if config.Directory != "" {
		if _, err := os.Stat(config.Directory); err != nil {
			return "", fmt.Errorf("the directory that --directory names has been removed: %w", err)
		}
		return config.Directory, nil
	}
	own, err := config.Live.Caller.Getwd()
	if dir := startIn(c.roots(ctx), own, config.Live.Caller.Getenv("HOME")); dir != "" {
		return dir, nil
	}
	return own, err
}

func (c *call) Project(ctx context.Context) string {
	r := &c.client.roots
	if known := r.project.Load(); known != nil {
		return *known
	}
	dir, _ := c.Directory(ctx)
	dir = resolved(dir)
	r.project.Store(&dir)
	return dir
}

func (c *call) origin(ctx context.Context) commands.Origin {
	ruling := c.ruling.Ruling
	return commands.Origin{
		Project: c.Project(ctx), ClientName: c.client.Name(),
		Decision: ruling.Decision, Rule: ruling.Rule, Answer: string(ruling.Answer),
	}
}

// roots asks once. A host that does not answer has none.
func (c *call) roots(ctx context.Context) (dirs []string) {
	origin, r := c.outermost(), &c.client.roots
	r.asking.Lock()
	defer r.asking.Unlock()
	if known := r.known.Load(); known != nil {
		return *known
	}
	if origin.request.Roots == nil || !c.client.service.config.usesRoots() {
		return nil
	}
	for _, uri := range origin.request.Roots(context.WithoutCancel(ctx)) {
		if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") {
			if info, err := os.Stat(u.Path); err == nil && info.IsDir() && filepath.IsAbs(u.Path) {
				dirs = append(dirs, filepath.Clean(u.Path))
			}
		}
	}
	r.known.Store(&dirs)
	r.project.Store(nil)
	return dirs
}

// startIn returns the first root, unless the process's own directory is already a place in one of them.
func startIn(roots []string, own, home string) string {
	if len(roots) == 0 {
		return ""
	}
	for _, root := range roots {
		within, err := filepath.Rel(resolved(root), resolved(own))
		if err == nil && filepath.IsLocal(within) && isProject(own, home) {
			return own
		}
	}
	return roots[0]
}

// isProject is false for where a host starts its servers for want of anything better.
func isProject(dir, home string) bool {
	return dir != "" && dir != "/" && resolved(dir) != resolved(home)
}

func resolved(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		return target
	}
	return dir
}
