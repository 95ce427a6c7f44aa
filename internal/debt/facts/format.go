package facts

import (
	"path"
	"strings"
)

// A Format says how a file is read.
type Format uint8

// The formats.
const (
	Unread Format = iota
	Text          // configuration and data: only its words count
	Makefile
	PackageJSON
	Manifest // go.mod, Cargo.toml, pyproject.toml and their like
	OtherCode
	Go
	Python
	JavaScript // and TypeScript
	Rust
	Markdown
	RST
	Manual // a man page or another doc that is read only for what it explains
)

// IsDoc reports whether the format is documentation.
func (f Format) IsDoc() bool { return f >= Markdown }

// IsCode reports whether the format is a programming language.
func (f Format) IsCode() bool { return OtherCode <= f && f <= Rust }

// FormatOf returns the format of the file at a path.
func FormatOf(file string) Format {
	name := strings.ToLower(path.Base(file))
	switch name {
	case "makefile", "gnumakefile", "justfile", ".justfile":
		return Makefile
	case "package.json":
		return PackageJSON
	case "go.mod", "cargo.toml", "pyproject.toml", "setup.cfg", "setup.py":
		return Manifest
	case "readme", "readme.txt":
		return Markdown
	case "package-lock.json", "pnpm-lock.yaml", "go.sum":
		return Unread
	}
	switch path.Ext(name) {
	case ".go":
		return Go
	case ".py", ".pyi":
		return Python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return JavaScript
	case ".rs":
		return Rust
	case ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".swift", ".rb", ".php", ".sh", ".bash", ".lua", ".vue", ".svelte", ".proto", ".zig", ".scala", ".ex", ".dart":
		return OtherCode
	case ".md", ".mdx", ".markdown":
		return Markdown
	case ".rst":
		return RST
	case ".1", ".5", ".8", ".adoc", ".asciidoc", ".org":
		return Manual
	case ".mk":
		return Makefile
	case ".txt":
		if strings.HasPrefix(file, "docs/") || strings.HasPrefix(file, "doc/") {
			return RST
		}
	case ".lock", ".map", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".woff", ".woff2", ".ttf", ".mp3", ".mp4", ".zip", ".gz", ".wasm", ".snap", ".po":
		return Unread
	}
	return Text
}

// A Role says what a file is to the project.
type Role uint8

// The roles, from the most binding to the least.
const (
	Product Role = iota // its docs promise, its code offers
	Support             // tests, examples and tools: their docs promise, their code offers nothing
	Record              // docs of the past or of plans, which promise nothing
	Foreign             // vendored files and test data
)

// RoleOf returns the role of the file at a path.
func RoleOf(file string, format Format) Role {
	role := Product
	dir, name := path.Split(strings.ToLower(file))
	for part := range strings.SplitSeq(dir, "/") {
		switch strings.Trim(part, "_.") {
		case "vendor", "vendored", "node_modules", "third_party", "third-party", "thirdparty", "testdata", "fixtures", "fixture", "snapshots", "site-packages", "dist", "generated":
			return Foreign
		case "test", "tests", "testing", "e2e", "mocks", "example", "examples", "samples", "demo", "bench", "benches", "benchmark", "benchmarks", "scripts", "script", "hack", "tools", "evals", "github", "docs", "website", "xtask", "testutil", "extras":
			role = max(role, Support)
		}
		if format.IsDoc() && isRecord(part) {
			role = Record
		}
	}
	if format.IsDoc() && isRecord(name) {
		return Record
	}
	if containsAny(name, "_test.", ".test.", ".spec.", "_tests.") || hasAnyPrefix(name, "test_", "tests.", "conftest.") {
		return max(role, Support)
	}
	return role
}

// isRecord reports whether a name or a heading, in lower case, is of the past or of plans.
func isRecord(name string) bool {
	if len(name) > 4 && hasAnyPrefix(name, "201", "202", "203") && isDigit(name[3]) {
		return true
	}
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return c < 'a' || c > 'z' }) {
		switch word {
		case "changelog", "changelogs", "changes", "changeset", "history", "news", "releases", "releasenotes", "whatsnew",
			"migration", "migrating", "migrate", "upgrade", "upgrading", "deprecated", "deprecations", "removed", "breaking", "legacy",
			"blog", "posts", "archive", "archived", "versioned", "adr", "adrs", "decisions", "rfc", "rfcs", "proposal", "proposals",
			"plan", "plans", "planned", "planning", "roadmap", "todo", "future", "ideas", "alternatives", "license", "licenses":
			return true
		}
	}
	return containsAny(name, "release-note", "release_note", "release note", "what's new", "whats-new", "_template")
}
