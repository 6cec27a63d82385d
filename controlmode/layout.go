package controlmode

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// maxLayout is twice what tmux can print. It bounds the recursion.
const maxLayout = 16 << 10

// Size is a pane's size in cells.
type Size struct{ Width, Height int }

// LayoutSizes returns the size of each pane in a layout such as #{window_layout},
// by pane id. It checks the checksum and the grammar, so it also serves to vet a
// layout for select-layout, where a malformed one ends a tmux 3.3 server.
func LayoutSizes(layout string) (map[string]Size, error) {
	sum, body, _ := strings.Cut(layout, ",")
	if len(layout) > maxLayout {
		return nil, fmt.Errorf("invalid layout: longer than %d bytes", maxLayout)
	}
	if sum != layoutChecksum(body) {
		return nil, errors.New("invalid layout: it does not start with its checksum; copy #{window_layout} unchanged")
	}
	s := layoutScanner{rest: body, sizes: map[string]Size{}}
	ok := s.cell()
	if ok && s.take('<') {
		s.floating = true
		ok = s.cells('>')
	}
	if !ok || s.rest != "" {
		return nil, fmt.Errorf("invalid layout: malformed or repeated pane at byte %d; copy #{window_layout} unchanged",
			len(layout)-len(s.rest))
	}
	return s.sizes, nil
}

func layoutChecksum(body string) string {
	var sum uint16
	for i := range len(body) {
		sum = bits.RotateLeft16(sum, -1) + uint16(body[i])
	}
	return fmt.Sprintf("%04x", sum)
}

type layoutScanner struct {
	rest     string
	sizes    map[string]Size
	floating bool // in tmux 3.7's list of floating panes, which may repeat a pane
}

// cell reads WxH,X,Y and then a pane's number or a list of cells.
func (s *layoutScanner) cell() bool {
	var size Size
	var id int
	if !s.number(&size.Width) || !s.take('x') || !s.number(&size.Height) || !s.offset() {
		return false
	}
	switch {
	case !s.offset():
		return false
	case s.take('{'):
		return s.cells('}')
	case s.take('['):
		return s.cells(']')
	case !s.take(',') || !s.number(&id) || size.Width == 0 || size.Height == 0:
		return false
	}
	pane := "%" + strconv.Itoa(id)
	_, repeated := s.sizes[pane]
	s.sizes[pane] = size
	return !repeated || s.floating
}

func (s *layoutScanner) cells(closer byte) bool {
	for count := 1; s.cell(); count++ {
		if !s.take(',') {
			// tmux accepts a row or column of one cell, and crashes when that cell closes.
			return s.take(closer) && (count > 1 || s.floating || strings.HasSuffix(s.rest, ">"))
		}
	}
	return false
}

func (s *layoutScanner) offset() bool {
	if !s.take(',') {
		return false
	}
	// Only a floating pane can stick out of its window.
	if s.floating || strings.HasSuffix(s.rest, ">") {
		s.take('-')
	}
	return s.number(new(int))
}

func (s *layoutScanner) number(n *int) bool {
	rest := strings.TrimLeft(s.rest, "0123456789")
	value, err := strconv.ParseInt(s.rest[:len(s.rest)-len(rest)], 10, 32)
	*n, s.rest = int(value), rest
	return err == nil
}

func (s *layoutScanner) take(b byte) bool {
	if s.rest == "" || s.rest[0] != b {
		return false
	}
	s.rest = s.rest[1:]
	return true
}
