package regenerable

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestEvidence(t *testing.T) {
	// The first file of each layout lies in the directory in question.
	for layout, want := range map[string]Evidence{
		"node_modules/a package.json":       Strong,
		"node_modules/a":                    None,
		"node_modules/.package-lock.json":   Strong,
		"target/a Cargo.toml":               Weak,
		"target/customers.csv":              None,
		"build/a build.gradle.kts":          Weak,
		"build/a package.json Makefile":     None,
		"dist/a package.json":               None,
		"obj/a Shop.csproj":                 Weak,
		"anything/CACHEDIR.TAG":             Strong,
		"env/pyvenv.cfg":                    Strong,
		"app/pyvenv.cfg app/main.py":        None,
		"out/CMakeCache.txt":                Strong,
		"s/CMakeCache.txt s/CMakeLists.txt": None,
		"__pycache__/a.pyc":                 Strong,
		"__pycache__/notes.md":              None,
		"vendor/modules.txt go.mod":         Weak,
		"vendor/patched.go go.mod":          None,
	} {
		top, files := testenv.Dir(t), map[string]string{}
		for name := range strings.FieldsSeq(layout) {
			files[name] = cacheSignature + "\n"
		}
		testenv.Write(t, top, files)
		dir, _, _ := strings.Cut(layout, "/")
		if got := EvidenceFor(top + "/" + dir); got != want {
			t.Errorf("%s: got %v, want %v", layout, got, want)
		}
	}
}

func TestATagNeedsItsSignature(t *testing.T) {
	dir := testenv.Dir(t)
	testenv.Write(t, dir, map[string]string{"CACHEDIR.TAG": "mine"})
	if EvidenceFor(dir) != None {
		t.Error("any file of that name counts")
	}
}
