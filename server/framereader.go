package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
)

// oversizedError reports a frame that was skipped for its size.
type oversizedError struct{ id json.RawMessage }

func (oversizedError) Error() string { return "frame too large" }

// readFrame returns the next line that is not blank, which is valid until the following call. A last line
// needs no newline.
func readFrame(in *bufio.Reader) ([]byte, error) {
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			line, err = readLongLine(in, line)
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// readLongLine reads the remainder of a line longer than the buffer.
func readLongLine(in *bufio.Reader, start []byte) ([]byte, error) {
	chunks, size := [][]byte{bytes.Clone(start)}, len(start)
	for {
		chunk, err := in.ReadSlice('\n')
		if size += len(bytes.TrimSuffix(chunk, []byte("\n"))); size > maxFrameBytes {
			// Only the two ends can hold the id.
			chunks = [][]byte{chunks[0], chunks[len(chunks)-1]}
		}
		chunks = append(chunks, bytes.Clone(chunk))
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > maxFrameBytes:
			return nil, oversizedError{salvageID(chunks[0], bytes.Join(chunks[1:], nil))}
		default:
			return bytes.Join(chunks, nil), err
		}
	}
}

// salvageID finds the id of a frame too large to parse, so that its call fails instead of hanging.
// Clients write the id either before the parameters or last.
func salvageID(head, tail []byte) json.RawMessage {
	const id = `"id"\s*:\s*(-?\d+|"[^"\\]*")\s*`
	for pattern, part := range map[string][]byte{`^\s*\{[^{\[]*?` + id + `,`: head, `,\s*` + id + `\}\s*$`: tail} {
		if match := regexp.MustCompile(pattern).FindSubmatch(part); match != nil && json.Valid(match[1]) {
			return bytes.Clone(match[1])
		}
	}
	return nil
}
