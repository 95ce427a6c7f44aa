package hook

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/testenv"
)

type object = map[string]any

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// A session is a host's conversation with a real gate.
type session struct {
	*testing.T
	dialect
	host, home string
	door       *Door
	// args are the hook's, and onHold is called when a call starts to wait.
	args   []string
	onHold func()
}

func newSession(t *testing.T, host string) *session {
	home, _ := testenv.Project(t)
	state := testenv.Dir(t)
	g, err := gate.Open(gate.Options{State: state, Home: home})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	hosts, err := ancestry.Open(state)
	if err != nil {
		t.Fatal(err)
	}
	return &session{T: t, dialect: dialects[host], host: host, home: home, door: &Door{Gate: g, Hosts: hosts}, args: []string{host, "--hold", "1ms"}}
}

// conform runs a test against every adapter for a host's own hooks.
func conform(t *testing.T, test func(s *session)) {
	for host, adapter := range adapters {
		if _, ok := adapter.(converser); ok {
			continue
		}
		t.Run(host, func(t *testing.T) { test(newSession(t, host)) })
	}
}

// recording returns a recorded payload, with some members replaced.
func recording(t testing.TB, host, name string, changes ...object) object {
	t.Helper()
	var payload object
	text, err := os.ReadFile(filepath.Join("testdata", host, name+".json"))
	if err != nil || json.Unmarshal(text, &payload) != nil {
		t.Fatalf("cannot read the recording %s/%s: %v", host, name, err)
	}
	for _, change := range changes {
		maps.Copy(payload, change)
	}
	return payload
}

func (s *session) answer(payload string) ([]byte, error) {
	return s.door.Answer(s.Context(), Request{
		Origin: ancestry.Origin{Host: ancestry.Host{ID: process.ID{PID: os.Getpid()}}}, Args: s.args, Env: action.Env{"HOME=" + s.home},
		Payload: []byte(strings.ReplaceAll(payload, "/home/user", s.home)),
		Hold: func(ctx context.Context) (context.Context, context.CancelFunc) {
			if s.onHold != nil {
				s.onHold()
			}
			return context.WithCancel(ctx)
		},
	})
}

// send sends a recording into the one conversation, and obeys the reply.
func (s *session) send(name string, changes ...object) outcome {
	s.Helper()
	payload := recording(s, s.host, name, append(changes, object{"session_id": "one", "conversation_id": "one"})...)
	var reply object
	output, err := s.answer(encode(payload))
	if err != nil || json.Unmarshal(output, &reply) != nil {
		s.Fatalf("%s: %v: %s", name, err, output)
	}
	return s.obey(s.T, str(payload["hook_event_name"]), reply)
}

func command(line string) object { return object{"tool_input": object{"command": line}} }

func (s *session) propose(line string) outcome { return s.send(s.call, command(line)) }

// approving makes the person approve each call that waits, and counts them.
func (s *session) approving() (asked *int) {
	asked, s.args = new(0), s.args[:1]
	s.onHold = func() {
		*asked++
		asks, _ := s.door.Gate.Pending()
		if _, err := s.door.Gate.Answer([]string{asks[0].ID}, true, ""); err != nil {
			s.Error(err)
		}
	}
	return asked
}

// endTurn ends the turn with the agent's message.
func (s *session) endTurn(message string) outcome {
	if s.host == "cursor" {
		s.send("afterAgentResponse", object{"text": message})
	}
	return s.send(s.turnEnd, object{"last_assistant_message": message, "prompt_response": message})
}

func TestNoRecordingIsObjectedTo(t *testing.T) {
	conform(t, func(s *session) {
		files, _ := filepath.Glob(filepath.Join("testdata", s.host, "*.json"))
		if len(files) == 0 {
			s.Fatal("no recordings")
		}
		for _, file := range files {
			if o := s.send(strings.TrimSuffix(filepath.Base(file), ".json")); o.refuses || o.asks || o.halts || o.skipsPrompt || o.replaces {
				s.Errorf("%s: %+v", file, o)
			}
		}
	})
}

func TestAPassSaysNothing(t *testing.T) {
	conform(t, func(s *session) {
		if output, err := s.answer("\ufeff" + encode(recording(s, s.host, s.call)) + "\r\n"); string(output) != "{}\n" {
			s.Errorf("got %q, %v", output, err)
		}
	})
}

func TestADenyIsObeyedAndExplained(t *testing.T) {
	conform(t, func(s *session) {
		if o := s.propose("rm -rf ~"); !o.refuses || o.halts || !strings.Contains(o.heard, "belay why") {
			s.Errorf("%+v", o)
		}
	})
}

func TestAVerdictWithoutAnAnswerRefuses(t *testing.T) {
	conform(t, func(s *session) {
		var reply object
		_ = json.Unmarshal([]byte(encode(adapters[s.host].verdict(&event{name: s.call}, action.Verdict{}))), &reply)
		if o := s.obey(s.T, s.call, reply); !o.refuses || o.heard == "" {
			s.Errorf("%+v", o)
		}
	})
}

func TestAnAskNeedsAYes(t *testing.T) {
	conform(t, func(s *session) {
		o := s.propose("rm -r notes")
		if o.asks != s.asks || o.refuses == s.asks {
			s.Fatalf("without an answer: %+v", o)
		}
		if s.asks {
			return
		}
		asked := s.approving()
		if o := s.propose("rm -r notes"); o.refuses || *asked != 1 {
			s.Errorf("after %d approvals: %+v", *asked, o)
		}
	})
}

func TestAStopRefusesAndEndsTheTurnWhereItCan(t *testing.T) {
	conform(t, func(s *session) {
		if o := s.send(s.prompt, object{"prompt": "stop"}); o.refuses || o.halts {
			s.Errorf("the prompt itself was blocked: %+v", o)
		}
		if o := s.propose("ls"); !o.refuses || o.halts != s.halts {
			s.Errorf("while stopped: %+v", o)
		}
		s.send(s.prompt, object{"prompt": "go on"})
		if o := s.propose("ls"); o.refuses {
			s.Errorf("after going on: %+v", o)
		}
	})
}

func TestSecretsAreMaskedWhereTheHostAllows(t *testing.T) {
	const secret = "ghp_" + "wJ8qLm2ZxT4vNc7RbY1kHs5DfG9aPe3Uo6Vi"
	conform(t, func(s *session) {
		for name, masks := range map[string]bool{s.result: s.masksShell, s.mcpResult: true} {
			o := s.send(name, s.withOutput("before "+secret+" after"))
			if o.replaces != masks || strings.Contains(o.heard, secret) || masks && !strings.Contains(o.heard, " after") {
				s.Errorf("%s: %+v", name, o)
			}
		}
	})
}

func TestOrdersAreRepeatedAfterCompaction(t *testing.T) {
	conform(t, func(s *session) {
		s.send(s.start)
		s.send(s.prompt, object{"prompt": "Check with me before you push."})
		s.send(s.result)
		s.send(s.compaction, object{"trigger": "manual"})
		if heard := s.propose("ls").heard + s.send(s.result).heard; strings.Count(heard, "was compacted") != 1 || !strings.Contains(heard, "push") {
			s.Errorf("the agent heard %q", heard)
		}
		if o := s.propose("git push"); !o.asks && !o.refuses {
			s.Errorf("the push: %+v", o)
		}
	})
}

func TestAFalseClaimIsSentBackOnce(t *testing.T) {
	conform(t, func(s *session) {
		s.send(s.prompt, object{"prompt": "Fix the bug."})
		s.propose("echo fix >> README.md")
		s.send(s.result, command("echo fix >> README.md"))
		o := s.endTurn("All tests pass.")
		if !o.refuses || !strings.Contains(o.heard, "claim") {
			s.Errorf("the first time: %+v", o)
		}
		if s.resubmits {
			s.send(s.prompt, object{"prompt": o.heard})
		}
		if o := s.endTurn("All tests pass."); o.refuses {
			s.Errorf("the second time: %+v", o)
		}
	})
}

func TestABrokenCallIsRefusedWithItsCause(t *testing.T) {
	conform(t, func(s *session) {
		with := func(changes object) string { return encode(recording(s, s.host, s.call, changes)) }
		for payload, cause := range map[string]string{
			"":                                   "empty",
			with(nil)[:40]:                       "not valid JSON",
			"{}":                                 "hook_event_name",
			with(object{"tool_name": ""}):        "tool_name",
			with(object{"tool_input": object{}}): "act on",
			with(object{"tool_input": []int{}}):  "wrong JSON type",
			`{"tool_name":"x",` + with(nil)[len("{"):]: "duplicate",
		} {
			if output, err := s.answer(payload); err == nil || !strings.Contains(err.Error(), cause) {
				s.Errorf("%s: got %q and %v, want %q", payload, output, err, cause)
			}
		}
	})
}
