package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/server"
	"github.com/panewire/panewire/tools"
)

// options are the flags that every subcommand takes. Where a flag has two variables, the first wins.
// The tag agent gives a flag's default under --profile agent.
type options struct {
	Profile string `default:"default" enum:"default,agent" env:"PANEWIRE_PROFILE" help:"A set of defaults for the other flags. agent suits a coding agent: it sets --own-pane, --results text and --toolset small."`

	SocketName     string   `group:"tmux" short:"L" placeholder:"NAME" env:"PANEWIRE_SOCKET_NAME,PANEWIRE_SOCKET,LIBTMUX_SOCKET" help:"The tmux socket to use when a call names none, as in tmux -L."`
	SocketPath     string   `group:"tmux" short:"S" placeholder:"PATH" env:"PANEWIRE_SOCKET_PATH,LIBTMUX_SOCKET_PATH" help:"The same as a path, as in tmux -S."`
	TmuxBin        string   `group:"tmux" placeholder:"PATH" env:"PANEWIRE_TMUX_BIN,LIBTMUX_TMUX_BIN" help:"The tmux program, if not the one on PATH."`
	SSH            []string `group:"tmux" name:"ssh" placeholder:"HOST" env:"PANEWIRE_SSH" help:"Use tmux on this host, through ssh. Repeat it for several; tools then take host."`
	SSHConfig      string   `group:"tmux" name:"ssh-config" placeholder:"FILE" env:"PANEWIRE_SSH_CONFIG" help:"The ssh configuration file, as in ssh -F."`
	PassEnv        []string `group:"tmux" placeholder:"NAME" env:"PANEWIRE_PASS_ENV" help:"Let the panes that panewire makes have this variable of the MCP host, or this model provider's key. May be repeated."`
	IdleDisconnect seconds  `group:"tmux" default:"2m" env:"PANEWIRE_IDLE_DISCONNECT" help:"Disconnect from your tmux after this long without use; 0 is never."`

	Safety          tools.Tier    `group:"Tools" default:"mutating" env:"PANEWIRE_SAFETY,LIBTMUX_SAFETY" help:"The strongest tools allowed: readonly, mutating or destructive."`
	Policy          string        `group:"Tools" placeholder:"FILE" env:"PANEWIRE_POLICY" help:"The rules on what may run. The default is ~/.config/panewire/policy.toml, if that exists."`
	Unmask          []string      `group:"Tools" placeholder:"NAME" env:"PANEWIRE_UNMASK" help:"Show this variable's value in results, although it looks like a credential. May be repeated."`
	Toolset         tools.Toolset `group:"Tools" default:"all" agent:"small" enum:"all,core,small" env:"PANEWIRE_TOOLSET" help:"The tools to list: all, core for the everyday ones, or small for the fewest bytes. The rest stay callable."`
	OwnPane         bool          `group:"Tools" agent:"true" negatable:"" env:"PANEWIRE_OWN_PANE" help:"Give each client a shell of its own, in its directory, for calls with no target."`
	Directory       string        `group:"Tools" placeholder:"DIR" env:"PANEWIRE_DIRECTORY" help:"Where new panes start. The default is the current directory, or the MCP client's first root if that does not hold it."`
	Results         string        `group:"Tools" default:"structured" agent:"text" enum:"structured,text,json" env:"PANEWIRE_RESULTS" help:"The form of results: structured, with compact text beside it; text, which says only what is news; or json, whose text is the JSON."`
	Wake            bool          `group:"Tools" negatable:"" env:"PANEWIRE_WAKE" help:"Let panewire wake, as a hook of the host, wake this client's idle model when a job ends."`
	PromptsAsTools  bool          `group:"Tools" env:"PANEWIRE_PROMPTS_AS_TOOLS,LIBTMUX_MCP_PROMPTS_AS_TOOLS" help:"List list_prompts and get_prompt, for a host that has no prompts."`
	MaxWait         seconds       `group:"Tools" default:"50s" env:"PANEWIRE_MAX_WAIT,LIBTMUX_MCP_WAIT_MAX_SECONDS" help:"The cap on every wait, up to an hour."`
	SuppressHistory bool          `group:"Tools" default:"true" negatable:"" env:"PANEWIRE_SUPPRESS_HISTORY,LIBTMUX_SUPPRESS_HISTORY" help:"Keep run_command's commands out of the shell's history, unless a call says otherwise. On by default."`

	TranscriptBytes      byteSize `group:"Tools" default:"8MiB" env:"PANEWIRE_TRANSCRIPT_BYTES" help:"The output to keep for each pane."`
	TranscriptTotalBytes byteSize `group:"Tools" default:"128MiB" env:"PANEWIRE_TRANSCRIPT_TOTAL_BYTES" help:"The output to keep for all panes together."`

	NoDaemon    bool    `group:"Daemon" env:"PANEWIRE_NO_DAEMON" help:"Work in this process. Nothing follows its commands once it has ended."`
	KeepResults seconds `group:"Daemon" default:"24h" env:"PANEWIRE_KEEP_RESULTS" help:"Has no effect, since the record keeps results."`

	NoHistory           bool     `group:"History" env:"PANEWIRE_NO_HISTORY" help:"Keep no record of commands in ~/.panewire/history."`
	HistoryAge          seconds  `group:"History" default:"30d" env:"PANEWIRE_HISTORY_AGE" help:"How long the record keeps a command."`
	HistoryBytes        byteSize `group:"History" default:"1GiB" env:"PANEWIRE_HISTORY_BYTES" help:"The size of the record, beyond which the oldest commands go."`
	HistoryCommandBytes byteSize `group:"History" default:"64MiB" env:"PANEWIRE_HISTORY_COMMAND_BYTES" help:"The output to keep of one command, from its start and its end."`

	LogLevel string `group:"Logs" default:"warn" enum:"trace,debug,info,warn,error,disabled" env:"PANEWIRE_LOG_LEVEL" help:"What to log on standard error: ${enum}."`
	AuditLog string `group:"Logs" placeholder:"FILE" env:"PANEWIRE_AUDIT_LOG" help:"Append a JSON line for every call to this file."`

	NoDebugSocket bool `group:"Logs" env:"PANEWIRE_NO_DEBUG_SOCKET" help:"Do not offer the socket that panewire tui attaches to."`

	allProjects bool
	agent       string        // call's --agent
	client      *daemon.Front // in the daemon: whose options these are
	ownFile     string        // a file that they name and only this process can open
}

// source is where a setting came from, weakest first.
type source int

const (
	fromLibtmux source = iota
	fromPanewire
	fromFlag
)

func sourceOf(command *kong.Context, flag string, variables ...string) source {
	if slices.ContainsFunc(command.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag }) {
		return fromFlag
	}
	if slices.ContainsFunc(variables, func(name string) bool { return os.Getenv(name) != "" }) {
		return fromPanewire
	}
	return fromLibtmux
}

// reconcile settles what depends on where a setting came from. A path left in the
// environment must not undo the name that gives agents a tmux of their own.
func (o *options) reconcile(command *kong.Context) error {
	name := sourceOf(command, "socket-name", "PANEWIRE_SOCKET_NAME", "PANEWIRE_SOCKET")
	path := sourceOf(command, "socket-path", "PANEWIRE_SOCKET_PATH")
	switch {
	case name == fromFlag && path == fromFlag:
		return errors.New("--socket-name and --socket-path both choose the socket; give one of them")
	case name > path:
		o.SocketPath = ""
	}
	if selected := command.Selected(); selected != nil &&
		slices.Contains([]string{"jobs", "wait", "status", "stop"}, selected.Name) {
		o.Results = "structured" // they read their calls' results themselves
		o.OwnPane = true         // they have no need to attach to the person's tmux
		o.allProjects = true
	}
	// libtmux-mcp clamps its variable, so a value that works there must not stop us.
	if sourceOf(command, "max-wait", "PANEWIRE_MAX_WAIT") == fromLibtmux {
		o.MaxWait = min(cmp.Or(o.MaxWait, seconds(time.Second)), seconds(longestWait))
	}
	return nil
}

// resolveFiles makes the value of each flag that takes a FILE mean the same in the daemon, given the front's directory.
func (o *options) resolveFiles(command *kong.Context, dir string) {
	resolve := func(path *string) {
		if strings.HasPrefix(*path, "/dev/") || strings.HasPrefix(*path, "/proc/self/") {
			o.ownFile = *path
		} else if dir != "" && *path != "" && !filepath.IsAbs(*path) {
			*path = dir + "/" + *path
		}
	}
	for _, flag := range command.Flags() {
		// The front opens the audit log.
		if path, ok := flag.Target.Addr().Interface().(*string); ok && flag.PlaceHolder == "FILE" &&
			path != &o.AuditLog {
			resolve(path)
		}
	}
	if o.Directory != "" && !strings.Contains(o.Directory, "${") {
		resolve(&o.Directory)
		o.Directory, _ = filepath.Abs(o.Directory) // If that fails, the directory is gone and the calls say so.
	}
	if len(o.SSH) == 0 && strings.Contains(o.TmuxBin, "/") {
		resolve(&o.TmuxBin)
	}
}

const longestWait = time.Hour

func (o *options) check() error {
	const smallestTranscript = 4 << 10
	switch {
	case o.MaxWait <= 0 || time.Duration(o.MaxWait) > longestWait:
		return fmt.Errorf("--max-wait must be more than 0 and at most an hour, not %s", time.Duration(o.MaxWait))
	case o.TranscriptBytes < smallestTranscript || o.TranscriptTotalBytes < smallestTranscript:
		return errors.New("--transcript-bytes and --transcript-total-bytes must be at least 4KiB")
	case o.HistoryAge <= 0 || o.HistoryBytes < 1<<20 || o.HistoryCommandBytes < smallestTranscript:
		return errors.New("--history-age must be more than 0, --history-bytes at least 1MiB and " +
			"--history-command-bytes at least 4KiB; --no-history turns the record off")
	case strings.ContainsAny(strings.Join(o.PassEnv, ""), "=* "):
		return errors.New("--pass-env takes the whole name of one variable, such as OPENAI_API_KEY, and no value")
	case strings.ContainsAny(strings.Join(o.Unmask, ""), "=* "):
		return errors.New("--unmask takes the whole name of one variable, such as CACHE_KEY, and no value")
	}
	if err := o.checkDirectory(); err != nil {
		return err
	}
	if o.SSHConfig != "" {
		if _, err := os.Stat(o.SSHConfig); err != nil {
			return fmt.Errorf("--ssh-config: %w", err)
		}
	}
	return nil
}

func (o *options) checkDirectory() error {
	if o.Directory == "" {
		return nil
	}
	switch info, err := os.Stat(o.Directory); {
	case len(o.SSH) > 0:
		return errors.New("--directory is on this machine, so it does not go with --ssh; " +
			"give the tools start_directory instead")
	case strings.Contains(o.Directory, "${"):
		return fmt.Errorf("--directory %s holds a variable that the MCP host did not expand; give the path itself",
			o.Directory)
	case err != nil:
		return fmt.Errorf("--directory: %w; give one that exists", err)
	case !info.IsDir():
		return fmt.Errorf("--directory %s is not a directory", o.Directory)
	}
	return nil
}

// logger returns the log on standard error.
func (o *options) logger() zerolog.Logger {
	level, _ := zerolog.ParseLevel(o.LogLevel) // the flag's enum has checked it
	var stderr io.Writer = os.Stderr
	if o.client != nil {
		stderr = o.client
	}
	return zerolog.New(stderr).Level(level).With().Timestamp().Logger()
}

// toolsConfig returns the configuration that the flags describe.
func (o *options) toolsConfig() tools.Config {
	return tools.Config{
		Safety: o.Safety, Toolset: o.Toolset, Results: o.Results, MaxWait: time.Duration(o.MaxWait),
		SuppressHistory: o.SuppressHistory,
		OwnPane:         o.OwnPane, Directory: o.Directory,
		PromptsAsTools: o.PromptsAsTools, Wake: o.canWake(), History: o.history(), AllProjects: o.allProjects,
		Live: live.Config{
			TmuxBin: o.TmuxBin, SocketName: o.SocketName, SocketPath: o.SocketPath,
			Hosts: o.SSH, SSHConfig: o.SSHConfig, IdleDisconnect: time.Duration(o.IdleDisconnect),
			PaneBytes: int(min(o.TranscriptBytes, o.TranscriptTotalBytes)), TotalBytes: int(o.TranscriptTotalBytes),
			PassEnv: o.PassEnv, Unmask: o.Unmask, PauseFile: pauseFile(), Log: o.logger(),
		},
	}
}

// history is the record that the flags describe. Without a home, it is off.
func (o *options) history() tools.History {
	dir, err := sockdir.Path()
	if o.NoHistory || err != nil {
		return tools.History{}
	}
	return tools.History{
		Dir: filepath.Join(dir, "history"), Age: time.Duration(o.HistoryAge), Bytes: int64(o.HistoryBytes),
		CommandBytes: int64(min(o.HistoryCommandBytes, o.HistoryBytes)),
	}
}

// openService returns the tools as the flags configure them, audited if asked, and what ends them.
// It does not touch tmux.
func (o *options) openService() (service *tools.Service, closeService func(), err error) {
	if err := o.check(); err != nil {
		return nil, nil, usageError{err}
	}
	config := o.toolsConfig()
	config.Policy = o.policyFile()
	newService := tools.NewService
	if o.client != nil {
		newService = o.client.Share
	}
	if service, err = newService(config); err != nil {
		return nil, nil, usageError{err}
	}
	if o.AuditLog == "" {
		if log := o.logger(); log.GetLevel() <= zerolog.DebugLevel {
			server.Audit(service, log)
		}
		return service, service.Close, nil
	}
	file, err := o.openAuditLog()
	if err != nil {
		service.Close()
		return nil, nil, err
	}
	stopAudit := server.Audit(service, zerolog.New(file).With().Timestamp().Logger())
	return service, func() {
		service.Close()
		stopAudit()
		_ = file.Close() // every record was written, or reported, as it came
	}, nil
}

func (o *options) openAuditLog() (*os.File, error) {
	if o.client != nil {
		return o.client.Audit, nil
	}
	file, err := os.OpenFile(o.AuditLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, usageErrorf("--audit-log: %w", err)
	}
	return file, nil
}

func (o *options) tmuxProgram() string { return cmp.Or(o.TmuxBin, "tmux") }

func (o *options) namesSocket() bool { return o.SocketName+o.SocketPath != "" }

// hosts names each machine as the pool does: this one is "".
func (o *options) hosts() []string {
	if len(o.SSH) == 0 {
		return []string{""}
	}
	return o.SSH
}
