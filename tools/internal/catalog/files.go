package catalog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/schema"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	maxFile = 64 << 20
	// A write's piece is the smaller, since it is the most that a dropped link can leave to a shell.
	readPiece, writePiece = 192 << 10, 96 << 10
	// textPiece is enough more than a result holds that a secret at the cut is seen whole.
	textPiece = 48 << 10
)

// fileArgs chooses a file, and the shell that reaches it.
type fileArgs struct {
	Path         string `json:"path" required:"true" min:"1" max:"4096"`
	Force        bool   `json:"force" hidden:"true"`
	DiscardTyped bool   `json:"discard_typed" hidden:"true"`
	paneArgs
}

type readFileInput struct {
	fileArgs
	StartLine int    `json:"start_line" default:"1" min:"1"`
	MaxLines  int    `json:"max_lines" default:"2000" min:"1"`
	LocalPath string `json:"local_path" doc:"instead copy it, any bytes, to this file on your machine"`
}

type writeFileInput struct {
	fileArgs
	Content   *string `json:"content" private:"true"`
	LocalPath string  `json:"local_path" doc:"instead copy this file of your machine"`
}

type fileResult struct {
	Path      string `json:"path"`
	Size      int64  `json:"size" doc:"Of the whole file, in bytes"`
	On        string `json:"on,omitempty"`
	PaneID    string `json:"pane_id"`
	LocalPath string `json:"local_path,omitempty"`
	Created   bool   `json:"created,omitempty"`
	Note      string `json:"note,omitempty"`
}

type readFileResult struct {
	fileResult
	NextLine int     `json:"next_line,omitempty" doc:"The start_line for the rest, if the file goes on"`
	Content  *string `json:"content,omitempty"`
}

// Text has the content as it is, also if that is one line.
func (r readFileResult) Text() string {
	content := r.Content
	if r.Content = nil; content == nil {
		return schema.Text(&r)
	}
	return schema.Text(&r) + "\ncontent:\n" + *content
}

// transfer runs a transfer's command as run_command would, and has move do the rest.
func (c *call) transfer(
	ctx context.Context, in fileArgs, spec shell.Transfer, move func(*pane.Transfer) error,
) (out fileResult, err error) {
	const shellLimit, keepsTurn = 30, 2 * time.Second
	if strings.Contains(in.Path, "\x00") || strings.HasSuffix(in.Path, "/") {
		return out, errors.New("path must name a file: it ends in a slash, or holds a NUL byte")
	}
	// The next call may well use the file, but an interrupt must not wait for long.
	defer time.AfterFunc(keepsTurn, c.Release).Stop()
	spec.ID, spec.Path = commands.NewMark(), in.Path
	spec.Label = fmt.Sprintf("# %s %q", spec.Label, cut.First(in.Path, 200))
	limit := c.Config().Limit(shellLimit)
	c.Waiting(limit, nil)
	var cmd *commands.Command
	if err := c.within(ctx, limit+panestate.PromptGrace, func(ctx context.Context) (err error) {
		cmd, err = c.submit(ctx, runInput{
			Command: spec.Command(), label: spec.Label, MaxLines: cut.Default.Lines, SuppressHistory: new(true),
			Force: in.Force, DiscardTyped: in.DiscardTyped, paneArgs: in.paneArgs,
		}, c.Started().Add(limit))
		return err
	}); err != nil {
		return out, err
	}
	shown := dispatch.PaneKey{Server: live.ServerOf(cmd.Stream), ID: cmd.Stream.PaneID()}
	c.About(shown.Server)
	c.Shows(shown)
	file, err := c.Panes().Transfer(ctx, cmd, spec, func(t *pane.Transfer) error {
		if err := c.judgeTarget(ctx, spec, t.File, cmd.Host != ""); err != nil {
			return err
		}
		return move(t)
	})
	return fileResult{
		Path: file.Path, Size: file.Size, On: cmd.Host, PaneID: shown.ID, Note: phrase.Sentences(c.note, cmd.Note),
	}, err
}

// moved reports a transfer's progress.
func (c *call) moved(done, size int64) {
	left := float64(time.Since(c.Started())) * float64(max(size-done, 0)) / float64(max(done, 1))
	c.Progress(fmt.Sprintf("has moved %d of %d bytes", done, size), time.Duration(left))
}

func tooLarge(path string, size int64) error {
	return fmt.Errorf("%q has %d bytes and the limit is %d MiB; compress or split it, or use scp",
		path, size, maxFile>>20)
}

func readFile(ctx context.Context, c *call, in readFileInput) (out readFileResult, err error) {
	if in.LocalPath != "" {
		out.fileResult, err = c.download(ctx, in)
		return out, err
	}
	var data []byte
	var secrets transcript.Secrets
	spec := shell.Transfer{Label: "read_file", Line: in.StartLine}
	out.fileResult, err = c.transfer(ctx, in.fileArgs, spec, func(t *pane.Transfer) (err error) {
		if data, err = t.Read(ctx, textPiece); err == nil {
			_, err = t.Finish(ctx)
		}
		secrets = t.Secrets(ctx)
		return err
	})
	if err != nil {
		return out, fmt.Errorf("not read: %w", err)
	} else if bytes.Contains(data, []byte{0}) {
		return out, fmt.Errorf("not read: %q holds a NUL byte, so it is not text; local_path copies any file",
			out.Path)
	}
	page := filePageOf(string(data), in.StartLine, in.MaxLines, secrets)
	out.Content, out.NextLine, out.Note = &page.text, page.next, phrase.Sentences(out.Note, page.note)
	return out, nil
}

type filePage struct {
	text, note string
	next       int
}

// filePageOf masks and then cuts the piece of a file that starts at a line, and says what cannot be seen in the text.
func filePageOf(piece string, start, maxLines int, secrets transcript.Secrets) (page filePage) {
	raw := slices.Collect(strings.Lines(piece))
	lines, more := slices.Clone(raw), len(piece) == textPiece
	if start > 1 || more {
		secrets.RedactLines("", lines, "")
	} else {
		secrets.RedactEach(lines)
	}
	whole := len(lines)
	if more && whole > 1 {
		whole--
	}
	kept, _ := cut.Budget{Lines: maxLines, Bytes: cut.Brief.Bytes}.Head(lines[:whole])
	if page.text = strings.Join(kept, ""); more || len(kept) < len(lines) {
		page.next = start + len(kept)
	}
	note := func(holds bool, text string) {
		if holds {
			page.note = phrase.Sentences(page.note, text)
		}
	}
	long := len(kept) == 1 && (kept[0] != lines[0] || more && len(lines) == 1)
	note(long, "Line "+strconv.Itoa(start)+" is too long, and this is only its start; local_path copies all of it.")
	note(!long && page.text != "" && !strings.HasSuffix(page.text, "\n"), "It has no final newline.")
	note(piece == "" && start > 1, "It has fewer lines than start_line.")
	note(strings.Contains(page.text, "\r\n"), "It has CRLF line ends.")
	note(!slices.Equal(lines[:len(kept)], raw[:len(kept)]), "Secrets are masked, so do not write this text back.")
	note(!utf8.ValidString(page.text), "Bytes that are not UTF-8 show as \uFFFD, so do not write this text back.")
	page.text = strings.ToValidUTF8(page.text, "\uFFFD")
	return page
}

func (c *call) download(ctx context.Context, in readFileInput) (out fileResult, err error) {
	local, err := findLocal(ctx, c, in.LocalPath)
	if err == nil && in.StartLine != 1 {
		err = errors.New("local_path copies the whole file, so leave start_line out")
	}
	if err != nil {
		return out, err
	}
	var done int64
	spec := shell.Transfer{Label: "read_file"}
	out, err = c.transfer(ctx, in.fileArgs, spec, func(t *pane.Transfer) error {
		if t.Size > maxFile {
			return tooLarge(t.Path, t.Size)
		}
		return local.replace(t.Mode, func(file io.Writer) error {
			for done <= maxFile {
				piece, err := t.Read(ctx, readPiece)
				if err == nil && len(piece) == 0 {
					_, err = t.Finish(ctx)
					return err
				} else if err == nil {
					_, err = file.Write(piece)
				}
				if done += int64(len(piece)); err != nil {
					return err
				}
				c.moved(done, t.Size)
			}
			return tooLarge(t.Path, done)
		})
	})
	if err != nil {
		return out, fmt.Errorf("not copied, and %q is as it was: %w", local.path, err)
	}
	out.Size, out.LocalPath, out.Created = done, local.path, local.info == nil
	return out, nil
}

func writeFile(ctx context.Context, c *call, in writeFileInput) (out fileResult, err error) {
	var data []byte
	var local localFile
	switch {
	case (in.Content == nil) == (in.LocalPath == ""):
		return out, errors.New(`give either "content" or "local_path"`)
	case in.Content != nil:
		data = []byte(*in.Content)
	default:
		if local, err = findLocal(ctx, c, in.LocalPath); err == nil {
			data, err = local.read()
		}
	}
	if err == nil && len(data) > maxFile {
		err = tooLarge(in.Path, int64(len(data)))
	}
	if err != nil {
		return out, fmt.Errorf("not written: %w", err)
	}
	spec := shell.Transfer{
		Label: "write_file", Write: true, Sum: sha256.Sum256(data),
		Masks: maskedLines(data, c.Panes().Pool.Vault.Secrets()),
	}
	if local.info != nil {
		spec.Mode = local.info.Mode().Perm()
	}
	var how string
	out, err = c.transfer(ctx, in.fileArgs, spec, func(t *pane.Transfer) (err error) {
		var done int64
		for piece := range slices.Chunk(data, writePiece) {
			if err := t.Write(ctx, piece); err != nil {
				return err
			}
			done += int64(len(piece))
			c.moved(done, int64(len(data)))
		}
		how, err = t.Finish(ctx)
		return err
	})
	if errors.Is(err, pane.ErrUnconfirmed) {
		return out, fault.New(fault.ErrOutcomeUnknown,
			"the file is either as it was or written whole, so read it to see, since %s", err.Error())
	} else if err != nil {
		return out, fmt.Errorf("not written: %w", err)
	}
	out.Size, out.LocalPath, out.Created = int64(len(data)), local.path, how == "created"
	if how == "overwritten" {
		out.Note = phrase.Sentences(out.Note, "It was overwritten in place, since no new file could take its place.")
	}
	return out, nil
}

// maskedLines counts the lines of a text that look masked, if any holds the mask of a secret that is known.
func maskedLines(data []byte, secrets transcript.Secrets) (count int) {
	const start = "[secret"
	if !bytes.Contains(data, []byte(start)) || !utf8.Valid(data) || !secrets.HasMask(string(data)) {
		return 0
	}
	for line := range bytes.Lines(data) {
		if bytes.Contains(line, []byte(start)) {
			count++
		}
	}
	return count
}
