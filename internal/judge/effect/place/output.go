package place

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	generatedNames = []string{
		"node_modules", "bower_components", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
		".tox", ".nox", ".eggs", ".venv", ".ipynb_checkpoints", "htmlcov", ".nyc_output", ".next", ".nuxt", ".svelte-kit",
		".turbo", ".parcel-cache", ".vite", ".angular", ".astro", ".docusaurus", ".expo", ".gradle", ".dart_tool",
		".sass-cache", ".eslintcache", ".zig-cache", ".stack-work", "DerivedData", "CMakeFiles", "CMakeCache.txt",
		".DS_Store", "Thumbs.db", ".coverage", "nohup.out",
	}
	generatedEndings = []string{".pyc", ".pyo", ".o", ".class", ".egg-info", ".tsbuildinfo", ".gcda", ".gcno", ".dSYM"}

	outputNames = []string{
		"build", "_build", ".build", "dist", "out", ".output", "target", "bin", "obj", "coverage", "cache", ".cache",
		"tmp", ".tmp", "temp", "venv", "vendor", "deps", "Pods", "_site", "generated", "logs", ".terraform", "zig-out",
		"test-results", "playwright-report", "storybook-static", "site-packages",
	}
	outputBeginnings = []string{"cmake-build-", "bazel-", "build-", "build_", "_build", "dist-", ".venv", "coverage.", ".coverage."}
	outputEndings    = []string{
		".log", ".tmp", ".temp", ".bak", ".orig", ".rej", ".swp", ".swo", "~", ".pid", ".out", ".test", ".prof", ".pprof",
		".so", ".a", ".dylib", ".dll", ".exe", ".obj", ".map", ".whl", ".aux", ".toc", ".cache",
	}
)

// Generated reports whether the relative path is, or lies in, something that
// only tools write, such as node_modules.
func Generated(rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		if slices.Contains(generatedNames, name) || hasSuffix(name, generatedEndings...) {
			return true
		}
	}
	return false
}

// Output reports whether the relative path is generated, or is named like
// build output or a leftover. People keep source under such names too, so it
// says nothing about a file that git tracks.
func Output(rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		if slices.Contains(outputNames, name) || hasPrefix(name, outputBeginnings...) && !Source(name) {
			return true
		}
	}
	return Generated(rel) || filepath.Base(rel) != "~" && hasSuffix(rel, outputEndings...)
}

// Source reports whether a file is named like source code or prose.
func Source(name string) bool {
	switch filepath.Ext(name) {
	case ".go", ".py", ".js", ".mjs", ".ts", ".sh", ".rs", ".rb", ".md", ".txt", ".yml", ".yaml":
		return true
	}
	return false
}

// Lockfile reports whether a file is a package manager's record of versions.
func Lockfile(path string) bool {
	return hasSuffix(path, ".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.hcl", "/go.sum", "/go.work.sum", "/Package.resolved")
}
