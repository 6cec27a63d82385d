// Package debugsock lets a viewer watch a running panewire through a private Unix socket.
//
// Both sides write JSON Lines. The server sends a [Frame] with its [Info] at once. After the viewer's
// first [Want] it replays its state and recent calls, and from then on sends what changes, at most ten
// times a second. A Want only chooses what to look at. An [Act] answers a question, or pauses or resumes the input of
// agents, or stops their commands.
//
// A viewer that reads slowly loses traffic and calls, is told how many, and slows nobody. With no
// viewer, the only work is remembering the latest calls.
package debugsock

import (
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools"
)

// Protocol is the version of the frames. It rises when an older viewer would misread them.
const Protocol = 1

// Want is what a viewer looks at. Each replaces the one before.
type Want struct {
	Pane PaneRef `json:"pane,omitzero"`
	// History asks once for much more of the pane's text, and stops the updates to it.
	History bool `json:"history,omitempty"`
}

// Act is what a person does through a viewer. It is sent as the member "act" of a line of its own.
type Act struct {
	Question uint64       `json:"question,omitempty"`
	Answer   tools.Answer `json:"answer,omitempty"`
	// With an empty ID, these are about every pane of the socket.
	Pause  PaneRef `json:"pause,omitzero"`
	Resume PaneRef `json:"resume,omitzero"`
	// Order is answered with a frame's Activity. It is sent in place of the first Want.
	Order *tools.Order `json:"order,omitempty"`
}

// viewerLine is a Want, unless it has an Act.
type viewerLine struct {
	Want
	Act *Act `json:"act,omitempty"`
}

// PaneRef names a pane.
type PaneRef struct {
	Socket string `json:"socket"` // a [Socket.Key]
	ID     string `json:"id"`
}

// Frame holds what has changed since the frame before it.
type Frame struct {
	Info      *Info             `json:"info,omitempty"`
	Sockets   []Socket          `json:"sockets,omitempty"` // the whole tree
	Text      *Text             `json:"text,omitempty"`
	Calls     *Calls            `json:"calls,omitempty"`
	Traffic   []Traffic         `json:"traffic,omitempty"`
	Samples   []Sample          `json:"samples,omitempty"`
	Questions *[]tools.Question `json:"questions,omitempty"` // all that wait
	Failure   string            `json:"failure,omitempty"`   // of an Act
	Activity  *tools.Activity   `json:"activity,omitempty"`
	// MissedTraffic counts the lines that were lost before Traffic.
	MissedTraffic int `json:"missed_traffic,omitempty"`
}

// Info describes a panewire process. A daemon with one front gives that one's PID, Dir and Safety.
type Info struct {
	Protocol    int           `json:"protocol"`
	Version     string        `json:"version"`
	PID         int           `json:"pid"`
	Dir         string        `json:"dir"`
	Started     time.Time     `json:"started"`
	Transport   string        `json:"transport"`
	Safety      string        `json:"safety"`
	Clients     []string      `json:"clients"`        // the names of the latest MCP clients
	PIDs        []int         `json:"pids,omitempty"` // a daemon and its fronts
	Policies    []PolicyInUse `json:"policies,omitempty"`
	TakesOrders bool          `json:"takes_orders,omitempty"`
}

// PolicyInUse is the file in which an agent's rules are looked for.
type PolicyInUse struct {
	PID  int    `json:"pid"`
	Path string `json:"path"`
}

// State is how things stand with a tmux server.
type State string

// The states.
const (
	Connecting  State = "connecting"
	Connected   State = "connected"
	Unconnected State = "not connected"
	Stalled     State = "not answering"
	NoServer    State = "no server"
	NoSessions  State = "no sessions"
	Failed      State = "failed"
)

// Socket is one tmux server.
type Socket struct {
	Key         string `json:"key"`
	Host        string `json:"host,omitempty"`
	Name        string `json:"name"`
	Default     bool   `json:"default,omitempty"` // where calls go that name no socket
	State       State  `json:"state"`
	Error       string `json:"error,omitempty"`
	Version     string `json:"version,omitempty"`
	Connections int    `json:"connections"`
	// Panes are in tmux's order. A pane in a shared window is there once for each session, and the
	// latest closed panes that still have a transcript come last.
	Panes []Pane `json:"panes"`
}

// Pane is a pane, with the window and session that hold it.
type Pane struct {
	ID          string    `json:"id"`
	SessionID   string    `json:"session_id"`
	SessionName string    `json:"session_name"`
	WindowID    string    `json:"window_id"`
	WindowIndex string    `json:"window_index"`
	WindowName  string    `json:"window_name"`
	Command     string    `json:"command"`
	Size        string    `json:"size"`
	Dead        bool      `json:"dead,omitempty"`
	Closed      bool      `json:"closed,omitempty"`
	ExitStatus  *int      `json:"exit_status,omitempty"`
	TakenOver   bool      `json:"taken_over,omitempty"`
	Followed    bool      `json:"followed,omitempty"`
	Doing       string    `json:"doing,omitempty"`    // as tools.Service.PaneState says, if it is followed
	OutputAt    time.Time `json:"output_at,omitzero"` // its window's, unless it is followed
	InputAt     time.Time `json:"input_at,omitzero"`  // when a tool last typed there
}

// tmuxID is the pane's id as its own server knows it.
func (r PaneRef) tmuxID() string {
	id, _ := live.SplitID(r.ID)
	return id
}

// TextKind says where a pane's text was read.
type TextKind string

// The kinds of text.
const (
	Transcript TextKind = "transcript"
	Alternate  TextKind = "alternate screen"
	Screen     TextKind = "screen" // of a pane that is not followed
)

// Text is the end of a pane's text, without its secrets.
type Text struct {
	Want    Want     `json:"want"` // what it answers
	Kind    TextKind `json:"kind"`
	Lines   []string `json:"lines"`
	Earlier int      `json:"earlier,omitempty"` // lines that the server holds above these
	Lost    bool     `json:"lost,omitempty"`    // the transcript has a gap, or has dropped its beginning
	Error   string   `json:"error,omitempty"`
}

// Calls says what has changed among the tool calls.
type Calls struct {
	Changed []Call   `json:"changed"`
	Running []uint64 `json:"running"`          // all calls in flight
	Missed  int      `json:"missed,omitempty"` // calls that came and went unseen since the last frame
}

// Call is a tool call, without its secrets.
type Call struct {
	ID        uint64    `json:"id"`
	Batch     uint64    `json:"batch,omitempty"`
	Client    string    `json:"client"`
	PID       int       `json:"pid,omitempty"` // of the panewire that the client started
	Tool      string    `json:"tool"`
	Started   time.Time `json:"started"`
	Secret    bool      `json:"secret,omitempty"`
	Arguments Excerpt   `json:"arguments"` // JSON

	Host       string `json:"host,omitempty"`        // as the arguments give it
	SocketName string `json:"socket_name,omitempty"` // as the arguments give it
	PaneID     string `json:"pane_id,omitempty"`
	Subject    string `json:"subject,omitempty"` // its most telling argument

	Deadline time.Time `json:"deadline,omitzero"` // of its latest wait
	Patterns []string  `json:"patterns,omitempty"`

	Outcome    string        `json:"outcome,omitempty"` // a tools.Outcome; empty while in flight
	Finding    string        `json:"finding,omitempty"` // the result's own outcome, such as "timeout"
	ExitStatus *int          `json:"exit_status,omitempty"`
	Duration   time.Duration `json:"duration_ns,omitempty"`
	Result     Excerpt       `json:"result,omitzero"` // the text that the agent got
}

// Excerpt is the beginning of a text.
type Excerpt struct {
	Text string `json:"text"`
	Cut  int    `json:"cut,omitempty"` // bytes left out
}

// Direction says what a line of traffic is.
type Direction string

// The directions.
const (
	Command      Direction = "command"
	Reply        Direction = "reply"
	Notification Direction = "notification"
	Output       Direction = "output"
	Connection   Direction = "connection"
)

// Traffic is one line to or from tmux, or a change of a connection. Its text may hold any character.
type Traffic struct {
	Excerpt
	Time      time.Time `json:"time"`
	Socket    string    `json:"socket"` // a name, not a key
	Session   string    `json:"session"`
	Direction Direction `json:"direction"`
}

// Sample measures the time since the sample before it.
type Sample struct {
	Span        time.Duration `json:"span_ns"`
	OutputBytes int           `json:"output_bytes"`
	Calls       int           `json:"calls"`
	Gaps        int           `json:"gaps"`            // lost connections, and output that the wire dropped
	SlowestCall time.Duration `json:"slowest_call_ns"` // among those that did not wait
	RoundTrip   time.Duration `json:"round_trip_ns"`   // of the viewer's slowest listing

	TranscriptBytes int64 `json:"transcript_bytes"`
	HeapBytes       int64 `json:"heap_bytes"`
	Goroutines      int   `json:"goroutines"`
}
