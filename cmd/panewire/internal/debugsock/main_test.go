package debugsock

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmuxtest"
	"github.com/panewire/panewire/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a Source on a private tmux, with an agent.
type rig struct {
	t          testing.TB
	tmux       *tmuxtest.Server
	source     *Source
	agent      *tools.Client
	noteClient func(string)
}

func newRig(t testing.TB, config Config, idle time.Duration) *rig {
	t.Helper()
	tmux := tmuxtest.New(t, "set -g @panewire-maker test") // so that calls need no target
	service, err := tools.NewService(tools.Config{
		Safety: tools.Mutating, Live: live.Config{TmuxBin: tmuxtest.Binary(), SocketPath: tmux.Socket, IdleDisconnect: idle},
	})
	check(t, err)
	r := &rig{t: t, tmux: tmux, source: New(service, config), agent: service.NewClient("agent")}
	r.noteClient, _ = r.source.Watch(service, true)
	t.Cleanup(func() {
		r.agent.Close()
		r.source.Close()
		service.Close()
	})
	return r
}

func (r *rig) call(tool, arguments string) {
	r.t.Helper()
	if result := r.agent.Begin(tools.Request{Tool: tool, Arguments: json.RawMessage(arguments)}).Run(r.t.Context()); result.Failed() {
		r.t.Fatalf("%s: %s", tool, result.Text)
	}
}

func (r *rig) server() *live.Server {
	r.t.Helper()
	server, err := r.source.pool.Server(r.t.Context(), "", "")
	check(r.t, err)
	return server
}

// onlooker gathers frames, and reads only while a test waits for something.
type onlooker struct {
	*Conn
	t      testing.TB
	socket Socket
	text   Text
	calls  map[uint64]Call
	frames []Frame
}

func (r *rig) watch() *onlooker {
	r.t.Helper()
	client, err := r.source.Attach()
	check(r.t, err)
	r.t.Cleanup(client.Close)
	client.Want(Want{})
	return &onlooker{Conn: client, t: r.t, calls: map[uint64]Call{}}
}

func (o *onlooker) until(what string, done func() bool) {
	o.t.Helper()
	check(o.t, o.conn.SetReadDeadline(time.Now().Add(30*time.Second)))
	for !done() {
		frame, err := o.Next()
		if err != nil {
			o.t.Fatalf("waiting for %s: %v\nsocket: %+v\ntext: %+v", what, err, o.socket, o.text)
		}
		if o.frames = append(o.frames, frame); frame.Sockets != nil {
			o.socket = frame.Sockets[0]
		}
		if frame.Text != nil {
			o.text = *frame.Text
		}
		if frame.Calls != nil {
			for _, call := range frame.Calls.Changed {
				o.calls[call.ID] = call
			}
		}
	}
}

func (o *onlooker) untilState(state State) {
	o.t.Helper()
	o.until(string(state), func() bool { return o.socket.State == state })
}

func (o *onlooker) look(pane string, history bool) {
	o.t.Helper()
	o.untilState(Connected)
	o.Want(Want{Pane: PaneRef{o.socket.Key, pane}, History: history})
}

func (o *onlooker) untilText(kind TextKind, line string) {
	o.t.Helper()
	o.until(line, func() bool { return o.text.Kind == kind && slices.Contains(o.text.Lines, line) })
}

func (o *onlooker) traffic() string {
	var all strings.Builder
	for _, frame := range o.frames {
		for _, line := range frame.Traffic {
			all.WriteString(string(line.Direction) + " " + line.Text + "\n")
		}
	}
	return all.String()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
