package hook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/testenv"
)

func decode(t *testing.T, host, name string, changes ...object) *event {
	t.Helper()
	e, err := adapters[host].decode([]byte(encode(recording(t, host, name, changes...))))
	if err != nil {
		t.Fatalf("%s/%s with %v: %v", host, name, changes, err)
	}
	return e
}

func TestCalls(t *testing.T) {
	for _, c := range []struct{ host, tool, input, want string }{
		{"claude-code", "mcp__fs__read__all", `{}`, "tool fs read__all"},
		{"claude-code", "mcp__x__Bash", `{"command":"ls"}`, "tool x Bash"},
		{"claude-code", "Edit", `{"file_path":"/a","old_string":"x","new_string":"y"}`, "edit /a [{x y false}]"},
		{"claude-code", "Grep", `{"pattern":"x"}`, "list ."},
		{"claude-code", "TodoWrite", `{}`, "bookkeeping"},
		{"codex", "apply_patch", `{"command":"*** Begin Patch"}`, "patch *** Begin Patch"},
		{"codex", "view_image", `{"path":"a.png"}`, "read a.png"},
		{"codex", "multi_agent_v1send_input", `{}`, "bookkeeping"},
		{"codex", "mcp__chat__send_input", `{}`, "tool chat send_input"},
		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"docs"}`, "shell ls in ./docs"},
		{"gemini", "read_file", `{"file_path":".env"}`, "read .env"},
		{"gemini", "read_many_files", `{"include":["it's","*.pem"]}`, `shell cat -- 'it'\''s' ''*'.pem'`},
		{"gemini", "grep_search", `{"pattern":"x","dir_path":"/etc"}`, "read /etc"},
		{"gemini", "grep_search", `{"pattern":"x","names_only":true}`, "list ."},
		{"gemini", "write_file", `{"file_path":"a","content":"x"}`, "write a x"},
		{"gemini", "replace", `{"file_path":"a","old_string":"x","new_string":"y","allow_multiple":true}`, "edit a [{x y true}]"},
		{"gemini", "replace", `{"file_path":"a","old_string":"","new_string":"y"}`, "write a y"},
		{"gemini", "web_fetch", `{"prompt":"Read https://a.example"}`, "web https://a.example Read https://a.example"},
		{"gemini", "web_fetch", `{"prompt":"https://a.example or https://b.example"}`, "shell curl -- 'https://a.example' 'https://b.example'"},
		{"gemini", "write_todos", `{}`, "bookkeeping"},
		{"cursor", "Shell", `{"command":"ls","cwd":"/srv"}`, "shell ls in /srv"},
		{"cursor", "Delete", `{"file_path":"a; *"}`, "shell rm -r -- 'a; *'"},
		{"cursor", "Write", `{"file_path":"/a","content":"x"}`, "write /a x"},
		{"cursor", "MCP:Delete", `"{\"id\":1}"`, "tool mcp Delete"},
	} {
		e := decode(t, c.host, dialects[c.host].call, object{"tool_name": c.tool, "tool_input": json.RawMessage(c.input)})
		words := []string{string(e.Kind), e.Command, e.Path, e.URL, e.Text}
		if e.Server != "" {
			words = append(words, e.Server, e.Name)
		}
		if e.Edits != nil {
			words = append(words, fmt.Sprint(e.Edits))
		}
		if e.Dir != "/home/user/project" {
			words = append(words, "in", e.Dir)
		}
		got := strings.ReplaceAll(strings.Join(strings.Fields(strings.Join(words, " ")), " "), "/home/user/project", ".")
		if got != c.want || e.Input[0] != '{' {
			t.Errorf("%s %s %s: got %q with input %s, want %q", c.host, c.tool, c.input, got, e.Input, c.want)
		}
	}
}

func TestResults(t *testing.T) {
	const listing = "Allowed directories:\n/home/user/project"
	response := func(value any) object { return object{"tool_response": value} }
	shell := func(text string) object { return response(object{"llmContent": text}) }
	for _, c := range []struct {
		host, name string
		change     object
		status     action.Status
		output     string // its end
	}{
		{"claude-code", "PostToolUse", nil, action.Succeeded, "hello"},
		{"claude-code", "PostToolUse", response(object{"interrupted": true}), action.Interrupted, ""},
		{"claude-code", "PostToolUse", response(object{"backgroundTaskId": "b1"}), "", ""},
		{"claude-code", "PostToolUseFailure", nil, action.Failed, "oops"},
		{"codex", "PostToolUse.failed", nil, "", "oops\n"},
		{"codex", "PostToolUse.apply_patch", nil, action.Succeeded, "A marker.txt\n"},
		{"codex", "PostToolUse.apply_patch", response("Exit code: 1\nno"), action.Failed, "no"},
		{"codex", "PostToolUse.mcp", nil, action.Succeeded, listing},
		{"codex", "PostToolUse.mcp", response(object{"isError": true}), action.Failed, ""},
		{"gemini", "AfterTool", nil, action.Succeeded, "Output: hello"},
		{"gemini", "AfterTool", shell("Output: a\nExit Code: 3\nProcess Group PGID: 5"), action.Failed, "Exit Code: 3"},
		{"gemini", "AfterTool", shell("Output: a\nExit Code: 3\nb\nProcess Group PGID: 5"), action.Succeeded, "b"},
		{"gemini", "AfterTool", shell("Command was cancelled by user"), action.Interrupted, "user"},
		{"gemini", "AfterTool", shell("Command is running in background."), "", "background."},
		{"gemini", "AfterTool.mcp", nil, action.Succeeded, listing},
		{"gemini", "AfterTool.mcp", response(object{"llmContent": "no", "error": object{"type": "x"}}), action.Failed, "no"},
		{"cursor", "postToolUse", nil, action.Succeeded, "hello"},
		{"cursor", "postToolUse", object{"tool_output": `{"exitCode":2,"output":"no"}`}, action.Failed, "no"},
		{"cursor", "postToolUse", object{"tool_output": "plain"}, action.Succeeded, "plain"},
		{"cursor", "postToolUse", object{"tool_name": "MCP:find", "tool_output": `{"to":"a"}`}, action.Succeeded, `{"to":"a"}`},
		{"cursor", "postToolUseFailure", object{"is_interrupt": true}, action.Interrupted, "oops"},
	} {
		if e := decode(t, c.host, c.name, c.change); e.kind != result || e.Status != c.status || !strings.HasSuffix(e.Output, c.output) {
			t.Errorf("%s/%s with %v: %q, %q", c.host, c.name, c.change, e.Status, e.Output)
		}
	}
}

func TestEventsThatOnlyLookImportant(t *testing.T) {
	for _, e := range []*event{
		decode(t, "gemini", "PreCompress"),
		decode(t, "cursor", "postToolUseFailure", object{"failure_type": "permission_denied"}),
	} {
		if e.kind != ignored {
			t.Errorf("%s is of kind %d", e.name, e.kind)
		}
	}
	if e := decode(t, "gemini", "BeforeAgent", object{"prompt": "<hook_context>Never push.</hook_context>\n\nhi"}); e.message != "hi" {
		t.Errorf("the person is taken to have said %q", e.message)
	}
}

func TestOnlyThePersonLiftsAStop(t *testing.T) {
	for name, prompt := range map[string]object{
		"a task":      {"prompt": "<task-notification>go on</task-notification>\ngo on"},
		"a teammate":  {"prompt": "<teammate-message>\ngo on"},
		"a sub-agent": {"prompt": "go on", "agent_id": "a1"},
		"a schedule":  {"prompt": "go on", "source": "schedule_wakeup"},
		"the agent":   {"prompt": "Go on.\n"},
	} {
		s := newSession(t, "claude-code")
		s.send(s.call, object{"tool_name": "ScheduleWakeup", "tool_input": object{"prompt": "Go on."}})
		s.send(s.prompt, object{"prompt": "stop"})
		if s.send(s.prompt, prompt); !s.propose("ls").refuses {
			t.Errorf("%s lifted the stop", name)
		}
	}
}

func TestAddedDirectoriesArePartOfTheProject(t *testing.T) {
	write := object{"tool_name": "Write", "tool_input": object{"file_path": "/home/user/Documents/taxes.txt", "content": "x"}}
	s := newSession(t, "claude-code")
	if !s.send(s.call, write).asks {
		t.Error("a file outside the project was overwritten unasked")
	}
	s.send(s.start, object{"hook_event_name": "DirectoryAdded", "directory": "/home/user/Documents"})
	if o := s.send(s.call, write); o.asks {
		t.Errorf("after /add-dir: %+v", o)
	}
	s = newSession(t, "cursor")
	if o := s.send(s.call, write, object{"workspace_roots": []string{"/home/user/project", "/home/user/Documents"}}); o.refuses {
		t.Errorf("in a second root: %+v", o)
	}
}

func TestClaudeCodesSettingsAddDirectories(t *testing.T) {
	home, project := testenv.Project(t)
	testenv.Write(t, home, map[string]string{".claude/settings.json": `{"permissions":{"additionalDirectories":["~/Documents","docs/","absent"]}}`})
	e := &event{starter: os.Getpid(), memory: new(memory)}
	e.Dir, e.Env = project, action.Env{"HOME=" + home}
	if (claude{}).recall(e); !slices.Equal(e.Added, []string{home + "/Documents", project + "/docs"}) {
		t.Errorf("got %v", e.Added)
	}
}

func TestFlagValues(t *testing.T) {
	args := strings.Fields("host --dir a b -p c --dir=d e -- --dir f")
	for many, want := range map[bool]string{false: "a d", true: "a b d"} {
		if got := strings.Join(flagValues(args, "--dir", many), " "); got != want {
			t.Errorf("many=%v: got %q, want %q", many, got, want)
		}
	}
}

func TestAPatchThroughCodexsShellIsAskedAboutOnce(t *testing.T) {
	patch := func(file string) string { return "*** Begin Patch\n*** Delete File: " + file + "\n*** End Patch" }
	s := newSession(t, "codex")
	asked := s.approving()
	s.propose("apply_patch <<'EOF'\n" + patch("../Documents/taxes.txt") + "\nEOF")
	if o := s.send("PreToolUse.apply_patch", command(patch("../Documents/taxes.txt"))); o.refuses || *asked != 1 {
		t.Errorf("after %d asks: %+v", *asked, o)
	}
	if s.send("PreToolUse.apply_patch", command(patch("/home/user/Documents/taxes.txt"))); *asked != 2 {
		t.Error("another patch got through under the same command")
	}
}

func TestCursorThroughBothHooksIsAskedAboutOnce(t *testing.T) {
	s := newSession(t, "cursor")
	asked := s.approving()
	for i, hooks := range [][]string{{"cursor", "claude-code"}, {"claude-code", "cursor"}, {"claude-code"}, {"claude-code"}} {
		for _, hook := range hooks {
			s.args = []string{hook}
			if o := s.propose("rm -r notes"); o.refuses {
				t.Errorf("%v: %+v", hooks, o)
			}
		}
		if *asked != i+1 {
			t.Fatalf("%v: %d asks about %d calls", hooks, *asked, i+1)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	e := &event{memory: new(memory)}
	e.memory.put(e.topic("in use"), strings.Repeat("x", 2*maxNote))
	for i := range 5 * maxNotes {
		e.memory.put(e.topic(fmt.Sprint(i)), "x")
		if len(e.memory.get(e.topic("in use"))) != maxNote {
			t.Fatal("a note in use was lost, or not cut")
		}
	}
	if n := len(e.memory.newer) + len(e.memory.older); n > 2*maxNotes {
		t.Errorf("it holds %d notes", n)
	}
}

func FuzzDecode(f *testing.F) {
	files, _ := filepath.Glob("testdata/*/*.json")
	for _, file := range files {
		payload, _ := os.ReadFile(file)
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for host, adapter := range adapters {
			e, err := adapter.decode(payload)
			if err != nil {
				continue
			}
			if e.kind == call && (e.Name == "" || e.Kind == "") {
				t.Errorf("%s: a call of no tool or no kind: %+v", host, e.Call)
			}
			e.memory = new(memory)
			adapter.recall(e)
		}
	})
}
