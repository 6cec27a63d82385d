package dispatch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/tools/internal/fifo"
	"github.com/panewire/panewire/tools/internal/policy"
)

// longestQuestion bounds what a person is asked to read. Nothing is cut from a question.
const longestQuestion = 64 << 10

// Ruling is what a policy decided on a call. It is zero if there was nothing to decide.
type Ruling struct {
	Decision string `json:"decision"` // allow, ask or deny
	Rule     string `json:"rule,omitempty"`
	Answer   Answer `json:"answer,omitempty"`  // after ask
	Earlier  bool   `json:"earlier,omitempty"` // the answer was given for an earlier call
}

type ruling struct {
	Ruling
	// turn is a place in the pane's queue, from being judged until the input is sent. So each line is judged after
	// the input before it, and a call that waits for a person holds up that pane's input and nothing else.
	turn   fifo.Ticket[PaneKey]
	waited time.Duration // before the handler began
	parked time.Duration // of that, while the host had no request open
}

// judged lets a call run only what the client's policy allows, or a person has.
func judged(ctx context.Context, c *call, next func(context.Context) Result) Result {
	planner, plans := c.input.(Planner)
	if !plans {
		return next(ctx)
	}
	if rules, err := c.client.service.config.Policy.Rules(); rules == nil && err == nil {
		return next(ctx)
	}
	began := time.Now()
	plan, refusal := c.judge(ctx, planner)
	if refusal != nil || ctx.Err() != nil {
		c.progress.stop()
	}
	switch {
	case ctx.Err() != nil:
		return notStarted
	case refusal != nil:
		return *refusal
	case plan.Commit != nil:
		plan.Commit()
	}
	c.ruling.waited = time.Since(began)
	return next(ctx)
}

// judge plans again after each wait, since the pane may have changed. A yes holds only for the question that got it.
func (c *call) judge(ctx context.Context, planner Planner) (Plan, *Result) {
	const mostQuestions = 3
	var approved Question
	for asked := 0; ; asked++ {
		plan, err := c.planInTurn(ctx, planner)
		if err != nil {
			return plan, failure(OutcomeError, "%s", err.Error())
		}
		if len(plan.Actions) == 0 {
			return plan, nil
		}
		rules, err := c.client.service.config.Policy.Rules()
		if err != nil {
			c.ruling.Decision = policy.Deny.String()
			return plan, failure(OutcomeDenied,
				"not run: nothing can be judged until the person mends their policy, so tell them: %v", err)
		} else if rules == nil {
			return plan, nil
		}
		rules = c.rulesAt(ctx, rules, plan)
		finding, remembered := c.decide(rules, plan)
		c.ruling.Decision, c.ruling.Rule = finding.Decision.String(), finding.Rule
		if finding.Decision == policy.Allow {
			return plan, nil
		}
		if finding.Decision == policy.Deny {
			return plan, failure(OutcomeDenied, "not run: the person's policy denies %s. "+
				"Do not try another way to the same end; tell them if it is needed", plan.reason(finding))
		}
		offer := c.offer(rules, plan)
		question := Question{
			Client: c.client.Name(), Approval: true, Rule: offered(offer),
			Text: c.secrets().Redact(plan.question(c.client.Name(), c.tool.Name, finding)),
		}
		switch {
		case question == approved:
			return plan, c.remember(plan, offer)
		case remembered != nil:
			c.ruling.Answer, c.ruling.Earlier = remembered.(Answer), true
			return plan, nil
		case finding.Syntax != "" && !plan.Secret && plan.Process == "" &&
			!c.client.service.misspelt.again(plan.key(c.turn.Key)):
			return plan, failure(OutcomeError, "not run: syntax error in %s. Mend it. "+
				"If it is right for the pane's shell, send the same again, and the person is asked", finding)
		case asked == mostQuestions:
			return plan, failure(OutcomeDenied, "not run: the pane changed each time that the person was asked, "+
				"so they had not allowed what would have run")
		case len(question.Text) > longestQuestion:
			return plan, failure(OutcomeDenied, "not run: it needs the person's approval because of %s, "+
				"and is too long for them to read. Send it in parts", plan.reason(finding))
		}
		switch c.ruling.Answer = c.ask(ctx, question); c.ruling.Answer {
		case AllowOnce, AllowAlways, AllowRule, SaveRule:
			approved = question
		case Refuse:
			return plan, failure(OutcomeDenied,
				"not run: the person said no. Do not try another way to the same end; ask them what they want instead")
		default:
			c.ruling.Answer = NoAnswer
			return plan, failure(OutcomeDenied, "not run: it needs the person's approval because of %s, "+
				"and nobody answered. %s", plan.reason(finding), c.howToAnswer())
		}
	}
}

// recentPlans remembers some of the latest plans. The service has it, since a client may last for only one call.
type recentPlans [256]atomic.Uint64

// again remembers a plan's key, and reports whether it was there already.
func (r *recentPlans) again(key [sha256.Size]byte) bool {
	short := binary.BigEndian.Uint64(key[1:])
	return r[key[0]].Swap(short) == short
}

func (c *call) Judge(ctx context.Context, plan Plan) (policy.Finding, error) {
	rules, err := c.client.service.config.Policy.Rules()
	if rules == nil || err != nil {
		return policy.Finding{Decision: policy.Allow}, err
	}
	finding := policy.Judge(c.rulesAt(ctx, rules, plan), plan.Actions...).Strictest()
	if finding.Decision != policy.Allow {
		c.ruling.Ruling = Ruling{Decision: finding.Decision.String(), Rule: finding.Rule}
	}
	return finding, nil
}

// rulesAt tells the rules where the plan runs.
func (c *call) rulesAt(ctx context.Context, rules *policy.Policy, plan Plan) *policy.Policy {
	config := c.client.service.config
	dir, _ := c.Directory(ctx) // Without one, everything is outside the project.
	far := plan.Far || config.Host(chosenBy(c.input).host) != ""
	return config.Policy.At(rules, config.Live.Caller.Getenv("HOME"), dir).In(plan.Dir, far)
}

// offer returns the commands of the rules that a person may accept instead of the plan's text.
func (c *call) offer(rules *policy.Policy, plan Plan) []string {
	commands := policy.Offer(rules, plan.Actions...)
	if text := offered(commands); plan.Secret || plan.Process != "" || c.secrets().Redact(text) != text {
		return nil
	}
	return commands
}

// decide returns the finding that decides, and the earlier Answer that covers the plan, or nil.
func (c *call) decide(rules *policy.Policy, plan Plan) (_ policy.Finding, remembered any) {
	finding := policy.Judge(rules, plan.Actions...).Strictest()
	if finding.Decision != policy.Ask || plan.Unique {
		return finding, nil
	}
	if plan.Process != "" {
		// Leave to type into a program is none for what may get past it.
		if beyond := policy.Judge(rules, plan.Actions[1:]...).Strictest(); beyond.Decision != policy.Allow {
			return beyond, nil
		}
		if answer, ok := c.client.allowed.Load(plan.Process); ok {
			return finding, answer
		}
	}
	var granted []string
	for command := range c.client.granted.Range {
		granted = append(granted, command.(string))
	}
	if granted != nil && policy.Judge(rules.Allowing(granted), plan.Actions...).Strictest().Decision == policy.Allow {
		return finding, AllowRule
	}
	remembered, _ = c.client.allowed.Load(plan.key(c.turn.Key))
	return finding, remembered
}

// remember keeps the answer for later calls, or returns why it cannot.
func (c *call) remember(plan Plan, offer []string) *Result {
	if plan.Process != "" {
		c.client.allowed.Store(plan.Process, c.ruling.Answer)
	}
	if c.ruling.Answer == AllowAlways && !plan.Unique {
		c.client.allowed.Store(plan.key(c.turn.Key), AllowAlways)
	}
	if file := c.client.service.config.Policy; c.ruling.Answer == SaveRule && offer != nil {
		if err := file.save(offer); err != nil {
			c.grant(offer)
			return failure(OutcomeError, "not run: the person allowed %s, but the rule could not be saved to %q: %v. "+
				"Tell them, and call again: it holds until this client ends", offered(offer), file.Path, err)
		}
	} else if c.ruling.Answer == AllowRule {
		c.grant(offer)
	}
	return nil
}

func (c *call) grant(commands []string) {
	for _, command := range commands {
		c.client.granted.Store(command, nil)
	}
}

// planInTurn plans at the front of the queue of the call's pane, if it has one.
func (c *call) planInTurn(ctx context.Context, planner Planner) (Plan, error) {
	const leastToPlan = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, max(c.client.service.config.MaxWait, leastToPlan))
	defer cancel()
	plan, err := planner.Plan(ctx, c, func(pane PaneKey) error {
		queue, turn := &c.client.service.judging, &c.ruling.turn
		if turn.Key != pane {
			queue.Leave(turn)
			if turn.Key = pane; queue.Join(turn) {
				return nil
			}
			c.stepAside()
		}
		if queue.Await(ctx, turn) != nil {
			return errors.New("not run: an earlier call to pane " + pane.ID + " still waits for the person's approval")
		}
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("not run: tmux did not answer; it may be stopped or overloaded, so try again once it runs")
	}
	return plan, err
}

// stepAside lets the client's later calls pass. Those for the same pane then queue behind this one.
func (c *call) stepAside() {
	for each := c; each != nil; each = each.parent {
		c.client.lanes.Leave(&each.turn)
		each.releaseLaterRows()
	}
}

// ask asks through the host, and else in the inbox.
func (c *call) ask(ctx context.Context, question Question) Answer {
	s, inbox, origin := c.client.service, c.client.service.Inbox.Load(), c.outermost()
	c.stepAside()
	defer c.noteQuestion(question.Text, true)()
	deadline := time.Now().Add(s.config.MaxWait)
	c.Waiting(s.config.MaxWait, nil)
	if origin.request.Ask != nil {
		// A host may never come back with the answer, and must not keep the pane for that long.
		defer time.AfterFunc(s.config.MaxWait, func() { s.judging.Leave(&c.ruling.turn) }).Stop()
		asking, cancel := context.WithTimeout(ctx, cmp.Or(origin.request.AskTime, s.config.MaxWait))
		defer cancel()
		began := time.Now()
		answer := origin.request.Ask(asking, question)
		if origin.request.AskTime > 0 {
			c.ruling.parked += time.Since(began)
		}
		// A host with nobody in front of it gives no answer at once.
		if answer != NoAnswer || !inbox.watched() {
			return answer
		}
	}
	if inbox == nil {
		return NoAnswer
	}
	answers, remove := inbox.post(question)
	defer remove()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if !c.tell(ctx) && !inbox.watched() {
		return NoAnswer
	}
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return NoAnswer
	}
}

// tell reports whether a person in tmux has been told that there is a question.
func (c *call) tell(ctx context.Context) (told bool) {
	chosen := chosenBy(c.input)
	if server, err := c.Panes().Pool.Server(ctx, chosen.host, chosen.socketName); err == nil {
		const text = "panewire: an agent needs your approval. Answer in: panewire tui"
		told, _ = server.TellBoth(ctx, text, text) // Not told is all that matters.
	}
	return told
}

func (c *call) howToAnswer() string {
	const byRule = "add a rule to their policy file"
	if c.client.service.Inbox.Load() != nil {
		return "Ask them to open `panewire tui` and answer there when you call again, or to " + byRule
	}
	return "This process offers no TUI to answer in, so ask them to run it themselves, or to " + byRule
}
