package stream

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/lazy"
)

const (
	// hiddenPrefix opens an escape sequence that carries data and shows nothing. A byte that is no graphic ends it.
	hiddenPrefix = "\x1b]7771;"
	maxReceived  = 1 << 20
	// strayTime is how long after a broken exchange its last input may still be echoed.
	strayTime = 30 * time.Second
)

var errExchangeGap = errors.New("some of the pane's output was lost")

// Exchange is data to and from a pane's program that no transcript, follower or observer gets.
type Exchange struct {
	stream     *Stream
	connection *connection
	seededAt   time.Time

	// The stream's lock guards these.
	received []byte
	sent     string    // the last input
	brokenAt time.Time // zero while it is open
}

// OpenExchange takes the place of any other in the pane.
func (s *Stream) OpenExchange() *Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exchange = &Exchange{stream: s, connection: s.connection, seededAt: s.status.SeededAt}
	return s.exchange
}

// Send delivers text in one piece, so that no other input comes inside it, and drops what has been received.
func (e *Exchange) Send(ctx context.Context, text string) error {
	s := e.stream
	c := s.connected()
	if err := s.set.hub.PauseFile.Check(ctx); err != nil {
		return err
	} else if c == nil {
		return errExchangeGap
	}
	s.View(func(View) { e.sent, e.received = text, e.received[:0] })
	d := delivery{stream: s, connection: c, input: Input{Text: text, Secret: true}, arrived: func() {}}
	return fault.NothingSent(d.run(ctx))
}

// Received is the data that has come since the last Send, if it ends in the given byte.
func (e *Exchange) Received(end byte) (data string, whole bool, err error) {
	e.stream.View(func(v View) {
		if n := len(e.received) - 1; n >= 0 && e.received[n] == end {
			data, whole = string(e.received[:n]), true
		} else if !v.Status.Dead && (e.stream.connection != e.connection || !v.Status.SeededAt.Equal(e.seededAt)) {
			err = errExchangeGap
		}
	})
	return data, whole, err
}

// Close ends the exchange. Broken says that the program may not have read the last input.
func (e *Exchange) Close(broken bool) {
	e.stream.View(func(View) {
		if e.received, e.brokenAt = nil, time.Now(); !broken && e.stream.exchange == e {
			e.stream.exchange = nil
		}
	})
}

// withoutHidden takes the data out of output, also that of another process's exchange. The caller holds mu.
func (s *Stream) withoutHidden(data []byte, now time.Time) []byte {
	if e := s.exchange; e != nil && !e.brokenAt.IsZero() && now.Sub(e.brokenAt) > strayTime {
		s.exchange = nil
	}
	e, prefix := s.exchange, []byte(hiddenPrefix)
	if e == nil && s.hiddenMatched == 0 && !bytes.Contains(data, prefix) &&
		bytes.IndexByte(data[max(0, len(data)-len(prefix)):], prefix[0]) < 0 {
		return data
	}
	shown := make([]byte, 0, len(data))
	for _, b := range data {
		switch inside := s.hiddenMatched == len(prefix); {
		case inside && '!' <= b && b <= '~':
			if e != nil && e.brokenAt.IsZero() && len(e.received) < maxReceived {
				e.received = append(e.received, b)
			}
			continue
		case inside && b == '\a' && bytes.HasSuffix(shown, prefix):
			shown, s.hiddenMatched = shown[:len(shown)-len(prefix)], 0
			continue
		case !inside && b == prefix[s.hiddenMatched]:
			s.hiddenMatched++
		case b == prefix[0]:
			s.hiddenMatched = 1
		default:
			s.hiddenMatched = 0
		}
		shown = append(shown, b)
	}
	if e != nil {
		e.blankEcho(shown)
	}
	return shown
}

var encodedWord = lazy.Regexp(`[A-Za-z0-9+/=.]{8,}`)

// blankEcho overwrites what a shell shows of input that a dead program has left to it. The length stays, so that the
// shell's erasing of it does too.
func (e *Exchange) blankEcho(output []byte) {
	for _, word := range encodedWord().FindAll(output, -1) {
		// Its first bytes may be the end of an escape sequence.
		for skip := 0; skip < 4 && len(word[skip:]) >= 8; skip++ {
			if strings.Contains(e.sent, string(word[skip:])) {
				copy(word[skip:], bytes.Repeat([]byte("."), len(word)))
				break
			}
		}
	}
}
