package tools

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

var (
	promptEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[$#%>❯➜λ»›][ \x{a0}]`) })
	// usedPrompt is stricter, since a banner may hold "40% ", "=> " or "## ".
	usedPrompt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([$❯➜λ»›]|[^\d ]%|[^ #]#|[^ =>-]>)[ \x{a0}]`)
	})
	// The continuation prompts of sh and zsh.
	continuation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z ]*> `) })
	replPrompt   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(>>>|\.\.\.|\(\w+\)|In \[\d+\]:|\w*(=[#>]|>)) $`) })
)

// bareLine reports whether the cursor's line looks like a first prompt with nothing typed.
func bareLine(s sight) bool {
	end := promptEnd().FindStringIndex(s.before)
	return end != nil && end[1] == len(s.before) && !continuation().MatchString(s.before) && nothingAfter(s)
}

// nothingAfter allows for a prompt on the right.
func nothingAfter(s sight) bool {
	const widestMargin = 4
	if strings.TrimSpace(s.after) == "" {
		return true
	}
	return strings.HasPrefix(s.after, "   ") && s.width-ansi.StringWidth(s.before)%s.width-ansi.StringWidth(s.after) <= widestMargin
}

// askedByRead reports that the line above the cursor ran the shell's read, whose line editor no state tells from a prompt's.
// Output can look like such a line, which last, the latest command that we ran there, helps to rule out. It may be nil.
func askedByRead(stream *live.Stream, s sight, last *command) bool {
	var rows []transcript.ScreenLine
	var promptIsBack bool
	stream.View(func(v live.View) {
		rows = v.Text.Screen()
		promptIsBack = len(v.Inputs) > 0 && s.before != "" && v.Inputs[len(v.Inputs)-1].Prefix == s.before
	})
	at := len(rows) - 1
	for at > 0 && strings.TrimSpace(rows[at].Text) == "" {
		at--
	}
	if strings.TrimSpace(s.before+s.after) != "" {
		at--
	}
	if at < 0 || promptIsBack || last != nil && last.finished() && (rows[at].Changed <= last.end.at.Pos || s.before != "" && s.before == last.prompt) {
		return false
	}
	line := rows[at].Text
	if strings.HasPrefix(line, "#") || !strings.Contains(line, "read") && !strings.Contains(line, "vared") {
		return false
	}
	end := promptEnd().FindStringIndex(line)
	return end != nil && !strings.HasPrefix(s.before, line[:end[1]]) && shell.ReadsTerminal(line[end[1]:])
}

// considerLine makes sure that the command is not appended to something half typed. Only Ctrl-C
// discards that in every shell and editing mode, and a continued command with it.
func (a *approach) considerLine(ctx context.Context, s sight) (ready bool, err error) {
	clean := bareLine(s) || a.knownPrompt(s)
	// A background job may never let the line stand.
	restless := time.Since(s.activeAt) < drawTime
	if !clean && restless && time.Since(maxTime(a.began, a.clearedAt)) < busyGrace/2 {
		return false, nil
	}
	if a.cleared == nil {
		if clean {
			return true, nil
		}
		if a.shell.dialect == shell.Zsh && a.editorLeft(s) {
			a.shell.kind, a.shell.doing = engaged, "which is waiting for input"
			return false, nil
		}
		if !a.named {
			return false, a.mayBeTyping()
		}
		a.cleared, a.clearedAt = &s, time.Now()
		typed, err := a.stream.Send(ctx, live.Input{Keys: []string{"C-c"}})
		a.clearedFrom = typed.At.Pos
		return false, err
	}
	if s.status.OutputAt.Before(a.clearedAt) && time.Since(a.clearedAt) < busyGrace {
		return false, nil
	}
	was := *a.cleared
	if nothingAfter(was) {
		was.after = ""
	}
	switch {
	case was.before+was.after == "", restless && !clean:
		a.note = "Output hid the prompt, so Ctrl-C was pressed to discard anything half typed."
	case was.before != s.before || was.after != "":
		a.discard(strings.TrimPrefix(was.before+was.after, s.before))
	case a.stillTyped(s):
		a.note = "The shell has not answered Ctrl-C yet; anything half typed is discarded, not run."
		return true, nil
	}
	if !restless {
		a.pane.prompt = s.before
	}
	return true, nil
}

func (a *approach) mayBeTyping() error {
	return fmt.Errorf("not run: someone may have half typed a line in pane %s, and only a call that names the pane discards that. "+
		"Use another pane, or look with capture_pane and then pass pane_id %[1]q", a.stream.PaneID())
}

// stillTyped reports a line with text after its prompt sign that Ctrl-C has not ended, so that it must not be learnt as a prompt.
func (a *approach) stillTyped(s sight) (still bool) {
	if end := promptEnd().FindStringIndex(s.before); end == nil || end[1] == len(s.before) {
		return false
	}
	a.stream.View(func(v live.View) {
		since, _ := v.Text.Journal(nil, a.clearedFrom, 4096)
		still = !bytes.Contains(since, []byte("\n"))
	})
	return still
}

func (a *approach) discard(line string) {
	a.note = "An unfinished command of several lines was discarded, not run."
	if line = strings.TrimSpace(continuation().ReplaceAllString(line, "")); line != "" {
		a.note = fmt.Sprintf("Half-typed input was discarded, not run: %q.", firstBytes(line, 500))
	}
}

// editorLeft reports that the line editor was seen to give up the terminal. zsh's `read -k` looks like a prompt otherwise.
func (a *approach) editorLeft(s sight) (left bool) {
	a.stream.View(func(v live.View) {
		if n := len(v.Inputs); n > 0 && !s.paste {
			at := v.Inputs[n-1].At.Pos
			_, wasOn := v.Text.PasteSpan(at)
			left = wasOn && !v.Text.GapSince(at)
		}
	})
	return left
}
