package host

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

// checkMerge tests what must hold of any settings that can be merged into.
func checkMerge(t interface{ Fatalf(string, ...any) }, h Host, settings []byte) {
	s, hooks := h.on(Machine{Hook: "/b/belay-hook"}), hooksOf(h)
	merged, err := hooks.merge(s, settings)
	if err != nil {
		return
	}
	if again, err := hooks.merge(s, merged); err != nil || !bytes.Equal(again, merged) {
		t.Fatalf("merging again gave %v:\n%s\n%s", err, merged, again)
	}
	stripped, found := hooks.strip(s, merged)
	if _, still := hooks.strip(s, stripped); !found || still {
		t.Fatalf("the hooks were not stripped:\n%s", stripped)
	}
	before, _ := parse(settings, true)
	for _, data := range [][]byte{merged, stripped} {
		after, err := parse(data, hooks.comments)
		if err != nil {
			t.Fatalf("%v:\n%s", err, data)
		}
		if !reflect.DeepEqual(besidesHooks(before.top), besidesHooks(after.top)) {
			t.Fatalf("other settings changed:\n%s", data)
		}
		for _, mine := range []string{"/* mine */", "// mine", `"mine"`} {
			if !bytes.Contains(settings, []byte("belay-hook")) && bytes.Count(data, []byte(mine)) != bytes.Count(settings, []byte(mine)) {
				t.Fatalf("%s was lost:\n%s", mine, data)
			}
		}
	}
}

func besidesHooks(top hujson.Value) any {
	settings := plain(top).(map[string]any)
	delete(settings, "hooks")
	delete(settings, "version")
	return settings
}

func TestMergeKeepsEverythingElse(t *testing.T) {
	shapes := []string{
		`{ }`, `{ "a" : 1 }`, `{ "hooks" : { } , "a" : [ ] }`,
		`{ "hooks" : { "AfterTool" : [ ] , "BeforeTool" : [ { "hooks" : [ { "command" : "mine" } ] } ] } }`,
		`{ "hooks" : { "Old" : [ { "hooks" : [ 1 , { "command" : "belay-hook" } ] } , { "hooks" : [ { "command" : "belay-hook" } , 2 ] } ] } }`,
	}
	gaps := rapid.SampledFrom([]string{"", "", " ", "\n  ", "\r\n\t", "/* mine */", " // mine\n", "// mine\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		var settings strings.Builder
		for token := range strings.FieldsSeq(rapid.SampledFrom(shapes).Draw(t, "shape")) {
			settings.WriteString(token + gaps.Draw(t, "gap"))
		}
		if _, err := parse([]byte(settings.String()), true); err != nil {
			t.Fatal(err)
		}
		checkMerge(t, gemini(), []byte(settings.String()))
	})
}

func FuzzMerge(f *testing.F) {
	f.Add([]byte(`{"hooks":{"stop":[{"command":"A=b belay-hook cursor --agent x"},"mine"]}}`))
	f.Add([]byte("{ // mine\r\n \"hooks\": {\"AfterTool\": [{\"hooks\": [{\"command\": \"~/belay-hook || true\"}]}]}}"))
	f.Fuzz(func(t *testing.T, settings []byte) {
		checkMerge(t, gemini(), settings)
		checkMerge(t, cursor(), settings)
	})
}
