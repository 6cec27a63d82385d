package controlmode

import (
	"bytes"
	"strings"
	"time"
)

// maxInterned bounds the table of pane ids, which a long-lived server never reuses.
const maxInterned = 4096

func (p *Parser) outputLine(line []byte) bool {
	pane, age, body, ok := splitOutput(line)
	if ok {
		p.emitOutput(pane, age, body)
	}
	return ok
}

// splitOutput reads "%output PANE BODY" or "%extended-output PANE AGE ... : BODY".
func splitOutput(line []byte) (pane []byte, age time.Duration, body []byte, ok bool) {
	rest, plain := bytes.CutPrefix(line, []byte("%output "))
	if !plain {
		if rest, ok = bytes.CutPrefix(line, []byte("%extended-output ")); !ok {
			return nil, 0, nil, false
		}
	}
	space := bytes.IndexByte(rest, ' ')
	if space < 0 || !isID(rest[:space], '%') {
		return nil, 0, nil, false
	}
	pane, rest = rest[:space], rest[space+1:]
	if plain {
		return pane, 0, rest, true
	}
	millis, rest, ok := cutNumber(rest)
	_, body, found := bytes.Cut(rest, []byte(" : "))
	return pane, time.Duration(millis) * time.Millisecond, body, ok && found
}

// cutNumber reads up to twelve digits.
func cutNumber(text []byte) (n int64, rest []byte, ok bool) {
	i := 0
	for ; i < min(len(text), 12) && isDigit(text[i]); i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, text[i:], i > 0
}

func (p *Parser) emitOutput(pane []byte, age time.Duration, body []byte) {
	if len(p.scratch) < len(body) {
		p.scratch = make([]byte, max(len(body), min(2*len(body), maxLine)))
	}
	n := decodeOutput(p.scratch, body)
	p.output = Output{Pane: p.intern(pane), Data: p.scratch[:n:n], Age: age}
	p.OnEvent(&p.output)
	if len(p.scratch) > maxLine {
		p.scratch, p.output.Data = nil, nil
	}
}

func (p *Parser) intern(pane []byte) string {
	if p.output.Pane == string(pane) {
		return p.output.Pane
	}
	id, ok := p.panes[string(pane)]
	if !ok {
		if p.panes == nil || len(p.panes) >= maxInterned {
			p.panes = map[string]string{}
		}
		id = string(pane)
		p.panes[id] = id
	}
	return id
}

// parseNotification reads any line outside a block but output.
func parseNotification(line string) Event {
	name, ok := strings.CutPrefix(line, "%")
	if !ok {
		return &Text{Line: line}
	}
	name, rest, _ := strings.Cut(name, " ")
	args := arguments{rest: rest}
	if event := args.notification(name); event != nil && !args.malformed {
		return event
	}
	return &Unknown{Line: line}
}

// arguments reads a notification's words from left to right. Words that a later
// tmux adds at the end are ignored.
type arguments struct {
	rest      string
	malformed bool
}

func (a *arguments) word() (word string) {
	word, a.rest, _ = strings.Cut(a.rest, " ")
	return word
}

func (a *arguments) id(sigil byte) string {
	word := a.word()
	a.malformed = a.malformed || !isID(word, sigil)
	return word
}

// after returns the rest of the line after the next occurrence of sep.
func (a *arguments) after(sep string) string {
	_, text, found := strings.Cut(" "+a.rest, sep)
	a.malformed = a.malformed || !found
	return text
}

func (a *arguments) tail() string { return a.rest }

func (a *arguments) notification(name string) Event {
	unlinked := strings.HasPrefix(name, "unlinked-")
	switch name {
	case "pause":
		return &Pause{a.id('%')}
	case "continue":
		return &Continue{a.id('%')}
	case "pane-mode-changed":
		return &PaneModeChanged{a.id('%')}
	case "layout-change":
		return &LayoutChange{a.id('@'), a.word(), a.word(), a.word()}
	case "window-add", "unlinked-window-add":
		return &WindowAdd{a.id('@'), unlinked}
	case "window-close", "unlinked-window-close":
		return &WindowClose{a.id('@'), unlinked}
	case "window-renamed", "unlinked-window-renamed":
		return &WindowRenamed{a.id('@'), a.tail(), unlinked}
	case "window-pane-changed":
		return &WindowPaneChanged{a.id('@'), a.id('%')}
	case "session-changed":
		return &SessionChanged{a.id('$'), a.tail()}
	case "session-renamed":
		return &SessionRenamed{a.id('$'), a.tail()}
	case "session-window-changed":
		return &SessionWindowChanged{a.id('$'), a.id('@')}
	case "sessions-changed":
		return &SessionsChanged{}
	case "client-session-changed":
		return &ClientSessionChanged{a.word(), a.id('$'), a.tail()}
	case "client-detached":
		return &ClientDetached{a.tail()}
	case "paste-buffer-changed":
		return &PasteBufferChanged{a.tail()}
	case "paste-buffer-deleted":
		return &PasteBufferDeleted{a.tail()}
	case "subscription-changed":
		return &SubscriptionChanged{a.word(), a.id('$'), a.word(), a.word(), a.word(), a.after(" : ")}
	case "config-error":
		return &ConfigError{a.tail()}
	case "message":
		return &Message{a.tail()}
	case "exit":
		return &Exit{a.tail()}
	}
	return nil
}
