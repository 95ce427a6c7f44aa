package wire

import (
	"errors"
	"io"
)

// A Tag says what a frame holds. A frame is its tag, a big-endian 32-bit
// length and that many bytes.
type Tag byte

// The hook sends Args, Env, and Payload or Oversize. The daemon answers with
// any number of Wait frames, then Output or Failure.
const (
	Args     Tag = 'a' // the hook's arguments, each ending in NUL
	Env      Tag = 'e' // its environment, likewise
	Payload  Tag = 'p' // its standard input
	Oversize Tag = 'x' // the start of a standard input that is over the limit
	Wait     Tag = 'w' // the call is held for a person; keep waiting
	Output   Tag = 'o' // what to print for the host
	Failure  Tag = 'f' // why there is no answer
)

// MaxFrame is the most that a frame may hold.
const MaxFrame = 16 << 20

// HeaderSize is how many bytes come before a frame's contents.
const HeaderSize = 5

// AppendHeader appends the start of a frame that holds size bytes.
func AppendHeader(b []byte, tag Tag, size int) []byte {
	return append(b, byte(tag), byte(size>>24), byte(size>>16), byte(size>>8), byte(size))
}

// AppendList appends a frame that holds the given strings.
func AppendList(b []byte, tag Tag, list []string) []byte {
	size := len(list)
	for _, s := range list {
		size += len(s)
	}
	b = AppendHeader(b, tag, size)
	for _, s := range list {
		b = append(append(b, s...), 0)
	}
	return b
}

// WriteFrame writes one frame.
func WriteFrame(w io.Writer, tag Tag, data []byte) error {
	_, err := w.Write(append(AppendHeader(make([]byte, 0, HeaderSize+len(data)), tag, len(data)), data...))
	return err
}

// ReadFrame reads one frame.
func ReadFrame(r io.Reader) (Tag, []byte, error) {
	var h [HeaderSize]byte
	if _, err := io.ReadFull(r, h[:]); err != nil {
		return 0, nil, err
	}
	size := uint32(h[1])<<24 | uint32(h[2])<<16 | uint32(h[3])<<8 | uint32(h[4])
	if size > MaxFrame {
		return 0, nil, errors.New("a frame is over the size limit")
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return Tag(h[0]), data, err
}
