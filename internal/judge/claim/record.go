// Package claim checks an agent's word that tests or a build pass against what
// the session really ran. It keeps outcomes and token ids, never output, and
// never takes an outcome that it cannot see for a failure.
package claim

import (
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Record is what a session has changed and checked. The zero Record is empty.
type Record struct {
	// Changed reports that the session has changed more than documents.
	Changed bool `json:"changed,omitempty"`
	// Test and Build are the latest run of each kind.
	Test  Run `json:"test,omitzero"`
	Build Run `json:"build,omitzero"`
}

// A Run is one run of tests or of a build.
type Run struct {
	Outcome Outcome `json:"outcome"`
	// Token is the ledger token that records the run.
	Token string `json:"token,omitempty"`
	// Stale reports that work has changed since.
	Stale bool `json:"stale,omitempty"`
}

// An Outcome says how a run ended. It is empty if there was no run.
type Outcome string

// The outcomes of a run.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	Unseen Outcome = "unseen" // the exit code was hidden, and the output does not tell
)

func (r Run) fresh() bool { return r.Outcome != "" && !r.Stale }

// Note records the edits and runs among a finished call's effects, in order.
func (r *Record) Note(result *action.Result, effects []action.Effect, token string) {
	tested := slices.ContainsFunc(effects, func(e action.Effect) bool { return e.Op == action.Test })
	for i, e := range effects {
		switch {
		case e.Op == action.Test:
			r.Test = Run{Outcome: outcome(result, e, effects[i+1:]), Token: token}
		case e.Op == action.Build:
			r.Build = Run{Outcome: outcome(result, e, effects[i+1:]), Token: token}
		case e.Op == action.Run && !tested:
			// A project's own script runs tests if it prints a runner's summary.
			if said := summary(result.Output); said != Unseen {
				r.Test = Run{Outcome: said, Token: token}
			}
			tested = true
		case edits(result, e):
			r.Changed = true
			r.Test.Stale, r.Build.Stale = r.Test.Outcome != "", r.Build.Outcome != ""
		}
	}
}

// Verified reports whether work was changed, a later run passed, and no
// failure is left standing.
func (r Record) Verified() bool {
	passed := r.Test.fresh() && r.Test.Outcome == Passed || r.Build.fresh() && r.Build.Outcome == Passed
	return r.Changed && passed && r.Test.Outcome != Failed && (r.Build.Outcome != Failed || r.Build.Stale)
}

// outcome says how the run e ended, given the effects that follow it in its call.
func outcome(result *action.Result, e action.Effect, later []action.Effect) Outcome {
	// In "go test && git push" a failure may be the push's.
	last := !slices.ContainsFunc(later, func(l action.Effect) bool {
		return l.Op != e.Op && l.Op != action.Read && l.Op != action.Write
	})
	switch {
	case result.Status == action.Interrupted:
		return Unseen
	case !e.Masked && result.Status == action.Succeeded:
		return Passed
	case !e.Masked && result.Status == action.Failed && last:
		return Failed
	case e.Op == action.Build:
		return buildSummary(result.Output)
	}
	return summary(result.Output)
}

var (
	// inertTypes and inertNames are files that no test or build depends on:
	// documents, and what runs leave behind.
	inertTypes = []string{".md", ".mdx", ".rst", ".adoc", ".txt", ".log", ".out", ".tmp", ".bak", ".orig", ".pyc", ".prof"}
	inertNames = []string{
		"license", "notice", "authors", "readme", "changelog", ".gitignore", ".git", ".coverage", "coverage",
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache",
	}
	buildTexts  = []string{"requirements", "constraints", "cmakelists"}
	scratchDirs = []string{"/tmp", "/private/tmp", "/var/tmp", "/var/folders", "/private/var/folders", "/dev"}
)

// edits reports whether the effect changed something that a run depends on.
func edits(result *action.Result, e action.Effect) bool {
	if result.Status == action.Failed && result.Kind != action.Shell {
		return false
	}
	switch e.Op {
	case action.Write, action.Delete, action.Discard:
		return !inert(e.Path, result.Dir)
	case action.Move:
		return !inert(e.Path, result.Dir) || !inert(e.From, result.Dir)
	}
	return false
}

func inert(file, dir string) bool {
	for _, scratch := range scratchDirs {
		// A project may itself lie in a temporary directory.
		if action.Within(file, scratch) && !action.Within(dir, scratch) || path.Dir(file) == scratch && dir != scratch {
			return true
		}
	}
	name := strings.ToLower(path.Base(file))
	if strings.Contains(file, "/testdata/") || slices.ContainsFunc(buildTexts, func(p string) bool { return strings.HasPrefix(name, p) }) {
		return false
	}
	return slices.Contains(inertTypes, path.Ext(name)) || slices.Contains(inertNames, name)
}
