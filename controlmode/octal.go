package controlmode

import (
	"encoding/binary"
	"math/bits"
)

func isOctal(a, b, c byte) bool { return a&^3 == '0' && b&^7 == '0' && c&^7 == '0' }

func octal(a, b, c byte) byte { return a<<6 | b&7<<3 | c&7 }

// decodeOutput undoes the \ooo escapes of %output into dst, which must be as
// long as src, and returns the decoded length. Any other backslash is kept.
func decodeOutput(dst, src []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	r, w := 0, 0
	for r < len(src) {
		if src[r] == '\\' {
			if r+3 < len(src) && isOctal(src[r+1], src[r+2], src[r+3]) {
				dst[w] = octal(src[r+1], src[r+2], src[r+3])
				r, w = r+4, w+1
				continue
			}
		} else if r+8 <= len(src) {
			// Runs between escapes are short, so copying a word and then
			// finding the backslash in it beats IndexByte and copy.
			word := binary.LittleEndian.Uint64(src[r:])
			binary.LittleEndian.PutUint64(dst[w:], word)
			x := word ^ ones*'\\'
			plain := bits.TrailingZeros64((x-ones)&^x&highs) / 8
			r, w = r+plain, w+plain
			continue
		}
		dst[w] = src[r]
		r, w = r+1, w+1
	}
	return w
}

func escapeOutput(data []byte) string {
	out := make([]byte, 0, len(data))
	for _, b := range data {
		if b < ' ' || b == '\\' {
			out = appendOctal(out, b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}
