package daemon

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/tools"
)

const (
	logBacklog = 64
	// farewellLimit is how long an ending daemon waits for a front to take what it is sent.
	farewellLimit = 10 * time.Second
)

var errStopped = errors.New("the daemon was stopped. Commands run on in tmux, " +
	"but cursors are lost")

// Front is one that the daemon serves.
type Front struct {
	Request
	In, Out *os.File // of an MCP client
	Audit   *os.File // nil if it has no audit log
	Hidden  bool     // viewers are not to see it or its calls; set before Share

	daemon  *daemon
	conn    *net.UnixConn
	replies chan reply
	gone    <-chan struct{}

	// The daemon's mutex guards these.
	service  *tools.Service
	name     string
	noteName func(string)
	unwatch  func()
}

// Share returns the client's service: the daemon's panes and commands under config.
func (c *Front) Share(config tools.Config) (service *tools.Service, err error) {
	d := c.daemon
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.service == nil {
		if err := d.open(config); err != nil {
			return nil, err
		}
	}
	config.Live.Caller = &c.Caller
	if c.service, err = d.service.Share(config); err == nil && !c.Hidden {
		c.noteName, c.unwatch = d.viewers.Watch(c.service, c.Tool == "")
		d.viewers.Listen()
	}
	return c.service, err
}

// SetName names an MCP client, once it has said who it is.
func (c *Front) SetName(name string) {
	c.daemon.mu.Lock()
	defer c.daemon.mu.Unlock()
	if c.name = name; c.noteName != nil {
		c.noteName(name)
	}
}

// Write sends a log line to the front's standard error.
func (c *Front) Write(line []byte) (int, error) {
	select {
	case c.replies <- reply{Log: slices.Clone(line), Level: zerolog.NoLevel}:
	case <-c.gone:
	}
	return len(line), nil
}

// run talks with the front to the end. It calls served once the client no longer uses the service.
func (c *Front) run(life context.Context, served func()) {
	d, out := c.daemon, gob.NewEncoder(c.conn)
	defer context.AfterFunc(life, func() {
		_ = c.conn.SetReadDeadline(time.Now())
		_ = c.conn.SetWriteDeadline(time.Now().Add(farewellLimit))
	})()
	var last reply
	files, err := c.receive(out)
	if err == nil && c.Flush {
		d.flush(life)
	} else if err == nil && !c.Stop {
		last = c.serve(life, out)
	} else if err != nil {
		last = reply{Refused: true, Error: err.Error()}
	}
	for _, file := range files {
		_ = file.Close()
	}
	d.dismiss(c)
	served()
	if c.Stop {
		d.mu.Lock()
		d.stoppers = append(d.stoppers, c.conn)
		d.mu.Unlock()
		d.stop()
		return
	}
	// The last front ends only once tmux has been left, as one without a daemon does.
	if d.review() {
		<-d.closed
	}
	_ = out.Encode(last)
	_ = c.conn.Close()
}

func (c *Front) receive(out *gob.Encoder) (files []*os.File, err error) {
	if err := out.Encode(c.daemon.status()); err != nil {
		return nil, err
	}
	if files, err = receiveFiles(c.conn); err != nil {
		return files, err
	}
	if err := gob.NewDecoder(c.conn).Decode(&c.Request); err != nil {
		return files, err
	}
	rest := files
	if c.Tool == "" && !c.Stop && !c.Flush {
		if len(files) < 2 {
			return files, errors.New("no standard input and output came with the request")
		}
		c.In, c.Out, rest = files[0], files[1], files[2:]
	}
	if len(rest) > 0 {
		c.Audit = rest[0]
	}
	return files, nil
}

// serve runs the handler, and passes its log on, until it returns.
func (c *Front) serve(life context.Context, out *gob.Encoder) (last reply) {
	ctx, cancel := context.WithCancel(life)
	defer cancel()
	c.gone = ctx.Done()
	go func() {
		_, _ = io.Copy(io.Discard, c.conn) // until the front hangs up, or the connection is closed
		cancel()
	}()
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err := c.daemon.handle(ctx, c)
		if life.Err() != nil && (c.Tool == "" || result.Outcome == tools.OutcomeCancelled) {
			err = errStopped
		}
		if last.Result = result; err != nil {
			last.Error, last.Refused = err.Error(), c.service == nil
		}
	}()
	for {
		select {
		case line := <-c.replies:
			_ = out.Encode(line)
		case <-done:
			for range len(c.replies) {
				_ = out.Encode(<-c.replies)
			}
			return last
		}
	}
}
