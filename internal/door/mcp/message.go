package mcp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The methods that the proxy knows.
const (
	methodCall        = "tools/call"
	methodList        = "tools/list"
	methodRead        = "resources/read"
	methodPrompt      = "prompts/get"
	methodTask        = "tasks/get"
	methodTaskResult  = "tasks/result"
	methodInitialize  = "initialize"
	methodDiscover    = "server/discover"
	methodListen      = "subscriptions/listen"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
)

// JSON-RPC's error codes.
const (
	codeInvalid  = -32600
	codeInternal = -32603
)

// A message is a request, a notification or a response.
type message struct {
	object
	// id is nil in a notification, and method is empty in a response.
	id     jsontext.Value
	method string
	// params and meta are read only from a client's messages.
	params, meta object
}

func (m *message) isRequest() bool { return m.method != "" && m.id != nil }

// failed reports whether a response is an error. Some servers write null for
// the member that does not apply.
func (m *message) failed() bool { return m.get("error") != nil && m.get("error").Kind() != 'n' }

// version returns the protocol revision that a request names, as each does in
// the stateless era.
func (m *message) version() string { return m.meta.text("io.modelcontextprotocol/protocolVersion") }

// parseMessage reads a message's envelope. With an error it still returns the
// id, if it got that far.
func parseMessage(raw []byte) (*message, error) {
	envelope, err := parseObject(raw, "jsonrpc", "id", "method", "params", "result", "error")
	m := &message{object: envelope, method: envelope.text("method")}
	id := envelope.get("id")
	if id.Kind() == '"' || id.Kind() == '0' {
		m.id = id
	}
	switch answers := m.get("result") != nil || m.get("error") != nil; {
	case jsontext.Value(raw).Kind() == '[':
		return m, errors.New("it is a batch; send each message by itself")
	case err != nil:
		return m, err
	case id != nil && m.id == nil && id.Kind() != 'n':
		return m, errors.New("its id is neither a string nor a number")
	case answers == (m.get("method") != nil), answers == (m.method != ""):
		return m, errors.New("it must have either a method, or else a result or an error")
	case m.failed() && m.get("result") != nil && m.get("result").Kind() != 'n':
		return m, errors.New("it has both a result and an error")
	}
	return m, nil
}

// parseClient reads a client's message. It accepts only what every server would
// read the same way, so that the call that is judged is the call that runs.
func parseClient(raw []byte) (*message, error) {
	m, err := parseMessage(raw)
	switch {
	case err != nil:
		return m, err
	case !utf8.Valid(raw):
		return m, errors.New("it is not UTF-8")
	case !jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true)):
		return m, errors.New("an object in it has the same member twice")
	}
	m.params, err = parseObject(m.get("params"), "name", "arguments", "_meta")
	m.meta = m.params.child("_meta")
	if fold(strings.TrimFunc(m.method, func(r rune) bool { return r <= ' ' })) != methodCall {
		return m, nil
	}
	switch arguments := m.params.get("arguments"); {
	case m.method != methodCall:
		return m, fmt.Errorf("its method %.40q should be spelt %q", m.method, methodCall)
	case m.id == nil:
		return m, errors.New("a tool call needs an id")
	case err != nil:
		return m, fmt.Errorf("params: %w", err)
	case m.params.text("name") == "":
		return m, errors.New("the call names no tool")
	case arguments != nil && arguments.Kind() != 'n':
		if _, err := parseObject(arguments); err != nil {
			return m, fmt.Errorf("arguments: %w", err)
		}
	}
	return m, nil
}

// idKey returns what two spellings of one id have in common.
func idKey(id jsontext.Value) string {
	if id.Kind() == '"' {
		return `"` + unquote(id)
	}
	if n, err := strconv.ParseFloat(string(id), 64); err == nil {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return string(id)
}

func reply(id jsontext.Value, member string, value []byte) []byte {
	if id == nil {
		id = jsontext.Value("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:%s}`, []byte(id), member, value)
}

// failure returns an error response.
func failure(id jsontext.Value, code int, text string) []byte {
	return reply(id, "error", fmt.Appendf(nil, `{"code":%d,"message":%s}`, code, quote(text)))
}

// unreadable returns the answer to a client's message that is not forwarded.
func unreadable(m *message, cause error) []byte {
	id := m.id
	if m.get("method") == nil {
		id = nil // it would be the id of one of the server's requests
	}
	return failure(id, codeInvalid, "Belay refuses this message: "+cause.Error())
}

// refusal answers a request in the server's place. For a tool call that is a
// result, as hosts show the model a failed result and may hide an error.
func refusal(m *message, text string) []byte {
	if m.method != methodCall {
		return failure(m.id, codeInternal, text)
	}
	era := ""
	if m.version() != "" {
		era = `"resultType":"complete",`
	}
	return reply(m.id, "result", fmt.Appendf(nil, `{%s"content":[%s],"isError":true}`, era, textBlock(text)))
}

func textBlock(text string) []byte {
	return fmt.Appendf(nil, `{"type":"text","text":%s}`, quote(text))
}
