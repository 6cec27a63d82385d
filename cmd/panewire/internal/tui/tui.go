// Package tui shows a running panewire to a person. The screen is a function of the frames from a
// debug socket, the keys and the time.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/tools"
)

// Config says what to show.
type Config struct {
	PID    int // the server to attach to; 0 is the only one, or a list of several
	Record tools.History
	// Direct connects to tmux without a server, until closeAll.
	Direct func() (client *debugsock.Conn, closeAll func(), err error)
}

// feed is a connection to a server.
type feed interface {
	Want(debugsock.Want)
	Act(debugsock.Act) bool
	Next() (debugsock.Frame, error)
}

// world is all that the model reaches outside itself.
type world struct {
	now  func() time.Time
	find func() []debugsock.Found
	// open connects to the server on a socket, or to tmux itself if the path is empty. On success it
	// ends the connection before.
	open    func(path string) (feed, debugsock.Info, error)
	record  tools.History
	home    string
	ownPane debugsock.PaneRef // where the TUI runs, if in tmux
	noColor bool
}

// Run shows the TUI until the person quits or ctx ends.
func Run(ctx context.Context, config Config) error {
	servers := debugsock.Find()
	at := slices.IndexFunc(servers, func(f debugsock.Found) bool {
		return f.Info.PID == config.PID || slices.Contains(f.Info.PIDs, config.PID)
	})
	if config.PID != 0 && at < 0 {
		return fmt.Errorf("no panewire with a debug socket has the pid %d; leave it out to see those that run",
			config.PID)
	}
	opener := opener{direct: config.Direct, hangUp: func() {}}
	defer opener.close()
	m := newModel(world{
		now: time.Now, find: debugsock.Find, open: opener.open, record: config.Record,
		home: os.Getenv("HOME"), ownPane: enclosingPane(), noColor: os.Getenv("NO_COLOR") != "",
	}, servers)
	switch {
	case config.PID != 0:
		m.first = m.attach(servers[at].Path)
	case len(servers) == 0:
		m.first = m.attach("")
	case len(servers) == 1 && servers[0].Err == nil:
		m.first = m.attach(servers[0].Path)
	}
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(30)).Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil
	}
	return err
}

// opener keeps one connection at a time, and none once closed.
type opener struct {
	direct func() (*debugsock.Conn, func(), error)

	mu     sync.Mutex
	hangUp func()
	closed bool
}

func (o *opener) open(path string) (feed, debugsock.Info, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return nil, debugsock.Info{}, errors.New("the TUI has ended")
	}
	client, closeAll, err := o.connect(path)
	if err != nil {
		return nil, debugsock.Info{}, err
	}
	o.hangUp()
	o.hangUp = func() {
		client.Close()
		closeAll()
	}
	return client, client.Info, nil
}

func (o *opener) connect(path string) (client *debugsock.Conn, closeAll func(), err error) {
	if path == "" {
		return o.direct()
	}
	client, err = debugsock.Dial(path)
	return client, func() {}, err
}

func (o *opener) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.hangUp()
}

func enclosingPane() debugsock.PaneRef {
	parts := strings.Split(os.Getenv("TMUX"), ",") // path,pid,session
	if len(parts) < 3 {
		return debugsock.PaneRef{}
	}
	return debugsock.LocalPane(strings.Join(parts[:len(parts)-2], ","), os.Getenv("TMUX_PANE"))
}
