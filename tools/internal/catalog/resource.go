package catalog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/schema"
)

// Resources reads and watches sessions, windows and panes by URI. A missing one is
// [fault.ErrNotFound], and any other mistake in a URI is [fault.ErrInvalid].
type Resources struct {
	service *dispatch.Service
	client  *pane.Agent // it reads nothing, so that a resource is the same for all
}

// NewResources returns the resources of a service's tmux servers.
func NewResources(service *dispatch.Service) *Resources {
	client := service.Panes.NewAgent(pane.Origin{})
	client.Name = service.Name
	return &Resources{service: service, client: client}
}

// Resource is a resource's content.
type Resource struct{ MIMEType, Text string }

// Read returns the resource at uri.
func (r *Resources) Read(ctx context.Context, uri string) (Resource, error) {
	ctx = conn.OnlyReading(r.service.OnBehalf(ctx))
	d, address, err := r.locate(ctx, uri)
	if err != nil {
		return Resource{}, err
	}
	return d.resource(ctx, address)
}

func (r *Resources) locate(ctx context.Context, uri string) (describer, resourceAddress, error) {
	address, err := parseResourceURI(uri)
	if err != nil {
		return describer{}, address, err
	}
	server, err := r.client.Pool.Server(ctx, address.Host, address.SocketName)
	never := func(*live.Server, string) bool { return false }
	return describer{r.client, server, address.serverArgs, never}, address, err
}

type sessionResource struct {
	sessionInfo
	Windows []windowInfo `json:"windows"`
}

type windowResource struct {
	windowInfo
	Panes []paneResource `json:"panes"`
}

// paneResource leaves out unread, which differs from client to client.
type paneResource struct {
	paneInfo
	Unread int `json:"unread,omitempty"`
}

func (d describer) paneResource(p tmux.Pane) paneResource { return paneResource{paneInfo: d.pane(p)} }

func (d describer) jsonResource(value any, err error) (Resource, error) {
	if err != nil {
		return Resource{}, err
	}
	masked := reflect.New(reflect.TypeOf(value))
	masked.Elem().Set(reflect.ValueOf(value))
	dispatch.Mask(masked.Interface(), d.client.Pool.Vault.Secrets())
	return Resource{"application/json", string(schema.Encode(nil, masked.Interface()))}, nil
}

func (d describer) resource(ctx context.Context, address resourceAddress) (Resource, error) {
	switch address.kind {
	case resourceContent:
		return d.contentResource(ctx, address.paneID)
	case resourcePane:
		pane, err := d.server.Tmux.FindPane(ctx, tmux.Target{PaneID: address.paneID})
		if err != nil {
			return Resource{}, err
		}
		return d.jsonResource(d.paneResource(pane), nil)
	}
	sessions, err := d.server.Tmux.Sessions(ctx)
	if err != nil || address.kind == resourceSessions {
		return d.jsonResource(describeEach(sessions, d.session), err)
	}
	at := slices.IndexFunc(sessions, func(s tmux.Session) bool { return s.Name == address.sessionName })
	if at < 0 {
		return Resource{}, fault.NotFound(
			"session %q does not exist; tmux://sessions gives the uri of each", address.sessionName)
	}
	return d.resourceInSession(ctx, sessions[at], address)
}

func (d describer) resourceInSession(
	ctx context.Context, session tmux.Session, address resourceAddress,
) (Resource, error) {
	windows, err := d.server.Tmux.WindowsIn(ctx, tmux.Target{SessionID: session.ID})
	switch {
	case err != nil, address.kind == resourceWindows:
		return d.jsonResource(describeEach(windows, d.window), err)
	case address.kind == resourceSession:
		return d.jsonResource(sessionResource{d.session(session), describeEach(windows, d.window)}, nil)
	}
	at := slices.IndexFunc(windows, func(w tmux.Window) bool { return strconv.Itoa(w.Index) == address.windowIndex })
	if at < 0 {
		return Resource{}, fault.NotFound(
			"session %q has no window %q; list_windows gives the uri of each", session.Name, address.windowIndex)
	}
	panes, err := d.server.Tmux.PanesIn(ctx, tmux.Target{SessionID: session.ID, WindowID: windows[at].ID})
	return d.jsonResource(windowResource{d.window(windows[at]), describeEach(panes, d.paneResource)}, err)
}

func (d describer) contentResource(ctx context.Context, paneID string) (Resource, error) {
	lines, err := d.server.Tmux.Capture(ctx, paneID, tmux.CaptureOptions{})
	if err != nil {
		// Capture does not call a pane missing when tmux has no session at all.
		_, missing := d.server.Tmux.FindPane(ctx, tmux.Target{PaneID: paneID})
		if errors.Is(missing, fault.ErrNotFound) {
			err = missing
		}
		return Resource{}, err
	}
	lines, omitted := cut.Budget{Lines: len(lines), Bytes: cut.Default.Bytes}.Tail(lines)
	text := strings.Join(lines, "\n")
	if omitted.Any() {
		text = fmt.Sprintf("[the first %d lines (%d bytes) were cut; capture_pane takes max_bytes]\n%s",
			omitted.Lines, omitted.Bytes, text)
	}
	return Resource{"text/plain", text}, nil
}
