package cycle

import (
	"encoding/binary"
	"errors"
)

// The encoding is a version byte and then, for each step from the oldest, its
// two hashes, its role, and as a varint the streak at its distance from the end.
const (
	version  = 1
	stepSize = 9
)

var errDamaged = errors.New("the history of calls is damaged")

// MarshalBinary encodes the history in about ten bytes a call.
func (h *History) MarshalBinary() ([]byte, error) {
	data := append(make([]byte, 0, 1+len(h.steps)*(stepSize+2)), version)
	for i, s := range h.steps {
		data = binary.LittleEndian.AppendUint32(data, s.call)
		data = binary.LittleEndian.AppendUint32(data, s.result)
		data = append(data, byte(s.role))
		data = binary.AppendUvarint(data, uint64(h.streaks[len(h.steps)-1-i]))
	}
	return data, nil
}

// UnmarshalBinary replaces the history with an encoded one. No data is an
// empty history.
func (h *History) UnmarshalBinary(data []byte) error {
	*h = History{}
	if len(data) == 0 {
		return nil
	}
	if data[0] != version {
		return errDamaged
	}
	var streaks [MaxLength]uint32
	steps := make([]step, 0, min(len(data)/stepSize+1, MaxLength))
	for data = data[1:]; len(data) > 0; {
		if len(data) <= stepSize || len(steps) == MaxLength {
			return errDamaged
		}
		streak, n := binary.Uvarint(data[stepSize:])
		if n <= 0 {
			return errDamaged
		}
		streaks[len(steps)] = uint32(streak)
		steps = append(steps, step{binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:]), role(data[8])})
		data = data[stepSize+n:]
	}
	h.steps = steps
	for i := range steps {
		h.streaks[len(steps)-1-i] = streaks[i]
	}
	h.findDue()
	return nil
}
