// Package daemon lets one long-lived process serve all of a user's agents and calls, so that they share the
// connections to tmux, and commands outlive whoever started them.
//
// The process that a host or a person starts is a front. It connects to the daemon's socket, or makes that socket and
// starts a daemon on it. Then, in gob:
//
//  1. The daemon sends its [Status]. From then on it does not leave for idleness.
//  2. The front sends one byte that carries its descriptors, and a [Request].
//  3. The daemon sends log lines, and last a reply that says how the request ended.
//
// The front cancels its request by closing its half of the connection, or by dying.
package daemon

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools"
)

const (
	socketSuffix = ".daemon"
	logSuffix    = ".log"
	maxFiles     = 3
)

// Status describes a daemon. Fronts of other builds read it, so its fields keep their names and types.
type Status struct {
	PID     int
	Version string
	Started time.Time
	Clients []ClientStatus // the MCP clients
	Running int            // commands
}

// ClientStatus describes an MCP client.
type ClientStatus struct {
	PID               int // of its front
	Name, Dir, Safety string
}

// Request is what a front wants. Without Stop, Flush or Tool, it is to serve MCP on the descriptors that it sends.
type Request struct {
	Stop  bool
	Flush bool // write the record

	Args   []string // the front's command line
	Caller host.Caller

	Tool      string
	Arguments []byte
	Stay      bool // keep following panes for a while, since another call may go on from this one
	Notices   bool // the result also tells of the caller's jobs
}

type reply struct {
	Log   []byte // a line for standard error; then nothing else is set but Level
	Level zerolog.Level

	Result  tools.Result
	Error   string
	Refused bool // nothing was done, and no descriptor was used
}

func send(conn *net.UnixConn, request Request, fds []int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	if _, _, err := conn.WriteMsgUnix([]byte{byte(len(fds))}, rights, nil); err != nil {
		return err
	}
	return gob.NewEncoder(conn).Encode(request)
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	count, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4*maxFiles))
	_, n, _, _, err := conn.ReadMsgUnix(count, rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	for _, message := range messages {
		fds, parseErr := syscall.ParseUnixRights(&message)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "the client's stream"))
		}
		err = errors.Join(err, parseErr)
	}
	if err == nil && len(files) != int(count[0]) {
		err = fmt.Errorf("%d of %d descriptors arrived", len(files), count[0])
	}
	return files, err
}
