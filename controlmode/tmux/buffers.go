package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/stream"
)

const (
	// A buffer is ours by the form of its name, so that any panewire process can use it.
	bufferPrefix = "panewire_"
	// tmux has no empty buffers, so a buffer with this prefix and one byte stands for one.
	emptyBufferPrefix = bufferPrefix + "empty_"
	bufferLabel       = `[A-Za-z0-9_.-]{1,64}`

	// tmux keeps named buffers for ever.
	maxBuffers     = 1000
	maxBufferBytes = 256 << 20
)

var (
	bufferLabelPattern = lazy.Regexp(`^` + bufferLabel + `$`)
	bufferNamePattern  = lazy.Regexp(
		`^(` + bufferPrefix + `|` + emptyBufferPrefix + `)[A-Z2-7]{16}_` + bufferLabel + `$`)
)

// LoadBuffer puts content in a new buffer and returns its name, which ends with label.
func (s *Commands) LoadBuffer(ctx context.Context, label, content string) (string, error) {
	label = cmp.Or(label, "buf")
	if !bufferLabelPattern().MatchString(label) {
		return "", fault.Invalid("logical_name %.100q must be 1 to 64 letters, digits, dots, dashes and underscores",
			label)
	}
	if len(content) > stream.MaxInput {
		return "", fault.Invalid("the content is %d bytes and the limit is 8 MiB; "+
			"nothing was loaded, so load it in parts", len(content))
	}
	if err := s.checkBufferRoom(ctx, len(content)); err != nil {
		return "", err
	}
	prefix := bufferPrefix
	if content == "" {
		prefix, content = emptyBufferPrefix, " "
	}
	name := prefix + rand.Text()[:16] + "_" + label
	defer s.link.Hold()()
	return name, s.link.Exclusively(ctx, func(ctx context.Context) error { return s.storeBuffer(ctx, name, content) })
}

func (s *Commands) checkBufferRoom(ctx context.Context, size int) error {
	sizes, err := s.bufferSizes(ctx)
	for _, held := range sizes {
		size += held
	}
	if len(sizes) >= maxBuffers || size > maxBufferBytes {
		return fault.Invalid("tmux already holds %d buffers from load_buffer, and the limit is %d buffers or %d MiB; "+
			"delete_buffer frees one", len(sizes), maxBuffers, maxBufferBytes>>20)
	}
	return err
}

// storeBuffer sets a buffer, or leaves none. The caller holds the lock.
func (s *Commands) storeBuffer(ctx context.Context, name, content string) error {
	c := s.link.Connected("")
	if c == nil || strings.Contains(content, "\x00") { // which no command can carry
		_, err := s.socket.RunPlain(ctx, []byte(content), "load-buffe", "-b", name, "-")
		return err
	}
	err := c.FillBuffer(ctx, name, content, false)
	if err != nil {
		c.DropBuffer(ctx, name, err)
	}
	return err
}

// bufferSizes lists our buffers.
func (s *Commands) bufferSizes(ctx context.Context) (map[string]int, error) {
	reply, err := s.link.Query(ctx, controlmode.Cmd("list-buffers",
		"-f", "#{m:"+bufferPrefix+"*,#{buffer_name}}", "-F", "#{buffer_size} #{buffer_name}"))
	sizes := map[string]int{}
	for _, line := range reply.Lines() {
		if size, name, _ := strings.Cut(line, " "); bufferNamePattern().MatchString(name) {
			sizes[name], _ = strconv.Atoi(size)
		}
	}
	return sizes, err
}

func checkOwnBuffer(name string) error {
	if bufferNamePattern().MatchString(name) {
		return nil
	}
	return fault.Invalid("buffer %.100q is out of reach by design: the buffer tools touch only buffers made by "+
		"load_buffer, since others may hold a person's clipboard. Pass the buffer_name that load_buffer returned", name)
}

func bufferNotFound(name string) error {
	return fault.NotFound("buffer %s does not exist: it was deleted, or belongs to another tmux server; "+
		"load_buffer makes a new one", name)
}

// Buffer reads a buffer that LoadBuffer made, byte for byte.
func (s *Commands) Buffer(ctx context.Context, name string) (string, error) {
	if err := checkOwnBuffer(name); err != nil {
		return "", err
	}
	sizes, err := s.bufferSizes(ctx)
	size, exists := sizes[name]
	switch {
	case err != nil:
		return "", err
	case !exists:
		return "", bufferNotFound(name)
	case strings.HasPrefix(name, emptyBufferPrefix):
		return "", nil
	}
	// On the connection it would hold up output, and come escaped or cut at a NUL.
	content, err := s.socket.RunPlain(ctx, nil, "save-buffe", "-b", name, "-")
	// A person's hooks may print after it.
	if err == nil && len(content) < size {
		err = fault.Unreadable("the buffer")
	}
	return content[:min(size, len(content))], err
}

// DeleteBuffer deletes a buffer that LoadBuffer made.
func (s *Commands) DeleteBuffer(ctx context.Context, name string) error {
	if err := checkOwnBuffer(name); err != nil {
		return err
	}
	_, err := s.link.Change(ctx, controlmode.Cmd("delete-buffer", "-b", name))
	refused, ok := errors.AsType[*controlmode.CommandError](err)
	if ok && strings.Contains(refused.Message, " buffer") {
		return bufferNotFound(name)
	}
	return err
}

// PasteBuffer sends content, which Buffer read from the buffer with that name, without loading it again.
func PasteBuffer(ctx context.Context, s *stream.Stream, name, content string, bracketed bool) (stream.Typed, error) {
	if err := checkOwnBuffer(name); err != nil {
		return stream.Typed{}, err
	}
	if content == "" {
		name = "" // An empty buffer holds a placeholder.
	}
	return s.Send(ctx, stream.Input{Text: content, Bracketed: bracketed, Buffer: name})
}
