package journal

import (
	"encoding/binary"
	"reflect"
	"slices"
	"testing"
)

// entry returns an entry with one statement, as the first release wrote it.
func entry(before, after string) []byte {
	body := slices.Concat([]byte("s\x06UPDATEni\x0es\x01tb\x01b."), []byte{tagText, byte(len(after))}, []byte(after))
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), checksumOf(before, body), body)
}

func TestOnlyWholeEntriesAfterTheStateAreRead(t *testing.T) {
	whole := slices.Concat(entry("a", "b"), entry("b", "c"), make([]byte, 100))
	torn := slices.Clone(whole)
	torn[len(entry("a", "b"))+headerSize] ^= 1
	one := Statement{"UPDATE", []any{nil, int64(7), "t", []byte("b")}}
	for _, test := range []struct {
		text  []byte
		state string
		want  []Statement
	}{{whole, "a", []Statement{one, one}}, {torn, "a", []Statement{one}}, {whole, "c", nil}} {
		if got, err := After(test.text, test.state); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("after %s: got %v and %v, want %v", test.state, got, err, test.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(entry("a", "b")[headerSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		if statements, _, err := decode(body); err != nil && statements != nil {
			t.Errorf("got %v beside %v", statements, err)
		}
	})
}

func FuzzAFileHoldsNothingForAnotherState(f *testing.F) {
	f.Add(entry("before", "after"))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = After(text, "before") // it may be anything
		if got, err := After(text, "another"); got != nil || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
