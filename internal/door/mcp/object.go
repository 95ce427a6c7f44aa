package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A span is where a value lies in a JSON text.
type span struct{ start, end int }

// An object is a JSON object that can be changed in one place and keep its other bytes.
type object struct {
	raw []byte
	// members maps each folded name to its value.
	members map[string]span
}

func newDecoder(raw []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// next reads a value and returns where it lies.
func next(d *jsontext.Decoder) (span, error) {
	value, err := d.ReadValue()
	end := int(d.InputOffset())
	return span{end - len(value), end}, err
}

// fold returns a name as the most lenient JSON reader would match it.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// parseObject reads an object of which the caller will use the known members.
// Readers differ on which of two names wins, and on whether letter case counts,
// so it refuses an object that two of them could read differently. With that
// error it still returns the members.
func parseObject(raw []byte, known ...string) (o object, unclear error) {
	o = object{raw: raw, members: map[string]span{}}
	d := newDecoder(raw)
	if token, err := d.ReadToken(); err != nil {
		return o, err
	} else if token.Kind() != '{' {
		return o, errors.New("it is not a JSON object")
	}
	for {
		token, err := d.ReadToken()
		if err != nil {
			return o, err
		}
		if token.Kind() == '}' {
			break
		}
		name := token.String()
		folded := fold(name)
		if _, again := o.members[folded]; again {
			unclear = fmt.Errorf("it has the member %.40q twice, if letter case is ignored", name)
		} else if i := slices.IndexFunc(known, func(k string) bool { return k != name && strings.EqualFold(k, folded) }); i >= 0 {
			unclear = fmt.Errorf("its member %q should be spelt %q", name, known[i])
		}
		value, err := next(d)
		if err != nil {
			return o, err
		}
		o.members[folded] = value
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return o, errors.New("something follows the JSON object")
	}
	return o, unclear
}

// get returns a member's value, or nil.
func (o object) get(name string) jsontext.Value {
	if at, ok := o.members[fold(name)]; ok {
		return o.raw[at.start:at.end:at.end]
	}
	return nil
}

// text returns a member's value if that is a string.
func (o object) text(name string) string { return unquote(o.get(name)) }

// child returns as much as can be read of a member that is an object.
func (o object) child(name string) object {
	child, _ := parseObject(o.get(name)) // nothing is forwarded on its strength alone
	return child
}

// with returns the object's text with the value of one of its members replaced.
func (o object) with(name string, value []byte) []byte {
	return splice(o.raw, []span{o.members[fold(name)]}, func(int, []byte) []byte { return value })
}

// splice returns raw with each span, in order, replaced by what edit makes of it.
func splice(raw []byte, spans []span, edit func(i int, value []byte) []byte) (edited []byte) {
	copied := 0
	for i, at := range spans {
		edited = append(append(edited, raw[copied:at.start]...), edit(i, raw[at.start:at.end:at.end])...)
		copied = at.end
	}
	return append(edited, raw[copied:]...)
}

// elements returns where the elements of a valid array lie.
func elements(array []byte) (spans []span) {
	d := newDecoder(array)
	if token, _ := d.ReadToken(); token.Kind() != '[' {
		return nil
	}
	for d.PeekKind() != ']' {
		at, err := next(d)
		if err != nil {
			break
		}
		spans = append(spans, at)
	}
	return spans
}

// unquote returns a JSON string's text, or "" for any other value.
func unquote(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // invalid UTF-8 is replaced
	return string(text)
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}
