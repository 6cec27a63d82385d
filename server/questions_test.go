package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	mcpserver "github.com/mark3labs/mcp-go/server"
)

func parseFrame(t testing.TB, frame string) *message {
	t.Helper()
	m, problem := parseMessage([]byte(frame))
	if problem != nil {
		t.Fatalf("%s: %v", frame, problem)
	}
	return m
}

func responseTo(t testing.TB, question, member string) string {
	t.Helper()
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, parseFrame(t, question).ID, member)
}

func (r *scriptedResources) wantAsked(t testing.TB, fragment string) {
	t.Helper()
	if got := <-r.asked; !strings.Contains(got, fragment) {
		t.Fatalf("the question gave %q, want %q", got, fragment)
	}
}

func TestResponsesReachTheirQuestionsOverStdio(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newPipedClient(t)
		var questions []string
		for id := range 4 {
			c.request(id, "resources/read", `{"uri":"ask"}`)
			questions = append(questions, c.expect(`"method":"elicitation/create"`, "May I?"))
		}
		respond := func(n int, member string) { _, _ = fmt.Fprintln(c.in, responseTo(t, questions[n], member)) }

		respond(1, `"result":{"action":"decline"}`)
		respond(1, `"result":{"action":"accept"}`) // one too many
		c.wantAsked(t, "decline")
		c.expect(`"id":1,"result"`)

		respond(0, `"error":{"code":-32601,"message":"no forms here"}`)
		c.wantAsked(t, "no forms here")
		c.expect(`"id":0,"error"`)

		c.cancel(2)
		c.wantAsked(t, errClientCancelled.Error())
		c.expect("notifications/cancelled", string(parseFrame(t, questions[2]).ID))
		respond(2, `"result":{"action":"accept"}`) // too late

		_ = c.in.Close()
		c.wantAsked(t, errSessionEnded.Error())
	})
}

func TestResponsesReachTheirQuestionsOverHTTP(t *testing.T) {
	const (
		ask    = `{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"ask"}}`
		accept = `"result":{"action":"accept"}`
	)
	synctest.Test(t, func(t *testing.T) {
		h := newHTTPRig(t)
		id, other := h.subscribedSession(), h.subscribedSession()
		await := h.stream(rigRequest(t.Context(), "POST", ask, mcpserver.HeaderKeySessionID, id))
		question := await("elicitation/create")
		h.do(t.Context(), "POST", other, responseTo(t, question, accept)) // not its question
		if status := h.do(t.Context(), "POST", id, responseTo(t, question, `"result":{"action":"decline"}`)).Code; status != http.StatusAccepted {
			t.Errorf("a response gets status %d", status)
		}
		h.wantAsked(t, "decline")
		await(`"id":3,"result"`)

		await = h.stream(rigRequest(t.Context(), "POST", ask, mcpserver.HeaderKeySessionID, id))
		await("elicitation/create")
		go h.do(t.Context(), "DELETE", id, "")
		await(`"id":3,"error"`)
		h.wantAsked(t, errSessionEnded.Error())
	})
}
