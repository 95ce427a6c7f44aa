package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
)

// An event is one server-sent event.
type event struct {
	// raw is all of it as it came, and fields the lines of it that are not data.
	raw, fields []byte
	data        []byte
	id          string
}

// with returns the event with other data, or with none.
func (e *event) with(data []byte) []byte {
	switch {
	case bytes.Equal(data, e.data):
		return e.raw
	case data == nil:
		return append(e.fields, '\n')
	}
	return append(append(append(e.fields, "data: "...), oneLine(data)...), "\n\n"...)
}

// readEvents calls take with each event of a stream, until take fails.
func readEvents(stream io.Reader, take func(*event) error) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxMessage)
	lines.Split(splitEventLines())
	for e, first := new(event), true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		if e.raw = append(e.raw, line...); len(e.raw) > maxMessage {
			return errOversize
		}
		line = bytes.TrimRight(line, "\r\n")
		name, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0:
			e.data = bytes.TrimSuffix(e.data, []byte("\n"))
			if err := take(e); err != nil {
				return err
			}
			e = new(event)
		case string(name) == "data":
			e.data = append(append(e.data, value...), '\n')
		default:
			if string(name) == "id" {
				e.id = string(value)
			}
			e.fields = append(append(e.fields, line...), '\n')
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errOversize
	}
	return lines.Err()
}

// splitEventLines splits after each CRLF, LF or CR. It writes a lone CR as LF,
// so that clients which do not know that ending read the same lines.
func splitEventLines() bufio.SplitFunc {
	searched, afterCR := 0, false
	return func(data []byte, _ bool) (advance int, line []byte, err error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1 // the rest of a CRLF that came in two reads
		}
		from := max(start, searched)
		i := bytes.IndexAny(data[from:], "\r\n")
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := from + i + 1
		searched, afterCR = 0, false
		switch {
		case bytes.HasPrefix(data[end-1:], []byte("\r\n")):
			end++
		case data[end-1] == '\r':
			data[end-1], afterCR = '\n', true
		}
		return end, data[start:end], nil
	}
}

func isEventStream(response *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind == "text/event-stream"
}

// readBody reads a body that is one message.
func readBody(body io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
	if len(raw) > maxMessage {
		return raw, errOversize
	}
	return raw, err
}
