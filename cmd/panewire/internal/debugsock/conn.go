package debugsock

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
)

const greetingLimit = 5 * time.Second

// Found is a running server.
type Found struct {
	Path string
	Info Info  // only its PID, if Err is set
	Err  error // why it cannot be attached to
}

// Find returns this user's running servers, oldest first, and removes the sockets of dead ones.
func Find() []Found {
	paths := sockdir.Sweep(socketSuffix)
	found := make([]Found, len(paths))
	var asking sync.WaitGroup
	for i, path := range paths {
		asking.Go(func() { found[i] = ask(path) })
	}
	asking.Wait()
	found = slices.DeleteFunc(found, func(f Found) bool { return errors.Is(f.Err, os.ErrNotExist) })
	slices.SortStableFunc(found, func(a, b Found) int { return a.Info.Started.Compare(b.Info.Started) })
	return found
}

func ask(path string) Found {
	client, err := Dial(path)
	if err == nil {
		client.Close()
		return Found{Path: path, Info: client.Info}
	}
	found := Found{Path: path, Err: err}
	if parts := strings.Split(filepath.Base(path), "-"); len(parts) == 3 {
		found.Info.PID, _ = strconv.Atoi(parts[1])
	}
	return found
}

// Conn is a viewer's end of a connection.
type Conn struct {
	Info Info // as it was on connecting

	conn    net.Conn
	frames  *json.Decoder
	wants   chan Want
	acts    chan Act
	closed  chan struct{}
	closing sync.Once
	writer  sync.WaitGroup
}

// Dial connects to the server on a socket. Frames follow the first [Conn.Want].
func Dial(path string) (*Conn, error) {
	conn, err := sockdir.Dial(path)
	if err != nil {
		return nil, err
	}
	return greet(conn)
}

func greet(conn net.Conn) (*Conn, error) {
	c := &Conn{
		conn: conn, frames: json.NewDecoder(conn), wants: make(chan Want, 1), acts: make(chan Act, 16),
		closed: make(chan struct{}),
	}
	_ = conn.SetReadDeadline(time.Now().Add(greetingLimit))
	first, err := c.Next()
	_ = conn.SetReadDeadline(time.Time{})
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = errors.New("it does not answer, and may have been stopped")
	case err != nil || first.Info == nil:
		err = errors.New("it hung up: it is ending, or has too many viewers")
	case first.Info.Protocol != Protocol:
		err = fmt.Errorf("it is panewire %s with debug protocol %d, not %d; run the tui of that version",
			first.Info.Version, first.Info.Protocol, Protocol)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	c.Info = *first.Info
	c.writer.Go(c.write)
	return c, nil
}

func (c *Conn) write() {
	for out := json.NewEncoder(c.conn); ; {
		select {
		case want := <-c.wants:
			_ = out.Encode(want) // Next reports a broken connection
		case act := <-c.acts:
			_ = out.Encode(viewerLine{Act: &act})
		case <-c.closed:
			return
		}
	}
}

// Want says what to look at, without waiting for the server. Call it from one goroutine.
func (c *Conn) Want(want Want) {
	select {
	case <-c.wants:
	default:
	}
	c.wants <- want
}

// Act sends what a person does, without waiting for the server. It reports false if that is too far behind.
func (c *Conn) Act(act Act) bool {
	select {
	case c.acts <- act:
		return true
	default:
		return false
	}
}

// Next waits for a frame. It fails once the server has ended or the Conn is closed.
func (c *Conn) Next() (frame Frame, err error) {
	err = c.frames.Decode(&frame)
	return frame, err
}

// Close ends the connection.
func (c *Conn) Close() {
	c.closing.Do(func() {
		close(c.closed)
		_ = c.conn.Close()
	})
	c.writer.Wait()
}

// LocalPane names a pane of the tmux server on a socket of this machine.
func LocalPane(socketPath, id string) PaneRef {
	if resolved, err := filepath.EvalSymlinks(socketPath); err == nil {
		socketPath = resolved
	}
	return PaneRef{Socket: socketKey("", socketPath), ID: id}
}
