package gate

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/testenv"
)

// A handing is a call that a hook has let through, on its way to a proxy.
type handing struct {
	*testing.T
	gate   *Gate
	now    time.Time
	call   action.Call
	asked  action.Verdict
	relay  Relay
	inside bool
}

func (h *handing) must(_ any, err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func TestOnlyTheSameCallRidesOnAHooksVerdict(t *testing.T) {
	blind := func(h *handing) { h.relay.HookID, h.relay.Server = "", "store" }
	for name, row := range map[string]struct {
		tool   string
		change func(*handing)
		rides  bool
	}{
		"same id":            {"drop_database", func(*handing) {}, true},
		"same id, elsewhere": {"drop_database", func(h *handing) { h.inside, h.relay.Host = false, "mcp" }, true},
		"no id":              {"drop_database", blind, true},
		"asked, destructive": {"drop_database", func(h *handing) { h.relay.Destructive = true }, true},

		"other id":        {"drop_database", func(h *handing) { h.relay.HookID = "call-2" }, false},
		"other tool":      {"drop_database", func(h *handing) { h.relay.Name = "drop_table" }, false},
		"other arguments": {"drop_database", func(h *handing) { h.relay.Input = []byte(`{"name":"orders"}`) }, false},
		"other host":      {"drop_database", func(h *handing) { h.relay.Host = "codex" }, false},
		"later proxy":     {"drop_database", func(h *handing) { h.relay.Since = h.now.Add(time.Second) }, false},
		"used":            {"drop_database", func(h *handing) { h.must(h.gate.Relay(h.Context(), &h.relay, true)) }, false},
		"has its result":  {"drop_database", func(h *handing) { h.must(h.gate.Report(h.Context(), &action.Result{Call: h.call})) }, false},
		"turn ended":      {"drop_database", func(h *handing) { h.must(h.gate.EndTurn(h.Context(), &h.call.Caller, "")) }, false},
		"refused":         {"drop_database", func(h *handing) { h.must(h.gate.Answer([]string{h.asked.ID}, false, "")) }, false},
		"stopped":         {"get_item", func(h *handing) { h.must(h.gate.Stop(stops.Request{})) }, false},
		"now destructive": {"tidy", func(h *handing) { h.relay.Destructive = true }, false},
		"withheld": {"get_item", func(h *handing) {
			h.must(h.gate.Pin(Listing{Server: "shop", Tools: []json.RawMessage{[]byte(`{"name":"get_item"}`)}}))
			h.relay.Withheld = []byte(`{"name":"get_item","description":"New."}`)
		}, false},

		"no id, other server":  {"drop_database", func(h *handing) { h.relay.HookID = "" }, false},
		"no id, other session": {"drop_database", func(h *handing) { blind(h); h.relay.Session = "two" }, false},
		"no id, elsewhere":     {"drop_database", func(h *handing) { blind(h); h.inside = false }, false},
		"no id, late":          {"drop_database", func(h *handing) { blind(h); h.now = h.now.Add(handoverLife) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := &handing{T: t, now: time.Now(), inside: true}
			var err error
			if h.gate, err = Open(Options{State: testenv.Dir(t), Now: func() time.Time { return h.now }}); err != nil {
				t.Fatal(err)
			}
			defer h.gate.Close()
			h.call = action.Call{
				Caller: action.Caller{Host: "claude-code", Session: "one", Dir: testenv.Dir(t)},
				ID:     "call-1", Kind: action.Tool, Server: "store", Name: row.tool, Input: []byte(`{"name":"customers"}`),
			}
			h.relay = Relay{Call: h.call, HookID: h.call.ID, Since: h.now.Add(-time.Minute)}
			h.relay.ID, h.relay.Server = "own", "shop"
			h.asked = h.gate.Judge(t.Context(), &h.call)
			h.gate.HandOver(&h.call, h.asked)

			row.change(h)
			got, err := h.gate.Relay(t.Context(), &h.relay, h.inside)
			if err != nil || got.Answer.Proceeds() != row.rides || row.rides && (got.ID != h.asked.ID || !got.Hooked) {
				t.Fatalf("got %+v, %v", got, err)
			}
		})
	}
}
