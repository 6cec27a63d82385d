package server

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"
)

// manyURIs is more than any buffer between a change and its client holds.
const manyURIs = 300

// subscribeToMany subscribes in one protocol generation, and returns what reports a change of each URI.
func subscribeToMany(r *scriptedResources, stateless bool, request func(method, params string)) (changes []func()) {
	var uris []string
	for i := range manyURIs {
		uris = append(uris, fmt.Sprintf(`"u%d"`, i))
	}
	if stateless {
		request("subscriptions/listen", `{"notifications":{"resourceSubscriptions":[`+strings.Join(uris, ",")+`]},`+statelessMeta+`}`)
	}
	for _, uri := range uris {
		if !stateless {
			request("resources/subscribe", `{"uri":`+uri+`}`)
		}
		changes = append(changes, <-r.changed)
	}
	return changes
}

// changeOften changes every resource ten times, and lets the server do what it can after each round.
func changeOften(changes []func()) {
	for range 10 {
		for _, changed := range changes {
			changed()
		}
		synctest.Wait()
	}
}

// wantEachUpdated reads updates until every URI has had one. Only the one that was on its way may come twice.
func wantEachUpdated(t *testing.T, next func() string) {
	t.Helper()
	seen := make(map[string]bool)
	for read := 0; len(seen) < manyURIs; read++ {
		if read > manyURIs {
			t.Fatalf("%d updates named only %d resources", read, len(seen))
		}
		seen[parseFrame(t, next()).Params.URI] = true
	}
}

func TestUpdatesWaitForAClientThatIsBehindOverStdio(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := newPipedClient(t)
			changes := subscribeToMany(c.scriptedResources, stateless, func(method, params string) {
				if c.request(-1, method, params); !stateless {
					c.expect(`"id":-1,"result"`)
				}
			})
			if stateless {
				c.expect("acknowledged")
			}
			const unread = 20
			for id := range unread {
				c.request(id, "resources/read", `{"uri":"large"}`)
			}
			time.Sleep(2 * stalledAfter)
			changeOften(changes)
			for range unread {
				c.expect(largeResource)
			}
			wantEachUpdated(t, func() string { return c.expect("notifications/resources/updated") })
		})
	}
}

func TestUpdatesWaitForAClientThatIsBehindOverHTTP(t *testing.T) {
	const frame = `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`
	synctest.Test(t, func(t *testing.T) {
		h := newHTTPRig(t)
		var await func(string) string
		next := func() string { return await("notifications/resources/updated") }
		changes := subscribeToMany(h.scriptedResources, true, func(method, params string) {
			await = h.stream(rigRequest(t.Context(), "POST", fmt.Sprintf(frame, method, params), "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method))
		})
		changeOften(changes)
		if first := await("{"); !strings.Contains(first, "acknowledged") {
			t.Errorf("the stream starts with %s", first)
		}
		wantEachUpdated(t, next)

		id := h.subscribedSession()
		<-h.changed
		changes = subscribeToMany(h.scriptedResources, false, func(method, params string) {
			h.do(t.Context(), "POST", id, fmt.Sprintf(frame, method, params))
		})
		changeOften(changes) // with no stream open
		await = h.stream(rigRequest(t.Context(), "POST", fmt.Sprintf(frame, "ping", "{}"), mcpserver.HeaderKeySessionID, id))
		wantEachUpdated(t, next)
		await(`"id":1,"result"`)

		connected, hangUp := context.WithCancel(t.Context())
		changeOften(changes)
		hangUp()
		h.do(connected, "GET", id, "") // a stream that takes nothing
		await = h.stream(rigRequest(t.Context(), "GET", "", mcpserver.HeaderKeySessionID, id))
		changeOften(changes[:1])
		wantEachUpdated(t, next)
	})
}

func TestListenEndsWithAResultThatNamesIt(t *testing.T) {
	c := newPipedClient(t)
	c.request(5, "subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+statelessMeta+`}`)
	c.expect("acknowledged", `"notifications":{}`, `subscriptionId":5`)
	c.expect(`"id":5,"result"`, `"resultType":"complete"`, "serverInfo", `subscriptionId":5`)
}
