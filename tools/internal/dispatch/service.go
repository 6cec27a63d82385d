package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/pane"
)

// defaultMaxWait ends a wait before the 60 seconds after which common hosts give a call up.
const defaultMaxWait = 50 * time.Second

// Config configures a Service.
type Config struct {
	Safety          Tier          // required
	Toolset         Toolset       // ToolsetAll if empty
	MaxWait         time.Duration // the cap on every wait; 50 s if zero
	SuppressHistory bool          // run_command's suppress_history when the caller omits it
	Live            live.Config   // Live.Log is the tools' log too
}

// Limit turns a caller's timeout into a duration of at most MaxWait.
func (c Config) Limit(seconds float64) time.Duration {
	if seconds >= c.MaxWait.Seconds() {
		return c.MaxWait
	}
	return time.Duration(max(seconds, 0) * float64(time.Second))
}

// Host is the ssh destination that a name means, or "" for this machine.
func (c Config) Host(name string) string {
	if name == "" && len(c.Live.Hosts) > 0 {
		return c.Live.Hosts[0]
	}
	return name
}

// Service runs tools for any number of clients over one pool of tmux connections.
type Service struct {
	Panes *pane.Panes

	config    Config
	tools     []*Tool
	byName    map[string]*Tool
	observers observers
	lastCall  atomic.Uint64
}

// NewService returns a Service of these tools, followed by those about tools. It does not touch tmux.
func NewService(config Config, tools []*Tool) (*Service, error) {
	tools = append(slices.Clip(tools), retrieveTools, callReadonlyToolsBatch, callMutatingToolsBatch, callDestructiveToolsBatch)
	config.Toolset = cmp.Or(config.Toolset, ToolsetAll)
	config.MaxWait = cmp.Or(config.MaxWait, defaultMaxWait)
	switch {
	case !config.Safety.valid():
		return nil, errors.New("the safety tier must be readonly, mutating or destructive")
	case !slices.Contains([]Toolset{ToolsetAll, ToolsetCore, ToolsetSmall}, config.Toolset):
		return nil, fmt.Errorf("the toolset must be all, core or small, not %q", config.Toolset)
	case config.MaxWait < 0:
		return nil, errors.New("the longest wait must be positive")
	}
	pool, err := live.NewPool(config.Live)
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, Panes: pane.NewPanes(pool), tools: tools, byName: make(map[string]*Tool, len(tools))}
	for _, t := range tools {
		s.byName[t.Name] = t
	}
	return s, nil
}

// Config returns the configuration, with defaults filled in.
func (s *Service) Config() Config { return s.config }

// Tools describes the tools that the tier and the toolset list.
func (s *Service) Tools() []Info {
	var listed []Info
	for _, t := range s.tools {
		if s.config.Safety.allows(t.Tier) && s.config.Toolset.lists(t) {
			listed = append(listed, t.info(s.config.Live.Hosts))
		}
	}
	return listed
}

// Close disconnects from tmux. Close the clients first.
func (s *Service) Close() {
	s.Panes.Close()
	s.Panes.Pool.Close()
}
