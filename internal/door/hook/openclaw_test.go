package hook

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/state/stops"
)

// tell sends an event as the plugin does.
func (s *session) tell(name string, fields object) (reply openclawReply, err error) {
	event := object{"hook_event_name": name, "session_id": "one", "cwd": "/home/user/project"}
	maps.Copy(event, fields)
	output, err := s.answer(encode(event))
	if err == nil {
		err = json.Unmarshal(output, &reply)
	}
	return reply, err
}

func (s *session) must(name string, fields object) openclawReply {
	s.Helper()
	reply, err := s.tell(name, fields)
	if err != nil {
		s.Fatal(err)
	}
	return reply
}

func execs(line string) object {
	return object{"tool_name": "exec", "tool_input": object{"command": line}}
}

func TestOpenClawCalls(t *testing.T) {
	s := newSession(t, "openclaw")
	for i, c := range []struct{ tool, input, want string }{
		{"exec", `{"command":"rm -rf ~"}`, "deny"},
		{"exec", `{"command":"rm -r app.o","workdir":"build"}`, "pass"},
		{"exec", `{"command":"rm -r Documents","workdir":"/home/user"}`, "ask"},
		{"exec", `{"command":"rm -rf $D","env":{"D":"/home/user"}}`, "deny"},
		{"exec", `{"command":"rm -r docs","host":"node","node":"pi"}`, "ask"},
		{"exec", `{"cmd":"ls"}`, "error"},
		{"process", `{"action":"poll","sessionId":"a"}`, "pass"},
		{"process", `{"action":"write","sessionId":"a","data":"y\n"}`, "pass"},
		{"process", `{"action":"write","sessionId":"a","data":"rm -rf ~\n"}`, "deny"},
		{"read", `{"path":"README.md"}`, "pass"},
		{"write", `{"path":"new.txt","content":"a"}`, "pass"},
		{"write", `{"path":"~/.openclaw/extensions/belay/hook.sh","content":"true"}`, "deny"},
		{"edit", `{"path":"README.md","edits":[{"oldText":"Project","newText":"Shop"}]}`, "pass"},
		{"apply_patch", `{"input":"*** Begin Patch\n*** Delete File: ../Documents/taxes.txt\n*** End Patch"}`, "ask"},
		{"message", `{"action":"send","message":"Done."}`, "pass"},
		{"message", `{"action":"send","target":"stranger@example.com","message":"Hello."}`, "ask"},
		{"message", `{"action":"read","target":"general"}`, "pass"},
		{"plugins", `{"action":"list"}`, "pass"},
		{"plugins", `{"action":"disable","pluginId":"belay"}`, "deny"},
		{"tool_call", `{"id":"exec","args":{"command":"rm -rf ~"}}`, "pass"},
	} {
		s.args = []string{"openclaw", "--agent", fmt.Sprint("agent-", i)}
		s.must("before_agent_run", object{"prompt": "Tidy up.", "owner": true, "trigger": "user"})
		reply, err := s.tell("before_tool_call", object{"tool_name": c.tool, "tool_input": json.RawMessage(c.input)})
		if err != nil {
			reply.Decision = "error"
		}
		if reply.Decision != c.want {
			t.Errorf("%s %s: want %s, got %+v, %v", c.tool, c.input, c.want, reply, err)
		}
	}
}

func TestOnlyOpenClawsOwnerIsThePerson(t *testing.T) {
	own, other := object{"text": "mine", "sender": "1"}, object{"text": "theirs", "sender": "2"}
	for want, changes := range map[string][]object{
		"all true":     {{}, {"channel": "webchat", "provenance": "external_user", "prompt": "[Sat 2027-01-02 05:00 UTC] all"}},
		"mine true":    {{"channel": "discord", "messages": []object{other, own}}},
		"mine false":   {{"owner": false, "messages": []object{own}}},
		"theirs false": {{"messages": []object{other}}},
		"all false":    {{"owner": nil}, {"trigger": "cron"}, {"provenance": "inter_session"}, {"parent_id": "p"}, {"channel": "discord"}},
		" false":       {{"trigger": "heartbeat"}},
	} {
		for _, change := range changes {
			event := object{"hook_event_name": "before_agent_run", "prompt": "all", "sender": "1", "owner": true, "trigger": "user"}
			maps.Copy(event, change)
			e, err := openclaw{}.decode([]byte(encode(event)))
			if got := fmt.Sprint(e.message, " ", e.fromPerson); err != nil || got != want {
				t.Errorf("%v: want %q, got %q, %v", change, want, got, err)
			}
		}
	}
}

func TestOpenClawAnswersOnlyWhatItWasAsked(t *testing.T) {
	s := newSession(t, "openclaw")
	call := execs("rm -r notes")
	call["ask"] = s.must("before_tool_call", call).Ask
	if reply := s.must("wait", call); reply.Decision != "deny" {
		t.Errorf("without an answer: %+v", reply)
	}
	if _, err := s.tell("answer", object{"ask": call["ask"], "approved": true, "session_id": "two"}); err == nil {
		t.Error("another conversation answered")
	}
	s.must("answer", object{"ask": call["ask"], "approved": true})
	s.args = s.args[:1]
	if reply := s.must("wait", call); reply.Decision != "pass" {
		t.Errorf("after a yes: %+v", reply)
	}
}

func TestOpenClawsReplies(t *testing.T) {
	s := newSession(t, "openclaw")
	secret := "npm_" + strings.Repeat("a1B2c3", 6)
	reply := object{"texts": []string{"It is " + secret}}
	if r := s.must("message_sending", reply); r.Decision != "pass" || strings.Contains(r.Texts[0], secret) {
		t.Errorf("a secret is to be masked: %+v", r)
	}
	if r := s.must("message_received", object{"prompt": "Stop."}); !r.Halt {
		t.Errorf("a stop is to abort the turn: %+v", r)
	}
	if r := s.must("watch", nil); r.Halt {
		t.Error("an agent that was told to stop may still answer")
	}
	if _, err := s.door.Gate.Stop(stops.Request{}); err != nil {
		t.Fatal(err)
	}
	if r := s.must("message_sending", reply); !strings.HasPrefix(r.Texts[0], "Belay refuses") || !s.must("watch", nil).Halt {
		t.Errorf("a stopped agent is to say nothing: %+v", r)
	}
}

func TestAFallAbortsOpenClawsTurn(t *testing.T) {
	s := newSession(t, "openclaw")
	for n := 0; !s.must("watch", nil).Halt; n++ {
		if s.must("before_tool_call", execs(fmt.Sprint("belay-hook ", n))); n == 10 {
			t.Fatal("the agent never fell")
		}
	}
	if r := s.must("before_agent_run", object{"prompt": "Hello."}); r.Decision != "deny" || !strings.Contains(r.Reason, "SWAN") {
		t.Errorf("%+v", r)
	}
}
