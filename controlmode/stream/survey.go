package stream

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
)

// survey is which panes' environments have been read.
type survey struct {
	turn  chan struct{}
	epoch string
	panes map[string]bool

	silentAt time.Time // when tmux last failed to answer
}

// Survey learns the credentials in the tables from which a pane got its environment, and the secrets of all panes.
// It takes a round trip only for the first pane of a session, and for one that has come since.
func (s *Set) Survey(ctx context.Context, paneID string) error {
	began := time.Now()
	select {
	case s.survey.turn <- struct{}{}:
		defer func() { <-s.survey.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.survey.panes[paneID] && s.survey.epoch == s.link.Epoch() {
		return nil
	}
	if s.survey.silentAt.After(began) { // Those who queued must not each wait it out.
		return s.link.SilentError()
	}
	reply, err := s.link.QueryPane(ctx, paneID, conn.MustExist(paneID),
		controlmode.Cmd("show-environment", "-s", "-g"), controlmode.Cmd("show-environment", "-s", "-t", paneID),
		controlmode.Cmd("list-panes", "-a", "-F", "#{pane_id} #{session_id} #{"+secret.Option+"}"))
	if fault.Unanswered(err) && ctx.Err() == nil {
		s.survey.silentAt = time.Now()
	}
	if err != nil {
		return err
	}
	if len(reply.Blocks) != 4 {
		return fault.Unreadable("the pane")
	}
	for _, block := range reply.Blocks[1:3] {
		env, _ := parse.ReadEnvironment(block.Lines) // What cannot be read must not keep the pane from being read.
		s.Learn(env)
	}
	epoch, sessions := s.link.Epoch(), map[string]string{}
	for _, line := range reply.Blocks[3].Lines {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			sessions[fields[0]] = fields[1]
			s.ReadSecrets(fields[0], fields[2])
		}
	}
	surveyed := map[string]bool{}
	for id, session := range sessions {
		surveyed[id] = session == sessions[paneID] || s.survey.panes[id] && s.survey.epoch == epoch
	}
	s.survey.epoch, s.survey.panes = epoch, surveyed
	for _, stream := range s.All() {
		sessions[stream.id] = "followed"
	}
	s.hub.Vault.Forget(func(key secret.PaneKey) bool {
		return key.Server == s && (key.Epoch != epoch || sessions[key.ID] == "")
	})
	return nil
}

// Learn masks from now on the credentials in an environment of tmux.
func (s *Set) Learn(env parse.Environment) {
	environ := make([]string, 0, len(env.Variables))
	for name, value := range env.Variables {
		environ = append(environ, name+"="+value)
	}
	slices.Sort(environ)
	s.hub.Vault.LearnCredentials(environ)
}
