package stream

import (
	"bytes"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

// routeOutput takes one %output line to its pane's transcript, watchers and followers, and then to the bus.
// It runs on the connection's reader.
func (c *connection) routeOutput(output *controlmode.Output) {
	c.outputs.Add(1)
	stream := c.owner(output.Pane)
	if stream == nil {
		c.pause(output.Pane) // Nobody follows it.
		return
	}
	shown, end := stream.feed(c, output.Data)
	if stream.fallenBehind(output) {
		stream.beginGap(c, true)
	}
	if shown != nil {
		masked := controlmode.Clone(&controlmode.Output{Pane: output.Pane, Data: shown, Age: output.Age})
		c.set.hub.events.Publish(c.stamp(Event{Wire: masked, PaneID: output.Pane, Pos: end}))
	}
}

// feed takes output from the reader. If the bus has a subscriber, it returns the output as that may see it,
// and where the transcript then ends.
func (s *Stream) feed(from *connection, data []byte) (shown []byte, end transcript.Pos) {
	now, subscribed := time.Now(), s.set.hub.events.Active()
	s.mu.Lock()
	s.outputs++
	if s.connection == from {
		data = s.withoutHidden(data, now)
	} else if bytes.Contains(data, []byte(hiddenPrefix)) {
		data = nil
	}
	var before transcript.Pos
	if subscribed {
		before = s.text.Now().Pos
	}
	overflow, written := false, false
	switch {
	case s.connection != from: // It is in a gap, which the next seed fills.
	case s.holding: // The seed that it follows has yet to come.
		s.held = append(s.held, data...)
		overflow = len(s.held) > maxHeld
	default:
		written = true
		s.write(data, now)
		s.notify()
		if s.process.dead {
			s.recheck() // Only a respawn makes a dead pane print.
		}
	}
	if subscribed && len(data) > 0 {
		text := s.view().Text
		shown, end = []byte(transcript.Redacted), text.Now().Pos
		if now.After(s.concealUntil) && (written || !text.HasSecrets()) {
			shown = text.MaskOutput(data, before, end)
		}
	}
	s.mu.Unlock()
	if overflow {
		s.beginGap(from, true)
	}
	s.set.hub.trim()
	return shown, end
}

// write gives output to the transcript and the followers. The caller holds mu.
func (s *Stream) write(data []byte, now time.Time) {
	queued := slices.ContainsFunc(s.followers, func(f *Follower) bool { return f.queue.Active() })
	var before transcript.Pos
	if queued {
		before = s.text.Now().Pos
	}
	s.text.Write(data, now) // It calls keepMark at each mark.
	s.status.OutputAt = now
	s.account()
	s.readAnswer()
	if queued && len(data) > 0 {
		s.tellFollowers(Event{Wire: &controlmode.Output{Pane: s.id, Data: bytes.Clone(data)}, source: s, from: before})
	}
}

func (s *Stream) account() {
	if size := int64(s.text.Size()); size != s.bytes.Load() {
		s.set.hub.registry.bytes.Add(size - s.bytes.Swap(size))
	}
}

// fallenBehind reports that a flood is outrunning us. With a person attached, tmux does not slow the program
// down but queues its output without bound, and our replies behind it. A gap is the lesser harm.
// A burst that has waited on a busy machine is as old, so it takes much of it, in bytes or in time.
func (s *Stream) fallenBehind(output *controlmode.Output) bool {
	const old, much, long = 2 * time.Second, 4 << 20, 5 * time.Second
	if output.Age < old {
		s.stale.Store(0)
		return false
	}
	now, stale := time.Now().UnixMilli(), s.stale.Add(int64(len(output.Data)))
	if stale == int64(len(output.Data)) {
		s.staleSince.Store(now)
	}
	if stale < much && now-s.staleSince.Load() < long.Milliseconds() {
		return false
	}
	s.stale.Store(0)
	return true
}
