package debt

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// A claim is an item of a doc.
type claim struct {
	facts.Item
	doc *tree.File
	verdict
}

// A Status says what became of a claim. Most of what docs name is not the
// project's own, and has none.
type Status string

// The statuses.
const (
	Kept   Status = "kept"
	Broken Status = "broken"
	Open   Status = "open" // an item of a checklist
	Done   Status = "done"
)

type verdict struct {
	status Status
	// file has the thing or last had it, if that is known.
	file string
	// name is a broken claim's name in full, why the evidence, and since the commit that broke it.
	name, why string
	since     *tree.Commit
}

func kept(file string, certain bool) verdict {
	if !certain {
		return verdict{}
	}
	return verdict{status: Kept, file: file}
}

// spellings returns the names under which code may keep a claim, the plainest first.
func (c *claim) spellings() []string {
	switch c.Kind {
	case facts.Task:
		return nil
	case facts.Path, facts.Link:
		stem, _, _ := strings.Cut(strings.TrimLeft(path.Base(c.Name), "."), ".")
		return []string{stem}
	case facts.Flag:
		if positive, ok := strings.CutPrefix(c.Name, "--no-"); ok {
			return []string{c.Name, positive}
		}
	case facts.Setting:
		// A library may put a prefix and a section's name before a field's.
		names := []string{c.Name}
		for _, rest, ok := strings.Cut(c.Name, "_"); ok && facts.IsVariable(c.Name); _, rest, ok = strings.Cut(rest, "_") {
			if len(names) == 1 || strings.Contains(rest, "_") {
				names = append(names, rest)
			}
		}
		return names
	}
	return []string{c.Name}
}

func (s *survey) check(c *claim) verdict {
	switch c.Kind {
	case facts.Task:
		if c.Firm {
			return verdict{status: Done}
		}
		return verdict{status: Open}
	case facts.Link:
		return s.checkLink(c)
	case facts.Path:
		return s.checkPath(c)
	case facts.Flag, facts.Command:
		return s.checkArgument(c)
	case facts.Script:
		return s.checkScript(c)
	}
	return s.checkName(c)
}

// witnessed reports whether a claim's doc is older than a loss. If it is not,
// the name is the same by chance, or the doc tells of the past.
func (s *survey) witnessed(c *claim, loss *tree.Commit) bool {
	born := s.paths.born[c.doc.Path]
	return loss != nil && born != loss && !later(born, loss)
}

// once returns the first of the old versions that a claim's doc may have been written about, or nil.
func (s *survey) once(c *claim, versions ...*version) *version {
	for _, v := range versions {
		if v != nil && s.witnessed(c, v.until) {
			return v
		}
	}
	return nil
}

// checkArgument checks a flag or a subcommand, unless it is another program's.
func (s *survey) checkArgument(c *claim) verdict {
	own := s.offered[keyOf(facts.Program, c.Owner)] != nil
	if !own && c.Owner != "" || slices.Contains([]string{"help", "version", "completion"}, strings.TrimLeft(c.Name, "-")) {
		return verdict{}
	}
	dropped := s.once(c, s.dropped[keyOf(c.Kind, c.Name)])
	mentioned := false
	for _, name := range c.spellings() {
		if f := s.offered[keyOf(c.Kind, name)]; f != nil {
			return kept(f.Path, true)
		}
		if f := s.now.found[facts.Literal(name)]; f != nil && (dropped == nil || !s.leftOut(c, dropped)) {
			return kept(f.Path, true)
		}
		mentioned = mentioned || s.now.found[facts.Hash(name)] != nil
	}
	// Where no definition is recognised, any use of the word may be one.
	recognised := s.offered[key{kind: c.Kind}] != nil
	switch old := s.once(c, s.then.found[facts.Literal(c.Name)]); {
	case s.abbreviates(c):
	case dropped != nil && (recognised || !mentioned):
		return lost(c, dropped)
	case old != nil && (own || c.Firm) && (!mentioned || c.Kind == facts.Flag && !s.offersIn(old.Path, c.Kind) && s.now.found[facts.Declared(c.Name)] == nil):
		return lost(c, old)
	case mentioned || !strings.HasPrefix(c.Name, "--") && c.Kind == facts.Flag && !s.singleHyphens():
	case c.Kind == facts.Flag && (own || c.Firm && recognised), c.Kind == facts.Command && recognised:
		return never(c)
	}
	return verdict{}
}

// leftOut reports whether the file that defined a thing still defines its
// like, and no longer has it even as an alias.
func (s *survey) leftOut(c *claim, old *version) bool {
	return s.offersIn(old.Path, c.Kind) && !tree.Find(s.files, old.Path).Words.Has(facts.Literal(c.Name))
}

func (s *survey) offersIn(file string, kind facts.Kind) bool {
	if f := tree.Find(s.files, file); f != nil {
		for item := range f.Items {
			if item.Kind == kind {
				return true
			}
		}
	}
	return false
}

// singleHyphens reports whether -name is one flag, as in Go, rather than several letters.
func (s *survey) singleHyphens() bool {
	f := s.offered[key{kind: facts.Flag}]
	return f != nil && f.Format == facts.Go
}

// abbreviates reports whether a claim is the start of a flag, which Python's argparse accepts.
func (s *survey) abbreviates(c *claim) bool {
	return c.Kind == facts.Flag && s.now.found[facts.Hash(argparse)] != nil && slices.ContainsFunc(s.offers, func(o offer) bool {
		return o.Kind == c.Kind && strings.HasPrefix(o.Name, c.Name)
	})
}

// checkScript checks a target or script. Outside the docs for contributors it may be the reader's own.
func (s *survey) checkScript(c *claim) verdict {
	if f := s.offered[keyOf(c.Kind, c.Name)]; f != nil {
		return kept(f.Path, true)
	}
	if old := s.once(c, s.dropped[keyOf(c.Kind, c.Name)]); old != nil && forContributors(c.doc) {
		return lost(c, old)
	}
	manifest := "package.json"
	if c.Owner == "make" {
		manifest = "Makefile"
	}
	beside := s.paths.has(path.Join(parent(c.doc.Path), manifest))
	if beside && forContributors(c.doc) && (c.Owner == "npm" && strings.Contains(c.Name, ":") || s.now.found[facts.Hash(c.Name)] == nil) {
		return never(c)
	}
	return verdict{}
}

func forContributors(doc *tree.File) bool {
	name := strings.ToLower(path.Base(doc.Path))
	return strings.HasPrefix(doc.Path, ".") || slices.ContainsFunc([]string{"readme", "contribut", "develop", "hacking", "build", "agents", "claude", "test", "releas"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

const argparse = "ArgumentParser"

// binders are the calls by which libraries read variables whose names the code never spells out.
var binders = []string{"AutomaticEnv", "envconfig", "env_prefix", "auto_env_var_prefix", "auto_envvar_prefix", "with_prefix"}

// checkName checks a setting or a symbol. It is the project's if the code once
// declared it, or if the doc gives it the project's module or prefix.
func (s *survey) checkName(c *claim) verdict {
	module := s.offered[keyOf(facts.Module, c.Owner)]
	imported := c.Firm && c.Kind == facts.Symbol
	if imported && c.Owner != "" && module == nil {
		return verdict{}
	}
	old := s.former(c)
	if f := s.now.found[facts.Spelling(c.Name)]; f != nil {
		if old != nil && c.Kind == facts.Symbol && module != nil && path.Base(module.Path) == "go.mod" && s.now.found[facts.Literal(c.Name)] == nil {
			return lost(c, old) // Go exports only what it declares
		}
		home := cmp.Or(s.now.found[facts.Declared(c.Name)], s.now.found[facts.Literal(c.Name)])
		return kept(cmp.Or(home, f).Path, home != nil && defines(home) || s.branded(c.Name))
	}
	has := func(name string) bool { return s.now.found[facts.Hash(name)] != nil }
	switch {
	case old != nil && (facts.IsCompound(c.Name) || module != nil || imported):
		return lost(c, old)
	case slices.ContainsFunc(c.spellings(), has):
	case s.branded(c.Name) && !slices.ContainsFunc(binders, has),
		module != nil && (imported || c.Kind == facts.Symbol && path.Base(module.Path) != "package.json"):
		return never(c)
	}
	return verdict{}
}

// former returns the old version that defined a setting or symbol which no file defines now, or nil.
func (s *survey) former(c *claim) *version {
	prefix, _, _ := strings.Cut(c.Name, "_")
	switch declaration := s.then.found[facts.Declared(c.Name)]; {
	case s.branded(c.Name):
		return s.once(c, s.then.found[facts.Spelling(c.Name)])
	case slices.Contains([]string{"LC", "XDG", "NODE", "NO", "HTTP", "HTTPS", "GITHUB", "LD", "RUST"}, prefix):
		return nil // the system's
	case c.Kind == facts.Setting && s.now.found[facts.Hash(c.Name)] != nil:
		return nil // a decoder may derive the key from a field
	case c.Kind == facts.Setting:
		return s.once(c, declaration, s.then.found[facts.Literal(c.Name)])
	default:
		return s.once(c, declaration)
	}
}

// branded reports whether a name is a variable that starts with the project's name.
func (s *survey) branded(name string) bool {
	for i := range len(name) {
		if name[i] == '_' && s.prefixes[facts.Hash(name[:i])] {
			return facts.IsVariable(name)
		}
	}
	return false
}

func lost(c *claim, old *version) verdict {
	why := fmt.Sprintf("is gone from the code; %s had it before %s", old.Path, describe(old.until))
	return verdict{status: Broken, name: c.Name, file: old.Path, since: old.until, why: why}
}

func never(c *claim) verdict {
	return verdict{status: Broken, name: c.Name, why: "is nowhere in the code"}
}

func describe(commit *tree.Commit) string {
	if commit.ID == "" {
		return "the uncommitted changes"
	}
	return fmt.Sprintf("%.7s (%s)", commit.ID, commit.Time.Format(time.DateOnly))
}
