// Package mouse writes the reports that a terminal sends for the mouse.
package mouse

import "fmt"

// Button is a button's code in a report.
type Button int

// The buttons. A step of the wheel is a press without a release.
const (
	Left      Button = 0
	Middle    Button = 1
	Right     Button = 2
	released  Button = 3
	WheelUp   Button = 64
	WheelDown Button = 65
)

// Encoding is a form of report.
type Encoding int

// The encodings that tmux knows.
const (
	Bytes Encoding = iota // a byte for each number
	UTF8                  // mode 1005: a character for each
	SGR                   // mode 1006: in decimal
)

// Click is a press and its release on a cell, counted from 0.
func (e Encoding) Click(button Button, row, column int) (string, error) {
	const offset = 32
	x, y := column+1, row+1
	if most := [...]int{Bytes: 0xff - offset, UTF8: 0x7ff - offset, SGR: max(x, y)}[e]; max(x, y) > most {
		return "", fmt.Errorf("the program's kind of mouse report reaches only rows and columns up to %d", most-1)
	}
	report := func(code Button, end rune) string {
		switch e {
		case SGR:
			return fmt.Sprintf("\x1b[<%d;%d;%d%c", button, x, y, end)
		case UTF8:
			return fmt.Sprintf("\x1b[M%c%c%c", code+offset, x+offset, y+offset)
		}
		return "\x1b[M" + string([]byte{byte(code + offset), byte(x + offset), byte(y + offset)})
	}
	if button >= WheelUp {
		return report(button, 'M'), nil
	}
	return report(button, 'M') + report(released, 'm'), nil
}
