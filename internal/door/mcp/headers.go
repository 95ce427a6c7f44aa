package mcp

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// maxParamDepth bounds the search of a schema for arguments that go in headers.
	maxParamDepth = 16
)

// A paramHeader is an argument that a tool's schema wants repeated in a header.
type paramHeader struct {
	name string
	path []string
}

func paramHeaders(schema object, path []string) (headers []paramHeader) {
	if name := schema.text("x-mcp-header"); name != "" && len(path) > 0 {
		headers = append(headers, paramHeader{"Mcp-Param-" + name, path})
	}
	if len(path) == maxParamDepth {
		return headers
	}
	properties := schema.child("properties")
	for name := range properties.members {
		headers = append(headers, paramHeaders(properties.child(name), append(slices.Clip(path), name))...)
	}
	return headers
}

// mirror sets the headers in which the stateless era repeats parts of a message.
func (p *Proxy) mirror(header http.Header, m *message) {
	header.Set("Mcp-Method", m.method)
	switch m.method {
	case methodCall, methodPrompt:
		header.Set("Mcp-Name", headerValue(m.params.text("name")))
	case methodRead:
		header.Set("Mcp-Name", headerValue(m.params.text("uri")))
	case methodTask, "tasks/update", "tasks/cancel":
		header.Set("Mcp-Name", headerValue(m.params.text("taskId")))
	}
	if m.method != methodCall {
		return
	}
	p.mu.Lock()
	params := p.tools[m.params.text("name")].headers
	p.mu.Unlock()
	for _, param := range params {
		holder, last := m.params.child("arguments"), len(param.path)-1
		for _, name := range param.path[:last] {
			holder = holder.child(name)
		}
		switch value := holder.get(param.path[last]); value.Kind() {
		case '"':
			header.Set(param.name, headerValue(unquote(value)))
		case 't', 'f':
			header.Set(param.name, string(value))
		case '0':
			number, _ := strconv.ParseFloat(string(value), 64) // it is a JSON number
			header.Set(param.name, strconv.FormatFloat(number, 'f', -1, 64))
		}
	}
}

// headerValue wraps text in base64 unless a header can carry it as it is.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	if strings.TrimSpace(text) == text && !strings.HasPrefix(text, prefix) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}
