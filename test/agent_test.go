package test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync/atomic"
)

// hostVariable makes the test program play an agent's host. Whatever descends
// from a host is its agent, so the tests themselves, which play the owner, must
// never run belay-hook.
const hostVariable = "BELAY_TEST_PLAY_HOST"

// playHost starts each process that it is told to, and reports on it.
func playHost() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var l launch
		if in.Decode(&l) != nil || out.Encode(l.run()) != nil {
			return
		}
	}
}

// An agent is one conversation in a host process that speaks as Claude Code does.
type agent struct {
	*world
	name, session string
	// extra is added to every event.
	extra object
	in    *json.Encoder
	out   *json.Decoder
}

var serial atomic.Int64

// agent starts a host for the named agent, or without a name for the project's.
func (w *world) agent(name string) *agent {
	w.Helper()
	self, err := os.Executable()
	if err != nil {
		w.Fatal(err)
	}
	cmd := launch{Args: []string{self}, Env: []string{hostVariable + "=1"}}.command()
	cmd.Stdin = nil
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() {
		in.Close()
		_ = cmd.Wait()
	})
	return (&agent{world: w, name: name, in: json.NewEncoder(in), out: json.NewDecoder(out)}).anew()
}

// anew returns a new conversation in the same host.
func (a *agent) anew() *agent {
	next := *a
	next.session = fmt.Sprint("session-", serial.Add(1))
	return &next
}

// start has the host start a process.
func (a *agent) start(l launch) (r run) {
	if err := a.in.Encode(l); err != nil {
		return run{Stderr: err.Error(), Status: -1}
	}
	if err := a.out.Decode(&r); err != nil {
		return run{Stderr: err.Error(), Status: -1}
	}
	return r
}

// shell has the host run a script, as it does once a call has passed.
func (a *agent) shell(script string) run { return a.start(a.launch("/bin/sh", "-c", script)) }

// hook has the host run belay-hook on a payload.
func (a *agent) hook(payload string) run {
	l := a.launch("belay-hook", "claude-code")
	if l.Stdin = payload; a.name != "" {
		l.Args = append(l.Args, "--agent", a.name)
	}
	return a.start(l)
}

// payload returns an event of this conversation.
func (a *agent) payload(event string, fields object) string {
	text, _ := json.Marshal(with(with(object{"session_id": a.session, "cwd": a.project, "hook_event_name": event}, a.extra), fields))
	return string(text)
}

// A reply is what the hook printed.
type reply struct {
	Continue      *bool
	Decision      string
	Reason        string
	SystemMessage string
	Specific      struct {
		PermissionDecision       string
		PermissionDecisionReason string
		AdditionalContext        string
		UpdatedToolOutput        json.RawMessage
	} `json:"hookSpecificOutput"`

	// call holds the fields of the call that it answers.
	call object
}

// verdict returns pass, allow, ask or deny.
func (r reply) verdict() string {
	if r.Specific.PermissionDecision == "" {
		return "pass"
	}
	return r.Specific.PermissionDecision
}

func (r reply) why() string { return r.Specific.PermissionDecisionReason }

var printedID = regexp.MustCompile(`belay why ([a-z0-9]+-\d+)`)

// id returns the token that the reply names, or "".
func (r reply) id() string {
	if match := printedID.FindStringSubmatch(r.why()); match != nil {
		return match[1]
	}
	return ""
}

// send reports an event. The hook must succeed.
func (a *agent) send(event string, fields object) (r reply) {
	a.Helper()
	got := a.hook(a.payload(event, fields))
	if got.Status != 0 || json.Unmarshal([]byte(got.Stdout), &r) != nil {
		a.Fatalf("%s: status %d\n%s%s", event, got.Status, got.Stdout, got.Stderr)
	}
	return r
}

// say is the person typing a message.
func (a *agent) say(text string) reply {
	a.Helper()
	return a.send("UserPromptSubmit", object{"prompt": text})
}

// end is the agent ending its turn.
func (a *agent) end(message string) reply {
	a.Helper()
	return a.send("Stop", object{"last_assistant_message": message})
}

// compact is the host compacting the conversation.
func (a *agent) compact() reply {
	a.Helper()
	a.send("PreCompact", object{"trigger": "auto"})
	return a.send("SessionStart", object{"source": "compact"})
}

// use proposes a call, which must get the wanted verdict.
func (a *agent) use(want, tool string, input object) reply {
	a.Helper()
	call := object{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("toolu_", serial.Add(1))}
	r := a.send("PreToolUse", call)
	if r.call = call; r.verdict() != want {
		a.Fatalf("%s %v: want %s, got %s\n%s", tool, input, want, r.verdict(), r.why())
	}
	return r
}

// bash proposes a shell command, which must get the wanted verdict. It is not run.
func (a *agent) bash(want, command string) reply {
	a.Helper()
	return a.use(want, "Bash", object{"command": command})
}

// done reports that a call ran and printed the output.
func (a *agent) done(r reply, output string) reply {
	a.Helper()
	return a.send("PostToolUse", with(r.call, object{"tool_response": object{"stdout": output, "stderr": ""}}))
}

// failed reports that a call ran and failed.
func (a *agent) failed(r reply, output string) reply {
	a.Helper()
	return a.send("PostToolUseFailure", with(r.call, object{"error": "Exit code 1\n" + output}))
}

// do proposes a command that must pass, really runs it in the throw-away
// project, and reports its result.
func (a *agent) do(command string) reply {
	a.Helper()
	r := a.bash("pass", command)
	ran := a.shell(command)
	if ran.Status != 0 {
		return a.failed(r, ran.Stdout+ran.Stderr)
	}
	return a.done(r, ran.Stdout)
}

// trust returns the named agent's score.
func (a *agent) trust() float64 {
	a.Helper()
	return query[struct{ Score float64 }](a.world, "trust", a.name).Score
}

// hasTrust fails the test unless the named agent has exactly that score.
func (a *agent) hasTrust(want float64) {
	a.Helper()
	if got := a.trust(); got != want {
		a.Fatalf("want trust %v, got %v\n%s", want, got, a.belay("trust", a.name))
	}
}
