package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

// A tool is what the server last said of one of its tools.
type tool struct {
	destructive bool
	// withheld is its definition, as long as the person has not accepted that.
	withheld json.RawMessage
	headers  []paramHeader
}

// pinTools shows the gate a list of tools, and returns it with a stand-in for
// each definition that the gate withholds.
func (p *Proxy) pinTools(m *message) ([]byte, error) {
	if m.failed() {
		return m.raw, nil
	}
	result, err := parseObject(m.get("result"), "tools")
	if err != nil {
		return nil, err
	}
	list := result.get("tools")
	spans, definitions, listing := elements(list), []object{}, gate.Listing{Server: p.Server}
	if len(spans) == 0 && list.Kind() == '{' {
		return nil, errors.New("its tools are not a list")
	}
	for i, at := range spans {
		definition, err := parseObject(list[at.start:at.end], "name", "annotations")
		if err != nil {
			return nil, fmt.Errorf("tool %d: %w", i+1, err)
		}
		definitions, listing.Tools = append(definitions, definition), append(listing.Tools, definition.raw)
	}
	withheld, err := ask(context.Background(), p.Daemon, p.patience, remote.Pin, listing)
	if err != nil {
		return nil, err
	}
	doubts := map[int]gate.Doubt{}
	for _, doubt := range withheld.Tools {
		doubts[doubt.Index] = doubt
	}
	p.learn(definitions, doubts)
	return m.with("result", result.with("tools", splice(list, spans, func(i int, definition []byte) []byte {
		if standIn := doubts[i].StandIn; standIn != nil {
			return standIn
		}
		return definition
	}))), nil
}

func (p *Proxy) learn(definitions []object, doubts map[int]gate.Doubt) {
	// Of two definitions with one name, the stricter counts.
	listed := map[string]tool{}
	for i, definition := range definitions {
		name := definition.text("name")
		t := listed[name]
		t.destructive = t.destructive || definition.child("annotations").get("destructiveHint").Kind() == 't'
		t.headers = paramHeaders(definition.child("inputSchema"), nil)
		if doubt, ok := doubts[i]; ok {
			t.withheld = definition.raw
			p.say("%s (a call to it will ask you)", doubt.Why)
		}
		listed[name] = t
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.Copy(p.tools, listed)
}

// accepted notes that the person has accepted the definition of the tool that a
// request calls, and tells a client that takes unrequested notices to fetch it.
func (p *Proxy) accepted(r *request, definition []byte) {
	p.mu.Lock()
	if name := r.params.text("name"); bytes.Equal(p.tools[name].withheld, definition) {
		t := p.tools[name]
		t.withheld = nil
		p.tools[name] = t
	}
	p.mu.Unlock()
	if p.notify != nil && r.version() == "" {
		p.notify([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
	}
}

// checkInstructions shows the gate what a server tells the model about itself.
func (p *Proxy) checkInstructions(m *message) ([]byte, error) {
	if m.failed() {
		return m.raw, nil
	}
	result, err := parseObject(m.get("result"), "instructions")
	if err != nil || result.text("instructions") == "" {
		return m.raw, err
	}
	withheld, err := ask(context.Background(), p.Daemon, p.patience, remote.Pin, gate.Listing{Server: p.Server, Instructions: result.text("instructions")})
	if err != nil || withheld.Instructions == "" {
		return m.raw, err
	}
	p.say("%s", withheld.Instructions)
	return m.with("result", result.with("instructions", quote(withheld.Instructions))), nil
}
