package dispatch

import (
	"slices"
	"sync"
)

// Answer is what a person says to a [Question].
type Answer string

// The answers. Any other counts as NoAnswer.
const (
	NoAnswer    Answer = "none"
	Refuse      Answer = "no"
	AllowOnce   Answer = "once"
	AllowAlways Answer = "always" // that text, for the rest of the client's life
	AllowRule   Answer = "rule"   // what the question's Rule covers, for the rest of the client's life
	SaveRule    Answer = "save"   // the same for every client, by adding it to the policy file
)

// Question is what a call needs of a person.
type Question struct {
	ID       uint64 `json:"id"`
	Client   string `json:"client"`
	Text     string `json:"text"`           // of several lines, with no other control character
	Approval bool   `json:"approval"`       // it takes an Answer; otherwise the person is needed in a pane
	Rule     string `json:"rule,omitempty"` // what it offers to allow from now on, such as `go test`
}

// Inbox holds the questions that wait for a person, for viewers such as the TUI. The zero value is ready.
type Inbox struct {
	mu      sync.Mutex
	last    uint64
	posted  []posted
	viewers []chan<- struct{}
}

type posted struct {
	Question
	answers chan<- Answer
}

// Watch says that a person watches the inbox until stop.
// It sends on changed, without blocking, when the questions change.
func (d *Inbox) Watch(changed chan<- struct{}) (stop func()) {
	d.change(func() { d.viewers = append(d.viewers, changed) })
	return func() {
		d.change(func() {
			d.viewers = slices.DeleteFunc(d.viewers, func(v chan<- struct{}) bool { return v == changed })
		})
	}
}

// Questions lists those that wait, oldest first.
func (d *Inbox) Questions() []Question {
	d.mu.Lock()
	defer d.mu.Unlock()
	questions := make([]Question, len(d.posted))
	for i, p := range d.posted {
		questions[i] = p.Question
	}
	return questions
}

// Answer answers a question, unless it no longer waits or has been answered.
func (d *Inbox) Answer(id uint64, answer Answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := slices.IndexFunc(d.posted, func(p posted) bool { return p.ID == id }); at >= 0 {
		select {
		case d.posted[at].answers <- answer:
		default:
		}
	}
}

func (d *Inbox) watched() bool {
	if d == nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.viewers) > 0
}

func (d *Inbox) post(q Question) (answers <-chan Answer, remove func()) {
	answered := make(chan Answer, 1)
	d.change(func() {
		d.last++
		q.ID = d.last
		d.posted = append(d.posted, posted{q, answered})
	})
	return answered, func() {
		d.change(func() { d.posted = slices.DeleteFunc(d.posted, func(p posted) bool { return p.ID == q.ID }) })
	}
}

func (d *Inbox) change(edit func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit()
	for _, changed := range d.viewers {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

func (c *call) Post(text string) (seen bool, remove func()) {
	inbox, forget := c.client.service.Inbox.Load(), c.noteQuestion(text, false)
	if inbox == nil {
		return false, forget
	}
	_, unpost := inbox.post(Question{Client: c.client.Name(), Text: text})
	return inbox.watched(), func() { unpost(); forget() }
}

// noteQuestion shows a question in panewire status, until forget is called.
func (c *call) noteQuestion(text string, approval bool) (forget func()) {
	_, forget = c.client.service.asked.post(Question{Client: c.client.Name(), Text: c.mask(text), Approval: approval})
	return forget
}
