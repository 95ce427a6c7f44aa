// Package journal reads the redo journal of the first release, which answered calls
// from it before SQLite had them. Nothing writes one any more.
//
// An entry is the statements of one transaction, and takes the database from one
// named state to the next. Its checksum covers the name of the state before it, so
// an entry that is torn, already applied or from another database is never taken.
//
//	entry     = size (4 bytes, big-endian) checksum (32) body
//	checksum  = SHA-256 of the state before and the body
//	body      = statement... value (the state after)
//	statement = value (its query) value... (its arguments) "."
//	value     = "n" | "i" varint | "s" uvarint text | "b" uvarint bytes
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

const headerSize = 4 + sha256.Size

const (
	tagNull  = 'n'
	tagInt   = 'i'
	tagText  = 's'
	tagBytes = 'b'
	tagEnd   = '.'
)

// A Statement is a query that changes the database, with its arguments.
type Statement struct {
	Query string
	Args  []any
}

// After returns the statements of a journal that a database in the given state still lacks.
func After(text []byte, state string) (all []Statement, err error) {
	for len(text) > headerSize {
		size, checksum, rest := int(binary.BigEndian.Uint32(text)), text[4:headerSize], text[headerSize:]
		if size > len(rest) || !bytes.Equal(checksum, checksumOf(state, rest[:size])) {
			break
		}
		var statements []Statement
		if statements, state, err = decode(rest[:size]); err != nil {
			return nil, err
		}
		all, text = append(all, statements...), rest[size:]
	}
	return all, nil
}

func checksumOf(before string, body []byte) []byte {
	sum := sha256.Sum256(append([]byte(before), body...))
	return sum[:]
}

var errUnreadable = errors.New("the journal holds an entry that this release of Belay cannot read")

// decode returns an entry's statements, and the state after them.
func decode(body []byte) (statements []Statement, after string, err error) {
	var values []any
	for len(body) > 0 {
		if body[0] != tagEnd {
			value, size := decodeValue(body[0], body[1:])
			if size < 0 {
				return nil, "", errUnreadable
			}
			values, body = append(values, value), body[1+size:]
			continue
		}
		query, ok := firstText(values)
		if !ok {
			return nil, "", errUnreadable
		}
		statements, values, body = append(statements, Statement{query, values[1:]}), nil, body[1:]
	}
	after, ok := firstText(values)
	if !ok {
		return nil, "", errUnreadable
	}
	return statements, after, nil
}

func firstText(values []any) (text string, ok bool) {
	if len(values) > 0 {
		text, ok = values[0].(string)
	}
	return text, ok
}

// decodeValue returns the value at the start of b and its size, or a negative size.
func decodeValue(tag byte, b []byte) (value any, size int) {
	switch tag {
	case tagNull:
		return nil, 0
	case tagInt:
		if number, n := binary.Varint(b); n > 0 {
			return number, n
		}
	case tagText, tagBytes:
		length, n := binary.Uvarint(b)
		if n <= 0 || length > uint64(len(b)-n) {
			break
		}
		if size = n + int(length); tag == tagText {
			return string(b[n:size]), size
		}
		return b[n:size], size
	}
	return nil, -1
}
