package history

import (
	"os"
	"strconv"
	"time"

	"github.com/panewire/panewire/tools/internal/shell"
)

// Running is the outcome of a command that has not ended, and whose writer still follows it.
const Running = "running"

// Entry is one command. Its JSON is that of panewire log.
type Entry struct {
	ID           string    `json:"command_id"`
	Name         string    `json:"name"`
	Job          bool      `json:"job"`
	Command      string    `json:"command"`
	Description  string    `json:"description"`
	Client       string    `json:"client"`
	Project      string    `json:"project"`
	Directory    string    `json:"directory"`
	Host         string    `json:"host"`    // where it ran, if not on Machine
	Machine      string    `json:"machine"` // on which panewire ran
	Started      time.Time `json:"started"`
	Ended        time.Time `json:"ended,omitzero"`
	Outcome      string    `json:"outcome"`
	ExitStatus   *int      `json:"exit_status"`
	Decision     string    `json:"decision"`
	Rule         string    `json:"rule"`
	Answer       string    `json:"answer"`
	OutputBytes  int64     `json:"output_bytes"`
	MissingBytes int64     `json:"missing_bytes"` // of those, from the middle
	Incomplete   bool      `json:"incomplete"`    // its end, or an unknown amount of its output, was not seen
	Note         string    `json:"note"`

	Read          bool   `json:"-"` // a client has been told how the job ended
	Subshell      bool   `json:"-"`
	Width, Height int    `json:"-"`
	Socket, Pane  string `json:"-"` // tmux's path, after HOST: if that is remote, and its id
	StatusFile    string `json:"-"` // into which a job's wrapper on Machine writes its status

	// Abandoned says that its writer ended before it did.
	Abandoned bool `json:"-"`

	writer    string
	fileBytes int64
	inline    string // its events, if they are in the index and the query has read them
}

const columns = `id, started, ended, project, directory, job, name, outcome, exit_status, was_read, writer,
	output_bytes, missing_bytes, file_bytes, incomplete, subshell, width, height, client, host, socket, pane,
	status_file, decision, rule, answer, description, note, command`

// fields points to the values of the columns.
func (e *Entry) fields() []any {
	return []any{
		&e.ID, &e.Started, &e.Ended, &e.Project, &e.Directory, &e.Job, &e.Name, &e.Outcome, &e.ExitStatus, &e.Read,
		&e.writer, &e.OutputBytes, &e.MissingBytes, &e.fileBytes, &e.Incomplete, &e.Subshell, &e.Width, &e.Height,
		&e.Client, &e.Host, &e.Socket, &e.Pane, &e.StatusFile, &e.Decision, &e.Rule, &e.Answer, &e.Description,
		&e.Note, &e.Command,
	}
}

// Failed reports that the command is over, and is not known to have succeeded. One that opens a shell has no status.
func (e Entry) Failed() bool {
	return e.Outcome != Running && e.Outcome != "shell_ready" && (e.ExitStatus == nil || *e.ExitStatus != 0)
}

// Open reports that its end has not been recorded.
func (e Entry) Open() bool { return e.Outcome == Running || e.Abandoned }

// Local reports that this machine recorded it.
func (e Entry) Local() bool { return e.Machine == thisMachine() }

// State is its outcome and status in a few words, such as "exited 3".
func (e Entry) State() string {
	state := e.Outcome
	if e.ExitStatus != nil {
		state += " " + strconv.Itoa(*e.ExitStatus)
	}
	if e.Incomplete {
		state += ", incomplete"
	}
	return state
}

// abandon describes an entry whose writer ended before the command did.
func (e *Entry) abandon() {
	e.Outcome, e.Incomplete, e.Abandoned = "unknown", true, true
	e.Note = "The record of it is incomplete: panewire ended while it ran. It may still run."
	if !e.Local() {
		return
	}
	text, _ := os.ReadFile(e.StatusFile) // Most have none.
	if status, at, ok := shell.ParseStatus(string(text), e.Started); ok {
		e.Outcome, e.ExitStatus, e.Ended = "exited", &status, at.UTC()
		e.Note = "The record of it is incomplete: it ended while no panewire ran. " +
			"`panewire jobs` fetches its last output, if its tmux still runs."
	}
}
