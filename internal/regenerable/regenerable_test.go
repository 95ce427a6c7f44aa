package regenerable

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestDir(t *testing.T) {
	// The first file of each layout lies in the directory in question.
	for layout, want := range map[string]bool{
		"node_modules/a package.json":       true,
		"node_modules/a":                    false,
		"node_modules/.package-lock.json":   true,
		"target/a Cargo.toml":               true,
		"target/customers.csv":              false,
		"build/a build.gradle.kts":          true,
		"build/a package.json Makefile":     false,
		"dist/a package.json":               false,
		"obj/a Shop.csproj":                 true,
		"anything/CACHEDIR.TAG":             true,
		"env/pyvenv.cfg":                    true,
		"app/pyvenv.cfg app/main.py":        false,
		"out/CMakeCache.txt":                true,
		"s/CMakeCache.txt s/CMakeLists.txt": false,
		"__pycache__/a.pyc":                 true,
		"__pycache__/notes.md":              false,
		"vendor/modules.txt go.mod":         true,
		"vendor/patched.go go.mod":          false,
	} {
		top, files := testenv.Dir(t), map[string]string{}
		for name := range strings.FieldsSeq(layout) {
			files[name] = cacheSignature + "\n"
		}
		testenv.Write(t, top, files)
		if dir, _, _ := strings.Cut(layout, "/"); Dir(top+"/"+dir) != want {
			t.Errorf("%s: got %t", layout, !want)
		}
	}
}

func TestATagNeedsItsSignature(t *testing.T) {
	dir := testenv.Dir(t)
	testenv.Write(t, dir, map[string]string{"CACHEDIR.TAG": "mine"})
	if Dir(dir) {
		t.Error("any file of that name counts")
	}
}
