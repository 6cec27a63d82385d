package conn

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// plainClients bounds the tmux processes that read from one server at once. sshd allows ten sessions.
const plainClients = 4

type readingKey struct{}

// OnlyReading returns a context in which a server that is only visited is read without attaching to it, as far as
// that can be done. Following a pane still attaches. See [Link.NoteCaller].
func OnlyReading(ctx context.Context) context.Context {
	return context.WithValue(ctx, readingKey{}, true)
}

// ReadsUnattached reports that a query in ctx makes no connection. See [OnlyReading].
func (l *Link) ReadsUnattached(ctx context.Context) bool {
	return ctx.Value(readingKey{}) != nil && l.Visited()
}

// plainQuery is commands for a plain client, which prints their output and that of the person's hooks as one text.
// Rows get a tag, and each command is followed by a marker from list-commands, which has no hook.
type plainQuery struct {
	tag   string
	cmds  []controlmode.Command
	kinds []plainKind
}

type plainKind int

const (
	plainRows      plainKind = iota // only its tagged lines are its own
	plainCapture                    // what follows it is as long as what followed the sample before it
	plainSample                     // a capture of one row
	plainVariables                  // each of its entries ends in a semicolon
)

// newPlainQuery reports false if the output of one of the commands could not be told from a hook's.
func newPlainQuery(cmds []controlmode.Command) (q plainQuery, ok bool) {
	q.tag = parse.NewTag()
	identify := controlmode.Cmd("list-sessions", "-F", identityFormat)
	for _, cmd := range append([]controlmode.Command{identify}, cmds...) {
		cmd = slices.Clone(cmd)
		format, target := slices.Index(cmd, "-F")+1, slices.Index(cmd, "-t")+1
		switch name := cmd[0]; {
		case strings.HasPrefix(name, "list-") && format > 0:
			cmd[format] = q.tag + cmd[format]
		case name == "display-message" && cmd[1] == "-p":
			cmd[len(cmd)-1] = q.tag + cmd[len(cmd)-1]
		case name == "display-message" && cmd[1] == "-c", name == "has-session":
		case name == "show-environment" && slices.Contains(cmd, "-s"):
			q.add(plainVariables, cmd)
			continue
		case name == "capture-pane" && target > 0:
			q.add(plainSample, controlmode.Cmd("capture-pane", "-p", "-t", cmd[target], "-S", "0", "-E", "0"))
			q.add(plainCapture, cmd)
			continue
		default:
			return q, false
		}
		q.add(plainRows, cmd)
	}
	return q, true
}

func (q *plainQuery) marker() string { return "end" + q.tag }

func (q *plainQuery) add(kind plainKind, cmd controlmode.Command) {
	q.cmds = append(q.cmds, cmd, controlmode.Cmd("list-commands", "-F", q.marker(), "list-commands"))
	q.kinds = append(q.kinds, kind)
}

// blocks returns the rows that identify the server, and then one block for each command. It is nil if one failed.
func (q *plainQuery) blocks(stdout string) (blocks []controlmode.Block) {
	parts := strings.Split(stdout, q.marker()+"\n")
	if len(parts) <= len(q.kinds) {
		return nil
	}
	fromHooks := 0
	for i, kind := range q.kinds {
		switch lines := strings.Split(parts[i], "\n")[:strings.Count(parts[i], "\n")]; kind {
		case plainRows:
			blocks = append(blocks, controlmode.Block{Lines: parse.Tagged(parts[i], q.tag)})
		case plainVariables:
			for len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], ";") {
				lines = lines[:len(lines)-1]
			}
			blocks = append(blocks, controlmode.Block{Lines: lines})
		case plainSample:
			fromHooks = max(len(lines)-1, 0)
		case plainCapture:
			blocks = append(blocks, controlmode.Block{Lines: lines[:max(len(lines)-fromHooks, 0)]})
		}
	}
	return blocks
}

// queryUnattached answers as query does, through a short-lived tmux process.
func (l *Link) queryUnattached(ctx context.Context, q plainQuery) (controlmode.Reply, error) {
	line, err := controlmode.Line(q.cmds...)
	if err != nil {
		return controlmode.Reply{}, fault.Mark(err, fault.ErrInvalid)
	}
	select {
	case l.readers <- struct{}{}:
		defer func() { <-l.readers }()
	case <-ctx.Done():
		return controlmode.Reply{}, ctx.Err()
	}
	refused := &controlmode.CommandError{Message: "tmux gave no answer"}
	if !l.socket.Machine.Absent(l.socket.Path) {
		out, err := l.socket.Machine.RunBriefly(ctx, []byte(line+"\n"), l.socket.Argv("-N", "source", "-")...)
		if err != nil {
			return controlmode.Reply{}, err
		}
		if blocks := q.blocks(out.Stdout); len(blocks) > 0 && len(blocks[0].Lines) > 0 {
			return controlmode.Reply{Blocks: blocks[1:]}, l.recognise(ctx, blocks[0].Lines[0])
		}
		refused.Message, _, _ = strings.Cut(strings.TrimSpace(out.Stderr), "\n")
	}
	if _, err := l.expectSessions(ctx); err != nil {
		return controlmode.Reply{}, err
	}
	return controlmode.Reply{}, fault.Refusal(refused)
}

// recognise notes which tmux process has answered, as an attach does.
func (l *Link) recognise(ctx context.Context, row string) error {
	found, _, err := readIdentity(row, 0)
	if err != nil || found.epoch() == l.Epoch() {
		return err
	}
	if err := l.takeGuard(ctx); err != nil {
		return err
	}
	defer l.dropGuard()
	if l.Connections() == 0 {
		l.adopt(found)
	}
	return nil
}
