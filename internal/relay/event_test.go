package relay

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestDecides(t *testing.T) {
	for payload, want := range map[string]bool{
		``:                                   true,
		`{"hook_event_name":"PreToolUse"}`:   true,
		`{"hook_event_name":"Unheard"}`:      true,
		`["hook_event_name","Stop"]`:         true,
		`{"hook_event_name":["Stop"]}`:       true,
		`{"a":"hook_event_name","b":"Stop"}`: true,
		`{"tool_input":{"hook_event_name":"Stop"},"hook_event_name":"PreToolUse"}`:   true,
		`{"command":"\",\"hook_event_name\":\"Stop","hook_event_name":"PreToolUse"}`: true,
		`{ "a": [1, {"b": "}"}], "hook_event_name" : "Stop" }`:                       false,
		`{"hook_event_name":"PostToolUse","tool_response":"cut sho`:                  false,
	} {
		if got := Decides([]byte(payload)); got != want {
			t.Errorf("%s: got %v", payload, got)
		}
	}
}

func FuzzField(f *testing.F) {
	f.Add(`{"a":{"name":"no"},"b":["name","no"],"name":"yes"}`)
	f.Fuzz(func(t *testing.T, text string) {
		got := Field([]byte(text), "name")
		var members map[string]any
		if strings.Contains(text, `\`) || !jsontext.Value(text).IsValid() || json.Unmarshal([]byte(text), &members) != nil {
			return
		}
		if want, _ := members["name"].(string); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
