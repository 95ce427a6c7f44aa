package models

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/config"
)

// maxBody is the size of the largest request, and of the largest reply or event
// whose usage is read.
const maxBody = 32 << 20

// A request is a client's bytes, and the little that Belay reads from them.
type request struct {
	body []byte
	size int64
	// model is the name that stands, quoted, in body[from:to].
	model    string
	from, to int64

	stream bool
	// maxOutput is the limit on each of so many choices, or zero.
	maxOutput, choices int64
	// stored reports that the provider keeps the earlier turns.
	stored bool
	// said holds the content of each of the user's messages, and last reports
	// that one of them ends the conversation.
	said []jsontext.Value
	last bool
}

func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), maxBody)) + bytes.MinRead)
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, failf(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB", maxBody>>20)
	}
	q := &request{body: body.Bytes(), size: int64(body.Len())}
	if err = cmp.Or(err, q.parse()); err != nil {
		return nil, failf(http.StatusBadRequest, "the request cannot be read: %.300v", err)
	}
	return q, nil
}

// JavaScript can send half a surrogate pair.
func lenient() jsontext.Options { return jsontext.AllowInvalidUTF8(true) }

// parse refuses a member that stands twice, even in another letter case, as the
// provider might read the one that Belay did not.
func (q *request) parse() error {
	d := jsontext.NewDecoder(bytes.NewBuffer(q.body), lenient(), jsontext.AllowDuplicateNames(true))
	seen := map[string]bool{}
	err := members(d, func(name string) error {
		folded := strings.ToLower(strings.ToUpper(name))
		if seen[folded] {
			return fmt.Errorf("it has %.40q twice", name)
		}
		seen[folded] = true
		if err := q.member(d, folded); err != nil {
			return fmt.Errorf("%.40s: %w", name, err)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(bytes.TrimSpace(q.body[d.InputOffset():])) > 0:
		return errors.New("text follows the JSON object")
	case q.model == "":
		return errors.New(`it names no model; "auto" lets Belay choose`)
	}
	return nil
}

// members calls read with the name of each member of the next object.
func members(d *jsontext.Decoder, read func(name string) error) error {
	if open, err := d.ReadToken(); err != nil || open.Kind() != '{' {
		return cmp.Or(err, errors.New("want a JSON object"))
	}
	for d.PeekKind() != '}' {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		if err := read(name.String()); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

func (q *request) member(d *jsontext.Decoder, name string) error {
	if (name == "messages" || name == "input") && d.PeekKind() == '[' {
		return q.messages(d)
	}
	value, err := q.next(d)
	if err != nil {
		return err
	}
	switch name {
	case "model":
		q.from, q.to = d.InputOffset()-int64(len(value)), d.InputOffset()
		return json.Unmarshal(value, &q.model)
	case "stream":
		return json.Unmarshal(value, &q.stream)
	case "max_tokens", "max_completion_tokens", "max_output_tokens":
		return raise(&q.maxOutput, value)
	case "n":
		return raise(&q.choices, value)
	case "previous_response_id", "conversation":
		q.stored = q.stored || value.Kind() != 'n'
	case "input":
		q.said, q.last = append(q.said, value), true
	}
	return nil
}

// next returns the next value as a part of the body, which later reads leave alone.
func (q *request) next(d *jsontext.Decoder) (jsontext.Value, error) {
	value, err := d.ReadValue()
	return q.body[d.InputOffset()-int64(len(value)) : d.InputOffset()], err
}

// raise reads a count into limit, unless that is already greater.
func raise(limit *int64, value jsontext.Value) error {
	var count float64
	if err := json.Unmarshal(value, &count); err != nil || count < 0 || count > config.MaxTokens {
		return fmt.Errorf("want a number from 0 to %d", int64(config.MaxTokens))
	}
	*limit = max(*limit, int64(count))
	return nil
}

func (q *request) messages(d *jsontext.Decoder) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		var role, content jsontext.Value
		err = members(d, func(name string) error {
			value, err := q.next(d)
			switch name {
			case "role":
				role = value
			case "content":
				content = value
			}
			return err
		})
		switch string(role) {
		case `"user"`:
			q.said, q.last = append(q.said, content), true
		case `"system"`, `"developer"`:
		default:
			q.last = false
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// words returns what a user wrote in a message's content, without tool results,
// images and the notes that a host adds.
func words(content jsontext.Value) string {
	type block struct {
		Text string `json:"text"`
	}
	blocks := []block{{}}
	var into any = &blocks
	if content.Kind() == '"' {
		into = &blocks[0].Text
	}
	_ = json.Unmarshal(content, into, lenient()) // what has another shape is for the provider to refuse
	var texts []string
	for _, b := range blocks {
		for rest := b.Text; rest != ""; {
			var text string
			text, rest, _ = strings.Cut(rest, "<system-reminder>")
			_, rest, _ = strings.Cut(rest, "</system-reminder>")
			texts = append(texts, strings.TrimSpace(text))
		}
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// renamed returns the body with another model's name, and its size. The reader
// lets go of a large body once it has been read.
func (q *request) renamed(model string) (io.ReadCloser, int64) {
	name, _ := jsontext.AppendQuote(nil, model) // the config is valid UTF-8
	parts, size := net.Buffers{q.body[:q.from], name, q.body[q.to:]}, q.size-(q.to-q.from)+int64(len(name))
	if size <= chunkSize {
		// net/http sends only this kind of reader in one packet with the headers.
		return io.NopCloser(bytes.NewReader(slices.Concat(parts...))), size
	}
	return io.NopCloser(&parts), size
}
