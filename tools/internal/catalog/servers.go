package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/socket"
)

type tmuxServerInfo struct {
	IsAlive           bool    `json:"is_alive" doc:"False too when it is unreachable" usual:"true"`
	SocketName        string  `json:"socket_name"`
	SocketPath        string  `json:"socket_path"`
	SessionCount      *int    `json:"session_count" doc:"Null when it is not known"`
	Version           *string `json:"version"`
	Host              string  `json:"host,omitempty"`
	UnreachableReason string  `json:"unreachable_reason,omitempty"`
	Note              string  `json:"note,omitempty"`
}

func describeServer(found socket.Found) tmuxServerInfo {
	out := tmuxServerInfo{
		IsAlive: found.Err == nil, SocketName: found.SocketName, SocketPath: found.SocketPath, Host: found.Host,
	}
	if version := found.Info.Version.String(); version != "" {
		out.Version = &version
	}
	if found.Err == nil || errors.Is(found.Err, fault.ErrNoServer) {
		out.SessionCount = &found.Info.Sessions
	} else {
		out.UnreachableReason = found.Err.Error()
	}
	if out.IsAlive && !found.Reachable {
		out.Note = "socket_name does not reach this socket; start panewire with --socket-path to use it"
	}
	return out
}

type listServersInput struct {
	ExtraSocketPaths []string `json:"extra_socket_paths" max:"100"`
	Host             string   `json:"host" hidden:"true"`
	pageArgs
}

type serverPage struct {
	page[tmuxServerInfo]
	NoServerAt []string `json:"no_server_at,omitempty" doc:"The extra paths where none runs"`
}

func listServers(ctx context.Context, c *call, in listServersInput) (out serverPage, err error) {
	invalid := func(path string) bool { return path == "" || strings.Contains(path, "\x00") }
	if slices.ContainsFunc(in.ExtraSocketPaths, invalid) {
		return out, errors.New("extra_socket_paths holds a path that is empty or has a NUL byte; leave it out")
	}
	found, err := c.Panes().Pool.Discover(ctx, in.Host, in.ExtraSocketPaths)
	var servers []tmuxServerInfo
	for _, f := range found {
		if errors.Is(f.Err, fault.ErrNoServer) {
			out.NoServerAt = append(out.NoServerAt, strings.TrimPrefix(f.Host+":"+f.SocketPath, ":"))
		} else {
			servers = append(servers, describeServer(f))
		}
	}
	out.page = pageOf(servers, in.pageArgs)
	return out, err
}

func getServerInfo(ctx context.Context, c *call, in serverArgs) (tmuxServerInfo, error) {
	found := socket.Found{Host: c.Config().Host(in.Host), SocketName: in.SocketName, Reachable: true}
	server, err := c.server(ctx, in)
	if errors.Is(err, fault.ErrInvalid) {
		return tmuxServerInfo{}, err
	}
	if found.Err = err; err == nil {
		found.Host, found.SocketName, found.SocketPath = server.Host().Name(), server.SocketName(), server.SocketPath()
		found.Info, found.Err = server.Link.Info(ctx)
	}
	return describeServer(found), ctx.Err()
}

// killServerInput is serverArgs in which an empty name does not mean the default.
type killServerInput struct {
	SocketName string `json:"socket_name" target:"true"`
	Host       string `json:"host" hidden:"true"`
}

func (in killServerInput) ChosenServer() (host, socketName string) { return in.Host, in.SocketName }

func killServer(ctx context.Context, _ *call, d describer, _ killServerInput) (message, error) {
	return message{"Server killed: " + d.server.SocketPath()}, d.server.Tmux.Kill(ctx)
}
