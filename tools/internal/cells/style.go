package cells

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Style is how a cell looks.
type Style struct {
	FG, BG Color
	Attributes
}

// Color is a colour as the program named it. The zero Color is the terminal's default.
type Color struct {
	Kind    ColorKind
	Index   uint8 // of a Basic or Indexed one
	R, G, B uint8 // of a True one
}

// ColorKind says how a colour was named.
type ColorKind uint8

// The kinds.
const (
	Default ColorKind = iota
	Basic             // one of 16
	Indexed           // one of 256
	True
)

var colorNames = [...]string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}

func (c Color) String() string {
	switch {
	case c.Kind == True:
		return fmt.Sprintf("rgb(%d,%d,%d)", c.R, c.G, c.B)
	case c.Kind == Indexed:
		return "colour" + strconv.Itoa(int(c.Index))
	case c.Kind == Basic && c.Index >= 8:
		return "bright" + colorNames[c.Index-8]
	case c.Kind == Basic:
		return colorNames[c.Index]
	}
	return "default"
}

// Attributes is a set of the constants below.
type Attributes uint16

// The attributes, in the order of attributeNames.
const (
	Bold Attributes = 1 << iota
	Dim
	Italic
	Underline
	Blink
	Reverse
	Hidden
	Strikethrough
	Overline
)

var attributeNames = [...]string{
	"bold", "dim", "italic", "underline", "blink", "reverse", "hidden", "strikethrough", "overline",
}

// attributeCodes has SGR's codes as tmux writes them. It turns attributes off only all at once.
var attributeCodes = [...]string{"1", "2", "3", "4", "5", "7", "8", "9", "53"}

// Has reports whether any of some attributes is set.
func (a Attributes) Has(some Attributes) bool { return a&some != 0 }

// Names lists the attributes, with spaces between.
func (a Attributes) Names() string {
	var names []string
	for i, name := range attributeNames {
		if a.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func (s *Style) apply(parameters []string) {
	for len(parameters) > 0 {
		// tmux writes the kinds of underline as 4:2 to 4:5, and by the same rule an overline as 5:3.
		word, _, _ := strings.Cut(strings.Replace(cmp.Or(parameters[0], "0"), "5:3", "53", 1), ":")
		code, _ := strconv.Atoi(word)
		parameters = parameters[1:]
		target := &s.FG
		if code/10 == 4 || code/10 == 10 {
			target, code = &s.BG, code-10
		}
		switch {
		case word == "0":
			*s = Style{}
		case 30 <= code && code <= 37:
			*target = Color{Kind: Basic, Index: uint8(code - 30)}
		case 90 <= code && code <= 97:
			*target = Color{Kind: Basic, Index: uint8(code - 90 + 8)}
		case code == 39:
			*target = Color{}
		case code == 38:
			*target, parameters = extendedColor(parameters)
		case code == 58: // the underline's own
			_, parameters = extendedColor(parameters)
		case slices.Contains(attributeCodes[:], word):
			s.Attributes |= 1 << slices.Index(attributeCodes[:], word)
		}
	}
}

// extendedColor reads "5;N" or "2;R;G;B".
func extendedColor(parameters []string) (color Color, rest []string) {
	at := func(i int) uint8 {
		n, _ := strconv.ParseUint(parameters[i], 10, 8) // tmux wrote it.
		return uint8(n)
	}
	switch {
	case len(parameters) >= 2 && parameters[0] == "5":
		return Color{Kind: Indexed, Index: at(1)}, parameters[2:]
	case len(parameters) >= 4 && parameters[0] == "2":
		return Color{Kind: True, R: at(1), G: at(2), B: at(3)}, parameters[4:]
	}
	return Color{}, nil
}
