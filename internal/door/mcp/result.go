package mcp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
	"github.com/belay-dev/belay/internal/remote"
)

// report shows the gate what the model is about to read, and returns the
// response with the gate's advice applied.
func (p *Proxy) report(r *request, m *message) ([]byte, error) {
	member, parts := "result", readable(m.get("result"))
	if failed := m.get("error"); m.failed() {
		member, parts = "error", []span{{0, len(failed)}}
	}
	body := m.get(member)
	top := m.child(member)
	switch kind := top.text("resultType"); {
	case r.method == methodCall && kind == "input_required" && len(parts) == 0:
		p.suspend(r, top.text("requestState"))
		return m.raw, nil
	case r.method != methodCall && len(parts) == 0:
		return m.raw, nil
	}

	advice := action.Advice{Mask: r.relayed.Mask}
	if !r.relayed.Hooked {
		result := action.Result{Call: p.callOf(r), Output: textOf(body, parts), Status: action.Succeeded}
		if member == "error" || top.get("isError").Kind() == 't' {
			result.Status = action.Failed
		}
		// What has run is recorded even if the client has gone.
		reported, err := ask(context.Background(), p.Daemon, p.patience, remote.Report, remote.ResultRequest{Result: result})
		if err != nil {
			return nil, err
		}
		advice = reported.Advice
	}
	if advice.Person != "" {
		p.say("%s", advice.Person)
	}
	note := remarks(r.relayed.Verdict, advice)
	if !advice.Mask && note == "" {
		return m.raw, nil
	}
	if advice.Mask {
		body = splice(body, parts, func(_ int, value []byte) []byte { return jsonvalue.Mask(value) })
	}
	if note != "" {
		body = annotate(body, note)
	}
	return m.with(member, body), nil
}

// interrupted tells the gate of a tool call that may have run, and whose result
// the model will not get.
func (p *Proxy) interrupted(r *request) {
	if r.method != methodCall || r.relayed.Hooked {
		return
	}
	result := action.Result{Call: r.call, Status: action.Interrupted}
	if _, err := ask(context.Background(), p.Daemon, p.patience, remote.Report, remote.ResultRequest{Result: result}); err != nil {
		p.say("cannot record that a call was interrupted: %v", err)
	}
}

// callOf returns the call that a request stands for.
func (p *Proxy) callOf(r *request) action.Call {
	switch r.method {
	case methodCall:
		return r.call
	case methodRead:
		return p.newCall(r, "read_resource", fmt.Appendf(nil, `{"uri":%s}`, quote(r.params.text("uri"))))
	case methodPrompt:
		return p.newCall(r, "get_prompt", fmt.Appendf(nil, `{"name":%s}`, quote(r.params.text("name"))))
	}
	return p.newCall(r, "get_task", fmt.Appendf(nil, `{"task":%s}`, quote(r.params.text("taskId"))))
}

// forClient names the members that the client keeps to itself.
var forClient = []string{"_meta", "inputRequests", "requestState"}

// opaque names the members that hold a label, a handle or base64. Masking would
// break them, so they are left alone unless they hold words after all.
var opaque = []string{"blob", "cacheScope", "createdAt", "data", "lastUpdatedAt", "mimeType", "resultType", "role", "status", "taskId", "type"}

// readable returns the parts of a result that a model may be shown.
func readable(result []byte) (parts []span) {
	for d, name := newDecoder(result), ""; ; {
		container, length := d.StackIndex(d.StackDepth())
		kind := d.PeekKind()
		if container == '{' && length%2 == 0 || kind != '"' && name != "structuredContent" && !slices.Contains(forClient, name) {
			token, err := d.ReadToken()
			if err != nil {
				return parts
			}
			if name = ""; kind == '"' {
				name = token.String()
			}
			continue
		}
		at, err := next(d)
		switch {
		case err != nil:
			return parts
		case slices.Contains(forClient, name):
		case slices.Contains(opaque, name) && !strings.ContainsFunc(unquote(result[at.start:at.end]), func(r rune) bool { return r == ' ' || r > '~' }):
		default:
			parts = append(parts, at)
		}
		name = ""
	}
}

// textOf returns a result's parts as the model reads them. Structured content
// stays JSON, and is left out if it only repeats the text, as it mostly does.
func textOf(result []byte, parts []span) string {
	var texts []string
	var records [][]byte
	for _, at := range parts {
		if part := jsontext.Value(result[at.start:at.end]); part.Kind() == '"' {
			texts = append(texts, unquote(part))
		} else {
			records = append(records, part)
		}
	}
	plain := texts
	for _, record := range records {
		words := jsonvalue.Text(record)
		if len(records) > 1 || len(plain) != 1 || words != plain[0] && words != jsonvalue.Text([]byte(plain[0])) {
			texts = append(texts, jsonvalue.Output(action.Tool, record))
		}
	}
	return strings.Join(texts, "\n")
}

// annotate adds a note for the model to a result or an error, whatever its kind.
func annotate(body []byte, note string) []byte {
	o, _ := parseObject(body) // a note is added to as much as can be read
	if structured := o.get("structuredContent"); structured != nil {
		// Some hosts show the model only this, and check it against a schema.
		o, _ = parseObject(o.with("structuredContent", extendLongest(structured, note)))
	}
	for _, list := range []struct {
		name  string
		entry []byte
	}{
		{"content", textBlock(note)},
		{"contents", fmt.Appendf(nil, `{"uri":"belay:note","mimeType":"text/plain","text":%s}`, quote(note))},
		{"messages", fmt.Appendf(nil, `{"role":"user","content":%s}`, textBlock(note))},
	} {
		if array := o.get(list.name); array.Kind() == '[' {
			return o.with(list.name, appendElement(array, list.entry))
		}
	}
	if task := o.child("result"); task.get("content") != nil {
		return o.with("result", annotate(task.raw, note))
	}
	if message := o.get("message"); message != nil {
		return o.with("message", extendLongest(message, note))
	}
	return o.raw
}

func appendElement(array, element []byte) []byte {
	open := bytes.TrimSpace(array[:len(array)-1])
	if len(open) > len("[") {
		element = append([]byte(","), element...)
	}
	return slices.Concat(open, element, []byte("]"))
}

// extendLongest adds a note to the longest string in a value.
func extendLongest(value jsontext.Value, note string) []byte {
	parts := slices.DeleteFunc(readable(value), func(at span) bool { return value[at.start] != '"' })
	if len(parts) == 0 {
		return value
	}
	longest := slices.MaxFunc(parts, func(a, b span) int { return cmp.Compare(a.end-a.start, b.end-b.start) })
	return splice(value, []span{longest}, func(_ int, text []byte) []byte { return quote(unquote(text) + "\n\n" + note) })
}
