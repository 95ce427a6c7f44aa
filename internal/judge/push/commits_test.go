package push

import (
	"reflect"
	"testing"
)

const rawDiff = "c1\x00:000000 100644 000 aaa A\x00new file\x00:100644 000000 bbb 000 D\x00gone\x00:000000 120000 000 ccc A\x00link\x00" +
	"c2\x00::100644 100755 100755 ddd eee fff MM\x00:merged\x00"

func TestParseRaw(t *testing.T) {
	want := []change{
		{commit: "c1", object: "c1"},
		{path: "new file", commit: "c1", object: "aaa", before: []string{}},
		{commit: "c2", object: "c2"},
		{path: ":merged", commit: "c2", object: "fff", before: []string{"ddd", "eee"}},
	}
	if got := parseRaw(rawDiff); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzParseRaw(f *testing.F) {
	f.Add(rawDiff)
	f.Fuzz(func(t *testing.T, raw string) {
		for _, ch := range parseRaw(raw) {
			if ch.path != "" && ch.object == "" {
				t.Errorf("%q has no content to read", ch.path)
			}
		}
	})
}
