// Package regenerable recognises the directories that a tool can fill again.
//
// It goes by evidence on the disk: a marker that the tool leaves inside, or the
// tool's own directory beside the manifest from which it is built. A name such
// as "out" or "build" is no evidence alone. Whoever asks must also make sure that
// git tracks nothing in the directory.
package regenerable

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A layout is a directory that a tool owns if one of its manifests lies beside
// it. Both are patterns of names.
type layout struct{ dirs, manifests string }

var layouts = []layout{
	{"node_modules .next .nuxt .output .svelte-kit .turbo .parcel-cache .vite .angular .astro .docusaurus .nyc_output .pnpm-store", "package.json"},
	{"bower_components", "bower.json"},
	{".tox .nox .eggs *.egg-info", "pyproject.toml setup.py setup.cfg tox.ini noxfile.py"},
	{"target", "Cargo.toml pom.xml build.sbt project.clj"},
	{"build .gradle .cxx", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts"},
	{"build .dart_tool", "pubspec.yaml"},
	{"vendor", "composer.lock"},
	{"Pods", "Podfile"},
	{".build", "Package.swift"},
	{"_build deps", "mix.exs rebar.config"},
	{"_build", "dune-project"},
	{"obj", "*.csproj *.fsproj *.vbproj"},
	{".zig-cache zig-cache zig-out", "build.zig"},
	{".stack-work", "stack.yaml"},
	{"dist-newstyle", "*.cabal cabal.project"},
	{"elm-stuff", "elm.json"},
	{".terraform", ".terraform.lock.hcl"},
}

// markers are files that a tool writes at the top of a directory of its own.
var markers = []string{"pyvenv.cfg", "conda-meta/history", ".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity"}

// Evidence is how sure it is that a tool can fill a directory again.
type Evidence int

// The degrees of evidence.
const (
	None Evidence = iota
	// Weak is a tool's directory under a name that people use too. It counts only if git ignores it.
	Weak
	Strong
)

// everydayNames are those of the layouts' names that people use too.
const everydayNames = "target build vendor deps obj"

// EvidenceFor returns the evidence that a tool can fill dir again.
func EvidenceFor(dir string) Evidence {
	name := filepath.Base(dir)
	owned := slices.ContainsFunc(layouts, func(l layout) bool { return matches(l.dirs, name) && holds(filepath.Dir(dir), l.manifests) })
	switch {
	case exists(dir + "/.git"):
		return None
	case owned && !matches(everydayNames, name), marked(dir):
		return Strong
	case owned, name == "vendor" && exists(dir+"/modules.txt") && exists(filepath.Dir(dir)+"/go.mod"):
		return Weak
	}
	return None
}

// marked reports whether a tool has left its mark in dir.
func marked(dir string) bool {
	switch {
	case filepath.Base(dir) == "__pycache__":
		return holdsOnly(dir, "*.pyc *.pyo")
	case tagged(dir):
		return true
	case exists(dir + "/CMakeCache.txt"):
		return !exists(dir + "/CMakeLists.txt")
	}
	// A virtual environment can be made in a directory of sources, as with "python -m venv .".
	return slices.ContainsFunc(markers, func(marker string) bool { return exists(dir + "/" + marker) }) &&
		!holds(dir, "*.py *.ipynb pyproject.toml requirements.txt")
}

// cacheSignature opens a CACHEDIR.TAG, by the Cache Directory Tagging Specification.
const cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"

func tagged(dir string) bool {
	f, err := os.OpenFile(dir+"/CACHEDIR.TAG", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, int64(len(cacheSignature))))
	return string(start) == cacheSignature
}

func matches(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if ending, ok := strings.CutPrefix(pattern, "*"); pattern == name || ok && strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// holds reports whether dir has an entry that matches one of the patterns.
func holds(dir, patterns string) bool {
	if !strings.Contains(patterns, "*") {
		return slices.ContainsFunc(strings.Fields(patterns), func(name string) bool { return exists(dir + "/" + name) })
	}
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return matches(patterns, e.Name()) })
}

func holdsOnly(dir, patterns string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !matches(patterns, e.Name()) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
