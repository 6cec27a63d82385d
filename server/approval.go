package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/panewire/panewire/tools"
)

const (
	// parkTime is how long a call waits for the retry that brings a person's answer. No request is open meanwhile.
	parkTime = 10 * time.Minute
	// approvalKey names the question in an input_required result, and its answer in the retry.
	approvalKey = "approval"
)

type capabilities struct {
	Elicitation json.RawMessage `json:"elicitation"`
	Roots       json.RawMessage `json:"roots"`
}

// hasForms reports elicitation with the mode form, which is implied where no mode is named.
func (c *capabilities) hasForms() bool {
	var modes *struct{ Form, URL *struct{} }
	return c != nil && json.Unmarshal(c.Elicitation, &modes) == nil && modes != nil &&
		(modes.Form != nil || modes.URL == nil)
}

// approvalParams requires a choice, since some hosts accept by themselves a form that asks for nothing.
func approvalParams(question tools.Question) mcp.ElicitationParams {
	answers := []tools.Answer{tools.AllowOnce, tools.AllowAlways}
	names := []string{"Yes, once", "Always this text, until this agent ends"}
	if rule := question.Rule; rule != "" {
		answers = append(answers, tools.AllowRule, tools.SaveRule)
		names = append(names, "Always "+rule+", until this agent ends", "Always "+rule+", and save that to my rules")
	}
	values, _ := json.Marshal(append(answers, tools.Refuse)) // Strings cannot fail.
	labels, _ := json.Marshal(append(names, "No"))
	return mcp.ElicitationParams{Message: question.Text, RequestedSchema: json.RawMessage(
		`{"type":"object","properties":{"allow":{"type":"string","title":"Allow it?",` +
			`"enum":` + string(values) + `,"enumNames":` + string(labels) + `}},"required":["allow"]}`)}
}

type approvalResult struct {
	Action  mcp.ElicitationResponseAction `json:"action"`
	Content struct {
		Allow tools.Answer `json:"allow"`
	} `json:"content"`
}

func (r approvalResult) answer() tools.Answer {
	switch r.Action {
	case mcp.ElicitationResponseActionAccept:
		return r.Content.Allow
	case mcp.ElicitationResponseActionDecline:
		return tools.Refuse
	}
	return tools.NoAnswer
}

// askInline asks with a request of the server's own, as the revisions with a handshake do.
func (r *request) askInline(ctx context.Context, question tools.Question) tools.Answer {
	var result approvalResult
	if r.session.questions.ask(ctx, r.stream, mcp.MethodElicitationCreate, approvalParams(question), &result) != nil {
		return tools.NoAnswer
	}
	return result.answer()
}

// parkable is a call that can outlive its request. The stateless revision asks by ending the request, and the
// answer comes with a retry. Running the call afresh then would repeat the earlier rows of a batch.
type parkable struct {
	first     *request
	cancel    context.CancelFunc
	questions chan mcp.InputRequests
	answers   chan inputResponses
	result    chan tools.Result
	attending chan *request // holds the request that is open, if one is
}

// beginParkable is callTool for a stateless client that can be asked.
func (r *request) beginParkable(call tools.Request, forms, roots bool) func(context.Context) answer {
	p := &parkable{
		first: r, questions: make(chan mcp.InputRequests), answers: make(chan inputResponses, 1),
		result: make(chan tools.Result, 1), attending: make(chan *request, 1),
	}
	call.Progress, call.Gone = p.progress, nil
	if forms {
		call.Ask, call.AskTime = p.ask, parkTime
	}
	if roots {
		call.Roots = p.roots
	}
	pending := r.session.client.Begin(call)
	return func(ctx context.Context) answer {
		var life context.Context
		life, p.cancel = context.WithCancel(r.session.ctx)
		r.session.parked.Add(1)
		go func() {
			defer p.cancel()
			result := pending.Run(life)
			r.session.parked.Add(-1)
			p.result <- result
		}()
		return p.attend(ctx, r)
	}
}

func (p *parkable) ask(ctx context.Context, question tools.Question) tools.Answer {
	return p.need(ctx,
		mcp.InputRequests{approvalKey: mcp.NewElicitationInputRequest(approvalParams(question))})[approvalKey].answer()
}

// inputResponses are what a retry brings, by the keys of the questions.
type inputResponses map[string]struct {
	approvalResult
	rootsResult
}

// need ends the open request with questions, and waits for the retry. It returns nil if none comes.
func (p *parkable) need(ctx context.Context, questions mcp.InputRequests) inputResponses {
	select {
	case p.questions <- questions:
	case <-ctx.Done():
		return nil
	}
	select {
	case answers := <-p.answers:
		return answers
	case <-ctx.Done():
		p.cancel() // Later rows must not run with nobody to hear of them.
		return nil
	}
}

func (p *parkable) progress(elapsed, total time.Duration, text string) {
	select {
	case r := <-p.attending:
		if isID(r.Params.Meta.ProgressToken) {
			r.progress(elapsed, total, text)
		}
		p.attending <- r
	default:
	}
}

// attend answers a request with the call's result, or with its next question.
func (p *parkable) attend(ctx context.Context, r *request) answer {
	server := r.session.server
	p.attending <- r
	defer func() { <-p.attending }()
	defer context.AfterFunc(ctx, p.cancel)()
	select {
	case result := <-p.result:
		return server.toolAnswer(r.message, result)
	case questions := <-p.questions:
		state := rand.Text()
		server.parked.Store(state, p)
		time.AfterFunc(parkTime, func() { server.parked.Delete(state) })
		return success(r.ID, mcp.NewInputRequiredResult(questions, state))
	}
}

// resumeParked hands a retry's answer to the call that asked. Each state is good for one retry of the same call.
func (r *request) resumeParked(ctx context.Context) answer {
	found, _ := r.session.server.parked.LoadAndDelete(r.Params.RequestState)
	p, ok := found.(*parkable)
	if !ok {
		return rpcErrorf(mcp.INVALID_PARAMS, "requestState has expired or was used; this request ran nothing: "+
			"call the tool again without it").answer(r.ID)
	}
	if r.Params.Name != p.first.Params.Name || !sameJSON(r.Params.Arguments, p.first.Params.Arguments) {
		p.cancel()
		return rpcErrorf(mcp.INVALID_PARAMS,
			"requestState belongs to a call with other arguments; what it asked about was not run").answer(r.ID)
	}
	p.answers <- r.Params.InputResponses
	return p.attend(ctx, r)
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	_, _ = json.Unmarshal(a, &x), json.Unmarshal(b, &y) // They were parsed with their frames; none is nil.
	return reflect.DeepEqual(x, y)
}
