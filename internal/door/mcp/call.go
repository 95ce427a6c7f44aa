package mcp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/remote"
)

// judge puts a tool call to the gate. It returns what the model is told in
// place of a result, or "" if the call may go to the server.
func (p *Proxy) judge(r *request) (objection string) {
	name := r.params.text("name")
	var in remote.RelayRequest
	in.Since, in.HookID = p.started, cmp.Or(r.meta.text("claudecode/toolUseId"), r.meta.text("callId"))
	p.mu.Lock()
	listed, earlier := p.tools[name], p.resume(r)
	p.mu.Unlock()
	in.Call, in.Withheld = p.newCall(r, name, arguments(r)), listed.withheld
	in.Destructive = listed.destructive
	if earlier != nil {
		in.Call, in.Resumed = earlier.call, true
	}

	out, err := ask(r.ctx, p.Daemon, p.patience, remote.Relay, in)
	if err == nil && out.Answer == action.Ask {
		p.say("%s.%s waits for you: belay approve %s", p.Server, name, out.ID)
		in.Held, in.Hold = &out.Verdict, p.Hold.Seconds()
		held, cancel := context.WithCancel(r.ctx)
		defer cancel()
		defer context.AfterFunc(p.present, cancel)()
		out, err = ask(held, p.Daemon, p.Hold+p.patience, remote.Relay, in)
	}
	switch {
	case err != nil:
		return "Belay refuses: The call cannot be checked: " + err.Error() + ".\nInstead: Tell the person, who can run `belay doctor`."
	case !out.Answer.Proceeds():
		return cmp.Or(out.Explain(), "Belay refuses this call.")
	case earlier != nil:
		out = earlier.relayed
	case in.Withheld != nil && out.Answer == action.Allow:
		p.accepted(r, in.Withheld)
	}
	r.call, r.relayed = in.Call, out
	return ""
}

// newCall gives each call an id of its own, by which its result is joined to it.
func (p *Proxy) newCall(r *request, name string, input []byte) action.Call {
	id := "mcp-" + strconv.FormatInt(p.started.UnixMicro(), 36) + "-" + strconv.Itoa(r.serial)
	return action.Call{Caller: p.Caller, ID: id, Kind: action.Tool, Server: p.Server, Name: name, Input: input}
}

func arguments(r *request) []byte {
	if value := r.params.get("arguments"); value.Kind() == '{' {
		return value
	}
	return []byte("{}")
}

// A round identifies a call that the client will repeat with the input that its
// server asked for. The repeat is the same action, and is not asked about again.
type round struct{ tool, arguments, state string }

func roundOf(r *request, state string) round {
	input := jsontext.Value(arguments(r)).Clone()
	_ = input.Format(jsontext.ReorderRawObjects(true)) // what does not parse counts as it stands
	return round{r.params.text("name"), string(input), state}
}

// suspend notes that a call's result is a question to the client.
func (p *Proxy) suspend(r *request, state string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	makeRoom(p.rounds)
	p.rounds[roundOf(r, state)] = r
}

// resume returns, once, the call that a request goes on with. The lock is held.
func (p *Proxy) resume(r *request) *request {
	state := r.params.text("requestState")
	if state == "" && r.params.get("inputResponses") == nil {
		return nil
	}
	key := roundOf(r, state)
	earlier := p.rounds[key]
	delete(p.rounds, key)
	return earlier
}

// remarks returns what the model should be told of a call that went ahead.
func remarks(v action.Verdict, advice action.Advice) string {
	var said []string
	for _, text := range []string{v.Explain(), v.Note, advice.Agent} {
		if text != "" {
			said = append(said, text)
		}
	}
	return strings.Join(said, "\n\n")
}
