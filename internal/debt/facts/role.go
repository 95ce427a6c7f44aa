package facts

import (
	"path"
	"strings"
)

// A Role says what a file is to the project.
type Role uint8

// The roles, from the most binding to the least.
const (
	Product Role = iota // its docs promise, its code offers
	Support             // tests, examples and tools: their docs promise, their code offers nothing
	Record              // docs of plans and of the past, which may explain and promise nothing
	Foreign             // vendored files, test data, changelogs and the docs of other versions
)

// RoleOf returns the role of the file at a path.
func RoleOf(file string, format Format) Role {
	role := Product
	dir, name := path.Split(strings.ToLower(file))
	for part := range strings.SplitSeq(dir, "/") {
		role = max(role, directoryRole(strings.Trim(part, "_.")))
		if format.IsDoc() {
			role = max(role, docRole(part))
		}
		if format.IsDoc() && (part == "design" || part == "designs" || part == "reports" || part == "internal" && strings.HasPrefix(dir, "docs/internal/")) {
			role = max(role, Record)
		}
	}
	switch {
	case format.IsDoc() && hasAnyPrefix(dir, "test/", "tests/") && !strings.HasPrefix(name, "readme"):
		return Foreign
	case format.IsDoc():
		return max(role, docRole(name))
	case strings.Contains(name, ".min."):
		return Foreign
	case containsAny(name, "_test.", ".test.", ".spec.", "_tests.") || hasAnyPrefix(name, "test_", "tests.", "conftest."):
		return max(role, Support)
	}
	return role
}

func directoryRole(name string) Role {
	switch name {
	case "vendor", "vendored", "node_modules", "third_party", "third-party", "thirdparty", "testdata", "fixtures", "fixture", "snapshots", "site-packages", "dist", "generated":
		return Foreign
	case "e2e", "mocks", "example", "examples", "sample", "samples", "demo", "templates", "bench", "benches", "benchmark", "benchmarks",
		"scripts", "script", "hack", "evals", "github", "docs", "website", "xtask":
		return Support
	}
	if strings.HasPrefix(name, "test") || strings.HasSuffix(name, "tests") {
		return Support
	}
	return Product
}

// docRole returns the role that a name or a heading, in lower case, gives to the docs under it.
func docRole(name string) Role {
	if isVersion(name) || containsAny(name, "changelog", "changeset", "release-note", "release_note", "release note", "releasenote", "versioned_") {
		return Foreign
	}
	if !strings.Contains(name, " ") && containsAny(zeroed(name), "0000-", "-000.", "-000-", "-0000") {
		return Record // dated, or one of a numbered series of proposals
	}
	if containsAny(name, "what's new", "whats-new", "_template") {
		return Record
	}
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return c < 'a' || c > 'z' }) {
		switch word {
		case "changes", "history", "news", "releases", "whatsnew", "blog", "posts", "archive", "archived", "license", "licenses",
			"migration", "migrating", "migrate", "upgrade", "upgrading", "deprecated", "deprecation", "deprecations", "refactor", "refactoring", "migrations", "postmortem", "retrospective", "progress", "checklist", "parity", "implementation", "handoff", "removed", "breaking", "legacy",
			"adr", "adrs", "decisions", "rfc", "rfcs", "proposal", "proposals", "proposed", "prd", "phase", "spike", "research", "audit", "investigation",
			"plan", "plans", "planned", "planning", "roadmap", "todo", "future", "ideas", "alternatives", "draft", "drafts":
			return Record
		}
	}
	return Product
}

// IsTranslation reports whether a doc's path marks it as being in another language than English.
func IsTranslation(file string) bool {
	const languages = " ar cn de es fa fr hi ja jp ko kr nl pl pt ru tr tw uk vi vn zh "
	for part := range strings.FieldsFuncSeq(strings.ToLower(file), func(c rune) bool { return strings.ContainsRune("/._-", c) }) {
		if len(part) == 2 && strings.Contains(languages, " "+part+" ") {
			return true
		}
	}
	return false
}

// zeroed returns a name with a 0 for each digit.
func zeroed(name string) string {
	return strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' {
			return '0'
		}
		return c
	}, name)
}

// isVersion reports whether a name starts like v1.2.3, or is like v1.2.
func isVersion(name string) bool {
	name, marked := cutAny(strings.TrimLeft(name, "["), "version ", "version-", "v")
	rest := strings.TrimLeft(name, "0123456789.")
	dots := strings.Count(strings.Trim(name[:len(name)-len(rest)], "."), ".")
	return dots == 2 && (marked || !strings.HasPrefix(rest, " ") || strings.Contains(rest, "20")) || dots == 1 && (marked || rest == "")
}
