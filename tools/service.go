package tools

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode/live"
)

// Toolset chooses which tools are listed. Those that are not stay callable.
type Toolset string

// The toolsets.
const (
	ToolsetAll  Toolset = "all"
	ToolsetCore Toolset = "core"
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

// Service runs tools for any number of clients over one pool of tmux connections.
type Service struct {
	config     Config
	pool       *live.Pool
	tools      []*tool
	byName     map[string]*tool
	observers  observers
	shells     shellPanes
	lastCall   atomic.Uint64
	lastClient atomic.Uint64
}

// NewService returns a Service. It does not touch tmux.
func NewService(config Config) (*Service, error) { return newService(config, catalog) }

func newService(config Config, tools []*tool) (*Service, error) {
	config.Toolset = cmp.Or(config.Toolset, ToolsetAll)
	config.MaxWait = cmp.Or(config.MaxWait, defaultMaxWait)
	switch {
	case !config.Safety.valid():
		return nil, errors.New("the safety tier must be readonly, mutating or destructive")
	case config.Toolset != ToolsetAll && config.Toolset != ToolsetCore:
		return nil, fmt.Errorf("the toolset must be all or core, not %q", config.Toolset)
	case config.MaxWait < 0:
		return nil, errors.New("the longest wait must be positive")
	}
	pool, err := live.NewPool(config.Live)
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, pool: pool, tools: tools, byName: make(map[string]*tool, len(tools))}
	for _, t := range tools {
		s.byName[t.name] = t
	}
	return s, nil
}

// Config returns the configuration, with defaults filled in.
func (s *Service) Config() Config { return s.config }

// Pool returns the tmux connections that the tools use.
func (s *Service) Pool() *live.Pool { return s.pool }

// Tools describes the tools that the tier and the toolset list.
func (s *Service) Tools() []Info {
	var listed []Info
	for _, t := range s.tools {
		if s.config.Safety.allows(t.tier) && (t.core || s.config.Toolset == ToolsetAll) {
			listed = append(listed, t.info(s.config.Live.Hosts))
		}
	}
	return listed
}

// Close disconnects from tmux. Close the clients first.
func (s *Service) Close() { s.pool.Close() }
