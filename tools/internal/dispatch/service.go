package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/notice"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/shells"
)

// defaultMaxWait ends a wait before the 60 seconds after which common hosts give a call up.
const defaultMaxWait = 50 * time.Second

// Config configures a Service. A handler reads its own client's through [Call], and takes the directory and
// the environment from Live.Caller, never from the process, which may be a daemon.
type Config struct {
	Safety          Tier          // required
	Toolset         Toolset       // ToolsetAll if empty
	MaxWait         time.Duration // the cap on every wait; 50 s if zero
	SuppressHistory bool          // run_command's suppress_history when the caller omits it
	OwnPane         bool          // a call with no target means a shell of the client's own
	// Absolute: where new panes start, in place of the caller's directory and its host's roots.
	Directory      string
	Wake           bool // the host has a hook that wakes its idle model with a notice
	PromptsAsTools bool // list the tools that give the prompts to a host without them
	// "structured" if empty; "text" is only text, and only what is new; with "json" the text is the JSON.
	Results     string
	History     history.Record // off if zero
	AllProjects bool           // listings and names of jobs reach beyond the client's project
	Policy      *PolicyFile    // what may run; everything if nil
	Live        live.Config    // Live.Log is the tools' log too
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

// Service runs tools under one configuration, for any number of clients. Several may share their panes.
type Service struct {
	*shared
	// OnBehalf marks a context with the configuration's caller and default socket, for the layers below.
	OnBehalf func(context.Context) context.Context

	// Inbox is where questions wait for a person at the TUI. It is nil if none can come.
	Inbox atomic.Pointer[Inbox]

	config    Config
	parent    *Service // nil for the one that owns what is shared
	observers sync.Map // of *observer
}

// shared is what a Service has in common with those made by Share.
type shared struct {
	Panes   *pane.Panes
	shells  *shells.Service
	notices notice.Board

	judging  fifo.Queues[PaneKey] // see [ruling.turn]
	misspelt recentPlans          // those whose syntax error an agent has been told
	tools    []*Tool
	byName   map[string]*Tool
	lastCall atomic.Uint64
	clients  sync.Map // of *Client: those that NewClient has made, until they close
	asked    Inbox    // every open question, wherever it was put; nobody answers here
}

// NewService returns a Service of these tools, followed by those about tools. It does not touch tmux.
func NewService(config Config, tools []*Tool) (*Service, error) {
	s, err := configure(config)
	if err != nil {
		return nil, err
	}
	pool, err := live.NewPool(config.Live)
	if err != nil {
		return nil, err
	}
	tools = append(slices.Clip(tools), retrieveTools, callReadonlyToolsBatch,
		callMutatingToolsBatch, callDestructiveToolsBatch)
	s.shared = &shared{
		Panes: pane.NewPanes(pool), shells: shells.NewService(cmp.Or(config.Live.TmuxBin, "tmux")),
		tools: tools, byName: make(map[string]*Tool, len(tools)),
	}
	s.Panes.Commands.Open(config.History, pool.Vault, config.Live.Log)
	for _, t := range tools {
		s.byName[t.Name] = t
	}
	return s, nil
}

// Share returns a Service with the panes and commands of s, and its own configuration and observers.
func (s *Service) Share(config Config) (*Service, error) {
	config.Live.Hosts = s.config.Live.Hosts
	other, err := configure(config)
	if err != nil {
		return nil, err
	}
	other.shared, other.parent = s.shared, s
	s.Panes.Pool.Vault.LearnCredentials(config.Live.Caller.Environ())
	return other, nil
}

func configure(config Config) (*Service, error) {
	config.Live.OwnPane = config.OwnPane
	config.MaxWait = cmp.Or(config.MaxWait, defaultMaxWait)
	if !config.Safety.valid() {
		return nil, errors.New("the safety tier must be readonly, mutating or destructive")
	}
	onBehalf, err := live.Share(config.Live)
	return &Service{config: config, OnBehalf: onBehalf}, err
}

// Config returns the configuration, with defaults filled in.
func (s *Service) Config() Config { return s.config }

// Pool returns the tmux connections that the tools use.
func (s *Service) Pool() *live.Pool { return s.Panes.Pool }

// PaneState says what a followed pane is doing, such as "prompt" or "running". It never asks tmux.
func (s *Service) PaneState(followed *stream.Stream) string {
	return string(s.Panes.Of(followed).Current().Kind)
}

// Running counts the agents' commands that have not ended.
func (s *Service) Running() int { return len(s.Panes.Commands.List((*commands.Command).Running)) }

// Name writes one of a server's ids as the service's clients know it.
func (s *Service) Name(server *live.Server, id string) string {
	if !server.IsAgents() {
		return id
	}
	return server.Name(s.OnBehalf(context.Background()), id)
}

// Tools describes the tools that the tier and the toolset list.
func (s *Service) Tools() []Info {
	var listed []Info
	for _, t := range s.tools {
		if s.config.lists(t) {
			listed = append(listed, t.info(s.config))
		}
	}
	return listed
}

// Close disconnects from tmux, unless the connections are another Service's. Close the clients first.
func (s *Service) Close() {
	if s.parent != nil {
		return
	}
	s.shells.Close()
	s.Panes.Close()
	s.Panes.Commands.Close()
	s.Panes.Pool.Close()
}
