package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/judge/effect/patch"
)

var patches = map[string]string{
	"prose\n": "",
	"--- a/x\t2020\n+++ b/x\t2021\n@@ -1,2 +1 @@\n--- not a header\n-b\n+c\n--- /dev/null\n+++ b/y\n@@ -0,0 +1 @@\n+d\n": "x>x >y",
	"diff --git a/x b/x\ndeleted file mode 100644\ndiff --git a/y b/z\nrename from y\nrename to z\n":                     "x> y>z",
	"--- \"a/caf\\303\\251\"\n+++ /dev/null\n": "café>",
	"*** Begin Patch\n*** Add File: a\n+*** Delete File: text\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n*** Delete File: d e\n*** End Patch\n": ">a b>c d e>",
}

func TestRead(t *testing.T) {
	for text, want := range patches {
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			var got []string
			for _, c := range patch.Read(text) {
				got = append(got, fmt.Sprint(c.Old, ">", c.New))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range patches {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		changes := patch.Read("*** Begin Patch\n" + text + "\n*** Delete File: last\n")
		if n := len(changes); n == 0 || changes[n-1].Old != "last" {
			t.Errorf("%q hides the change after it", text)
		}
	})
}
