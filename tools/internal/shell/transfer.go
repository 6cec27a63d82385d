package shell

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

// A transfer is a short command that reads transfer.sh from its terminal, and then requests, each of which the script
// answers before the next is sent. A request is a size, and for a write that much encoded data. An answer is fields
// inside escape sequences that no terminal shows.
//
// Whoever reads the terminal may die at any byte, and leave the rest to a shell. So nothing that is sent holds Enter,
// each short stretch ends in the key that erases it, and no two small letters meet, since people bind such pairs.

//go:embed transfer.sh
var transferScript string

const (
	eraseLine = "\x15"
	filler    = '.'

	// LastRequest ends a transfer, and has a write take effect.
	LastRequest = "0......" + eraseLine
	// StopRequest ends it with no effect.
	StopRequest = "-......" + eraseLine
	// AnswerEnd follows each answer.
	AnswerEnd = ','
)

// Transfer is the reading or writing of one file through a shell.
type Transfer struct {
	ID    string // digits
	Label string // the line that the pane shows
	Path  string // only a leading ~ is expanded

	Line int // a read has one piece, which starts at this line; with 0 it has all the file's pieces in turn

	Write bool
	Sum   [sha256.Size]byte
	Mode  fs.FileMode // a new file is private or executable if this is
	Masks int         // the old file must have so many lines with something like a secret's mask
}

// Command is what a shell of any dialect runs. The script may be sent only once that has printed the Mark.
func (t Transfer) Command() string {
	return fmt.Sprintf(`sh -c 'modes=$(stty -g)&&stty -echo -icanon min 0 time 250&&printf "\033]7770;%s\a">&0&&`+
		`s=$(head -c %d|tr -dc A-Za-z0-9+/=|base64 -d)&&eval "$s";stty $modes;exit 1'`, t.Mark(), t.scriptSize())
}

// TransferMark starts each [Transfer.Mark].
const TransferMark = "file:"

// Mark is the payload of the mark by which the command asks for its script.
func (t Transfer) Mark() string { return TransferMark + t.ID }

// Script is the first input. It puts the label in the place of so many rows above the cursor, which hold the command.
func (t Transfer) Script(rows int) string {
	text := t.script(rows)
	return strings.Repeat(string(filler), t.scriptSize()-len(text)-len(eraseLine)) + eraseLine + text
}

// scriptSize has room for any number of rows.
func (t Transfer) scriptSize() int { return len(t.script(0)) + 16 }

func (t Transfer) script(rows int) string {
	action := "read_file"
	if t.Write {
		action = "write_file"
	}
	// The braces keep a script that is cut short from running.
	return encodeInput(fmt.Appendf(nil,
		"{\n%s\naction=%s id=%s label=%s file=%s line=%d sum=%x masks=%d private=%s executable=%s\nmain %d\n}",
		transferScript, action, t.ID, word(t.Label), dirWord(t.Path), t.Line, t.Sum, t.Masks,
		flag(t.Mode != 0 && t.Mode&0o077 == 0), flag(t.Mode&0o100 != 0), rows))
}

func encodeInput(data []byte) string {
	const stretch = 56 // fits behind a prompt, so that it never scrolls
	small := func(c byte) bool { return 'a' <= c && c <= 'z' }
	text := base64.StdEncoding.AppendEncode(nil, data)
	out, erased := make([]byte, 0, len(text)+len(text)/4+1), 0
	for i, c := range text {
		if len(out)-erased >= stretch {
			out = append(out, eraseLine...)
			erased = len(out)
		} else if i > 0 && small(c) && small(text[i-1]) {
			out = append(out, filler)
		}
		out = append(out, c)
	}
	return string(out) + eraseLine
}

// ReadRequest asks for a piece of at most size bytes, which must be under a million.
func ReadRequest(size int) string { return (strconv.Itoa(size) + "......")[:7] + eraseLine }

// WriteRequest carries a piece of under half a million bytes.
func WriteRequest(piece []byte) string {
	text := encodeInput(piece)
	return ReadRequest(len(text)) + text
}

// PathWord is a file's name as a person would write it in a command. Only a leading ~ is expanded.
func PathWord(path string) string {
	switch rest, inHome := strings.CutPrefix(path, "~/"); {
	case strings.HasPrefix(path, "-"):
		return PathWord("./" + path)
	case plainPath().MatchString(path):
		return path
	case inHome:
		return "~/" + word(rest)
	}
	return word(path)
}

var plainPath = lazy.Regexp(`^(~/)?[\w./+,@%-]*$`)

// File is what the script's first answer says. For a file that is yet to be made, that is only the paths.
type File struct {
	Path string // absolute
	Real string // the same with no symbolic link in it
	Dir  string // the shell's, likewise
	Mode fs.FileMode
	Size int64
}

var errGarbled = errors.New("the bytes were changed on their way, as by other output in the pane")

// ParseFile reads the answer to the script.
func ParseFile(answer string) (f File, _ error) {
	fields := strings.Split(answer, ":")
	if len(fields) != 5 {
		return f, errGarbled
	}
	for at, to := range map[int]*string{0: &f.Path, 3: &f.Real, 4: &f.Dir} {
		path, err := base64.StdEncoding.DecodeString(fields[at])
		if *to = string(path); err != nil {
			return f, errGarbled
		}
	}
	f.Size, _ = strconv.ParseInt(fields[2], 10, 64)
	for i, letter := range fields[1] {
		if 1 <= i && i <= 9 && strings.ContainsRune("rwxst", letter) {
			f.Mode |= 1 << (9 - i)
		}
	}
	return f, nil
}

// ParsePiece reads and checks the answer to a ReadRequest.
func ParsePiece(answer string, size int) ([]byte, error) {
	answer, failed := strings.CutPrefix(answer, "!")
	sum, text, _ := strings.Cut(answer, ":")
	piece, err := base64.StdEncoding.DecodeString(text)
	switch {
	case err != nil || sum != fmt.Sprintf("%x", sha256.Sum256([]byte(text))):
		return nil, errGarbled
	case failed && len(piece) < size: // Once the piece is full, the reader's pipe breaks.
		return nil, errors.New("that machine failed to read it")
	}
	return piece, nil
}
