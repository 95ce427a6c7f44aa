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

// checkArgument checks a flag or a subcommand, unless it is another program's.
func (s *survey) checkArgument(c *claim) verdict {
	own := s.offered[keyOf(facts.Program, c.Owner)] != nil
	if !own && c.Owner != "" || slices.Contains([]string{"help", "version", "completion"}, strings.TrimLeft(c.Name, "-")) {
		return verdict{}
	}
	mentioned := false
	for _, name := range c.spellings() {
		if f := cmp.Or(s.offered[keyOf(c.Kind, name)], s.now.found[facts.Hash(name).Literal()]); f != nil {
			return kept(f.Path, true)
		}
		mentioned = mentioned || s.now.found[facts.Hash(name)] != nil
	}
	// Where no definition is recognised, any use of the word may be one.
	recognised := s.offered[key{kind: c.Kind}] != nil
	switch old := s.then.found[facts.Hash(c.Name).Literal()]; {
	case s.dropped[keyOf(c.Kind, c.Name)] != nil && (recognised || !mentioned):
		return lost(c, s.dropped[keyOf(c.Kind, c.Name)])
	case old != nil && (!mentioned || own && !recognised && c.Kind == facts.Flag):
		return lost(c, old)
	case mentioned || s.abbreviates(c):
		return verdict{}
	case c.Kind == facts.Flag && (own || c.Firm && recognised), c.Kind == facts.Command && recognised:
		return never(c)
	}
	return verdict{}
}

func (s *survey) abbreviates(c *claim) bool {
	return slices.ContainsFunc(s.offers, func(o offer) bool {
		return o.Kind == c.Kind && o.file.Format == facts.Python && strings.HasPrefix(o.Name, c.Name)
	})
}

// checkScript checks a target or script. Outside the docs for contributors it may be the reader's own.
func (s *survey) checkScript(c *claim) verdict {
	if f := s.offered[keyOf(c.Kind, c.Name)]; f != nil {
		return kept(f.Path, true)
	}
	if old := s.dropped[keyOf(c.Kind, c.Name)]; old != nil && forContributors(c.doc) {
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

// checkName checks a setting or a symbol. One that the code has never had
// counts only if the doc says that it is this project's.
func (s *survey) checkName(c *claim) verdict {
	word := facts.Hash(c.Name)
	if f := s.now.found[word]; f != nil {
		return kept(f.Path, true)
	}
	module := s.offered[keyOf(facts.Module, c.Owner)]
	imported := c.Firm && c.Kind == facts.Symbol
	if imported && c.Owner != "" && module == nil {
		return verdict{}
	}
	spellings := c.spellings()
	composed := slices.ContainsFunc(spellings[1:], func(name string) bool { return s.now.found[facts.Hash(name)] != nil })
	prefix, _, _ := strings.Cut(c.Name, "_")
	branded := facts.IsVariable(c.Name) && s.prefixes[facts.Hash(prefix)]
	switch old := s.then.found[word]; {
	case old != nil && (facts.IsCompound(c.Name) || module != nil || imported):
		return lost(c, old)
	case branded && !composed, imported && module != nil, c.Kind == facts.Symbol && module != nil && path.Base(module.Path) != "package.json":
		return never(c)
	}
	return verdict{}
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

// absent checks every claim, and returns a finding for each thing that is promised in vain.
func (s *survey) absent() []Finding {
	var findings []Finding
	index := map[string]int{}
	for i := range s.claims {
		c := &s.claims[i]
		if c.verdict = s.check(c); c.status != Broken || !s.covers(c.doc.Path) && !s.covers(c.file) {
			continue
		}
		kind := c.Kind
		if kind == facts.Link {
			kind = facts.Path
		}
		f := newFinding(Absent, kind, c.name, c.why, Place{c.doc.Path, c.Line})
		since := s.paths.born[c.doc.Path]
		if c.since != nil && (c.since.Time.After(since) || c.since.ID == "") {
			since = c.since.Time
		}
		f.Days, f.home = s.days(since), cmp.Or(c.file, c.doc.Path)
		at, known := index[f.ID]
		if !known {
			index[f.ID] = len(findings)
			if c.file != "" {
				f.Files = append(f.Files, c.file)
			}
			findings = append(findings, f)
		} else if first := &findings[at]; !slices.Contains(first.Files, f.File) {
			first.Also, first.Files, first.Days = append(first.Also, f.Place), append(first.Files, f.File), max(first.Days, f.Days)
		}
	}
	return findings
}

func newFinding(gap Gap, kind facts.Kind, name, why string, place Place) Finding {
	return Finding{
		ID: string(gap) + ":" + string(kind) + ":" + name, Gap: gap, Kind: kind, Name: name,
		Place: place, Message: why, Files: []string{place.File}, home: place.File,
	}
}
