package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// waitSeconds is the timeout of a wait that is meant to be answered, or to stay.
const waitSeconds = 50

// arguments are those of every tool that is measured.
type arguments struct {
	PaneID   string   `json:"pane_id,omitempty"`
	Command  string   `json:"command,omitempty"`
	Keys     string   `json:"keys,omitempty"`
	Enter    *bool    `json:"enter,omitempty"`
	Cursor   string   `json:"cursor,omitempty"`
	Patterns []string `json:"patterns,omitempty"`
	Timeout  int      `json:"timeout,omitempty"`
}

// result has the fields by which an answer is checked.
type result struct {
	ExitStatus     *int            `json:"exit_status"`
	Found          bool            `json:"found"`
	Cursor         string          `json:"cursor"`
	Lines          []string        `json:"lines"`
	TruncatedLines int             `json:"truncated_lines"`
	LinesMissed    bool            `json:"lines_missed"`
	Result         json.RawMessage `json:"result"`
}

type response struct {
	ID     int             `json:"id"`
	Method string          `json:"method"`
	Error  json.RawMessage `json:"error"`
	Result struct {
		IsError    bool   `json:"isError"`
		Structured result `json:"structuredContent"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
		Tools []struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			InputSchema json.RawMessage `json:"inputSchema"`
		} `json:"tools"`
	} `json:"result"`

	frame   []byte
	arrived time.Time // its last byte, before decoding
}

// server is the MCP server under test, with its tmux.
type server struct {
	*tmux
	child
	reader *bufio.Reader
	lastID int
	early  map[int]response // read while another was awaited
	boot   time.Duration    // from its start to the answer to initialize
}

func (l *lab) newServer() *server { return l.newTmux().serve() }

func (t *tmux) serve(flags ...string) *server {
	cmd := exec.Command(t.lab.server[0], slices.Concat(t.lab.server[1:], flags)...)
	cmd.Env, cmd.Dir = t.env(), t.dir
	s := &server{tmux: t, reader: bufio.NewReaderSize(nil, 1<<20), early: map[int]response{}}
	began := time.Now()
	s.child = t.lab.start(cmd)
	s.reader.Reset(s.out)
	hello := s.request("initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	s.boot = s.reply(hello).arrived.Sub(began)
	s.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *server) write(frame string) {
	_, err := s.in.WriteString(frame + "\n")
	s.lab.check(err)
}

func (s *server) request(method, params string) (id int) {
	s.lastID++
	s.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, s.lastID, method, params))
	return s.lastID
}

func (s *server) reply(id int) response {
	for s.lab.ok() {
		if r, ok := s.early[id]; ok {
			delete(s.early, id)
			return r
		}
		line, err := s.reader.ReadBytes('\n')
		r := response{frame: line, arrived: time.Now()}
		if err == nil {
			err = json.Unmarshal(line, &r)
		}
		if err != nil || r.Error != nil || r.Result.IsError {
			s.lab.fail(errors.Join(fmt.Errorf("the server answered %.300q", line), err))
		}
		if r.Method == "" {
			s.early[r.ID] = r
		}
	}
	return response{}
}

func (s *server) params(tool string, args arguments) string {
	encoded, err := json.Marshal(args)
	s.lab.check(err)
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, encoded)
}

func (s *server) begin(tool string, args arguments) (id int) {
	return s.request("tools/call", s.params(tool, args))
}

func (s *server) call(tool string, args arguments) result {
	return s.reply(s.begin(tool, args)).Result.Structured
}

// tool is a trial of one call. Any error fails it, as does an answer that valid refuses.
func (s *server) tool(name string, args arguments, valid func(result) bool) trial {
	params := s.params(name, args)
	return func() time.Duration {
		began := time.Now()
		r := s.reply(s.request("tools/call", params))
		s.lab.expect(valid == nil || valid(r.Result.Structured),
			"%s gave a wrong answer: %.300v", name, r.Result.Content)
		return r.arrived.Sub(began)
	}
}

func (s *server) beginWait(pane, pattern string) (id int) {
	return s.begin("wait_for_text", arguments{PaneID: pane, Patterns: []string{pattern}, Timeout: waitSeconds})
}

func (s *server) await(pane, mark string) (arrival func() time.Time) {
	id := s.beginWait(pane, mark)
	return func() time.Time {
		r := s.reply(id)
		s.lab.expect(r.Result.Structured.Found, "wait_for_text did not find %s: %.300v", mark, r.Result.Content)
		return r.arrived
	}
}

// hold starts a wait that nothing answers in each of the panes.
func (s *server) hold(panes []string) (release func()) {
	var ids []int
	for i, pane := range panes {
		ids = append(ids, s.beginWait(pane, fmt.Sprintf("never %d", i)))
	}
	return func() {
		s.reply(s.request("ping", "{}"))
		for _, id := range ids {
			_, ended := s.early[id]
			s.lab.expect(!ended, "a wait that should have stayed ended during the measurement; try a shorter --time")
			s.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
		}
	}
}

// follow has the server read each pane once.
func (s *server) follow(panes ...string) {
	for _, pane := range panes {
		s.call("capture_since", arguments{PaneID: pane})
	}
}

func (s *server) pressCtrlC(pane string) {
	s.begin("send_keys", arguments{PaneID: pane, Keys: "C-c", Enter: new(false)})
}
