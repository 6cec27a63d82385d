package catalog

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/tools/internal/cut"
)

const uriScheme = "tmux://"

func sessionURI(args serverArgs, name string) string {
	return uriScheme + "sessions/" + escapeURIPart(name) + uriQuery(args)
}

func windowURI(args serverArgs, sessionName string, index int) string {
	return uriScheme + "sessions/" + escapeURIPart(sessionName) + "/windows/" + strconv.Itoa(index) + uriQuery(args)
}

func paneURI(args serverArgs, id string) string {
	if _, onAgents := live.SplitID(id); onAgents {
		args.SocketName = ""
	}
	return uriScheme + "panes/" + escapeURIPart(id) + uriQuery(args)
}

func uriQuery(args serverArgs) string {
	var pairs []string
	if args.SocketName != "" {
		pairs = append(pairs, "socket_name="+escapeURIPart(args.SocketName))
	}
	if args.Host != "" {
		pairs = append(pairs, "host="+escapeURIPart(args.Host))
	}
	if pairs == nil {
		return ""
	}
	return "?" + strings.Join(pairs, "&")
}

// escapeURIPart leaves only unreserved characters, as the expansion of a URI template does.
func escapeURIPart(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

type resourceKind int

const (
	resourceSessions resourceKind = iota
	resourceSession
	resourceWindows
	resourceWindow
	resourcePane
	resourceContent
)

// resourceAddress is a parsed URI.
type resourceAddress struct {
	kind                             resourceKind
	sessionName, windowIndex, paneID string
	serverArgs
}

func parseResourceURI(uri string) (resourceAddress, error) {
	rest, ours := strings.CutPrefix(uri, uriScheme)
	path, query, _ := strings.Cut(rest, "?")
	address, known := parseResourcePath(strings.Split(path, "/"))
	if !ours || !known {
		return address, fault.NotFound("there is no resource %q; "+
			"use the uri of a session, window or pane, or tmux://sessions", cut.First(uri, 200))
	}
	var err error
	if address.sessionName, err = url.PathUnescape(address.sessionName); err != nil {
		return address, fault.Invalid(
			"the session's name is not percent-encoded (%v); use the uri that list_sessions gives", err)
	}
	address.serverArgs, err = parseResourceQuery(query)
	if plain, onAgents := live.SplitID(address.paneID); onAgents {
		address.paneID, address.SocketName = plain, socket.Agents
	}
	return address, err
}

func parseResourcePath(parts []string) (address resourceAddress, known bool) {
	switch n := len(parts); {
	case parts[0] == "panes" && n == 2:
		return resourceAddress{kind: resourcePane, paneID: paneIDInURI(parts[1])}, true
	case parts[0] == "panes" && n == 3 && parts[2] == "content":
		return resourceAddress{kind: resourceContent, paneID: paneIDInURI(parts[1])}, true
	case parts[0] != "sessions", n > 4, n > 2 && parts[2] != "windows":
		return address, false
	case n == 1:
		return resourceAddress{kind: resourceSessions}, true
	case n == 2:
		return resourceAddress{kind: resourceSession, sessionName: parts[1]}, true
	case n == 3:
		return resourceAddress{kind: resourceWindows, sessionName: parts[1]}, true
	}
	return resourceAddress{kind: resourceWindow, sessionName: parts[1], windowIndex: parts[3]}, true
}

// paneIDInURI reads "%253", "%3" and "3" as pane %3. Where a spelling is both encoded and not, it is encoded.
func paneIDInURI(part string) string {
	if number, encoded := strings.CutPrefix(part, "%25"); encoded && number != "" {
		return "%" + number
	}
	return "%" + strings.TrimPrefix(part, "%")
}

func parseResourceQuery(query string) (args serverArgs, err error) {
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(pair, "=")
		if value, err = url.PathUnescape(value); err != nil {
			return args, fault.Invalid("the value of %q is not percent-encoded: %v", key, err)
		}
		switch key {
		case "socket_name":
			args.SocketName = value
		case "host":
			args.Host = value
		default:
			return args, fault.Invalid(
				"unknown parameter %q; a resource takes socket_name and host", key)
		}
	}
	return args, nil
}
