package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// oversizedError reports a frame that was skipped for its size.
type oversizedError struct{ id json.RawMessage }

func (oversizedError) Error() string { return "frame too large" }

// frameReader splits its input into lines of bounded size.
type frameReader struct{ in *bufio.Reader }

func newFrameReader(in io.Reader) frameReader { return frameReader{bufio.NewReaderSize(in, 64<<10)} }

// next returns the next line that is not blank, which is valid until the following call. A last line
// needs no newline.
func (r frameReader) next() ([]byte, error) {
	for {
		line, err := r.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			line, err = r.rest(line)
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// rest reads the remainder of a line longer than the buffer.
func (r frameReader) rest(start []byte) ([]byte, error) {
	chunks, size := [][]byte{bytes.Clone(start)}, len(start)
	for {
		chunk, err := r.in.ReadSlice('\n')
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
