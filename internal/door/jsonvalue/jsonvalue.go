// Package jsonvalue reads and rewrites the text in a tool's result, whatever
// shape its JSON has.
package jsonvalue

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// walk calls visit with each string in value that is not a member's name, and
// with where it ends and the name of its member, if it is one's value. It stops
// where value stops being JSON.
func walk(value []byte, visit func(name, quoted []byte, end int)) {
	d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for name := []byte(nil); ; {
		container, length := d.StackIndex(d.StackDepth())
		if d.PeekKind() != '"' {
			if _, err := d.ReadToken(); err != nil {
				return
			}
			continue
		}
		quoted, err := d.ReadValue()
		if err != nil {
			return
		}
		switch end := int(d.InputOffset()); {
		case container != '{':
			visit(nil, quoted, end)
		case length%2 == 0:
			name = value[end-len(quoted) : end]
		default:
			visit(name, quoted, end)
		}
	}
}

// Text returns the strings in a JSON value, one to a line.
func Text(value []byte) string {
	text := make([]byte, 0, len(value))
	if jsontext.Value(value).Kind() == '"' {
		if whole, err := jsontext.AppendUnquote(text, value); err == nil {
			return string(whole)
		}
	}
	walk(value, func(_, quoted []byte, _ int) {
		if len(quoted) > len(`""`) {
			text, _ = jsontext.AppendUnquote(text, quoted) // invalid UTF-8 is replaced
			text = append(text, '\n')
		}
	})
	return strings.TrimSuffix(string(text), "\n")
}

// Output returns a call's result as the model reads it. The record that an
// unknown tool returns stays JSON, since an address in a field is trusted where
// one in prose is not. Of MCP content blocks only the contents are kept.
func Output(kind action.Kind, value []byte) string {
	if first := jsontext.Value(value).Kind(); kind != action.Tool && kind != "" || first != '{' && first != '[' {
		return Text(value)
	}
	if !bytes.Contains(value, []byte(`"type":"text"`)) && !bytes.Contains(value, []byte(`"type": "text"`)) {
		return string(value)
	}
	return strings.TrimPrefix(Text(value), "text\n")
}

// Mask returns a JSON value of the same shape, with the secrets in its strings masked.
func Mask(value []byte) []byte {
	var masked, text []byte
	copied := 0
	walk(value, func(name, quoted []byte, end int) {
		text, _ = jsontext.AppendUnquote(text[:0], quoted)
		if clean := maskMember(string(name), string(text)); clean != string(text) {
			masked = append(masked, value[copied:end-len(quoted)]...)
			masked, _ = jsontext.AppendQuote(masked, clean)
			copied = end
		}
	})
	return append(masked, value[copied:]...)
}

// maskMember also masks text that only its quoted name shows to be a secret.
func maskMember(name, text string) string {
	if clean := redact.Secrets(text); clean != text || name == "" {
		return clean
	}
	opening := name + `: "`
	if clean, ok := strings.CutPrefix(redact.Secrets(opening+text+`"`), opening); ok {
		return strings.TrimSuffix(clean, `"`)
	}
	return text
}
