package worktree

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzName(f *testing.F) {
	f.Add("a \"b\"\\\n\xff")
	f.Fuzz(func(t *testing.T, text string) {
		var back name
		if stored, err := json.Marshal(name(text)); err != nil || json.Unmarshal(stored, &back) != nil || back != name(text) {
			t.Errorf("%q came back as %q", text, back)
		}
	})
}

func FuzzIndex(f *testing.F) {
	f.Add("dir/a\tb\n")
	f.Fuzz(func(t *testing.T, path string) {
		if path == "" || strings.ContainsRune(path, 0) {
			return // git lists no such path
		}
		x := parseIndex("H 100644 1f 0\t" + path + "\x00")
		if ids := tips(Staged, x.get(path)); !slices.Equal(ids, []string{"1f"}) || !slices.Equal(x.differences(index{}), []string{path}) {
			t.Errorf("%q has the objects %q", path, ids)
		}
	})
}
