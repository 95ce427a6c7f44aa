package debt

import (
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

const argparse = "ArgumentParser"

// checkArgument checks a flag or a subcommand, unless it is another program's.
func (s *survey) checkArgument(c *claim) verdict {
	own := s.offered[keyOf(facts.Program, c.Owner)] != nil
	if !own && c.Owner != "" || slices.Contains([]string{"help", "version", "completion"}, strings.TrimLeft(c.Name, "-")) {
		return verdict{}
	}
	dropped := s.once(c, s.dropped[keyOf(c.Kind, c.Name)])
	// Commands under different parents often share a name, and code does not quote a long one by chance.
	mentioned, doubtful := false, c.Kind == facts.Command && !c.Firm || facts.IsCompound(strings.TrimLeft(c.Name, "-"))
	for _, name := range c.spellings() {
		if f := s.offered[keyOf(c.Kind, name)]; f != nil {
			return kept(f.Path, true)
		}
		if f := s.now.found[facts.Literal(name)]; f != nil && (dropped == nil || doubtful && defines(f) || !s.leftOut(c, dropped)) {
			return kept(f.Path, true)
		}
		mentioned = mentioned || s.now.found[facts.Hash(name)] != nil
	}
	// Where no definition is recognised, any use of the word may be one.
	recognised := s.offered[key{kind: c.Kind}] != nil
	switch old := s.once(c, s.then.found[facts.Literal(c.Name)]); {
	case s.abbreviates(c):
	case dropped != nil && (!mentioned || s.leftOut(c, dropped) || recognised && !s.hasField(c)):
		return lost(c, dropped)
	case old != nil && (c.Firm || own && c.Kind == facts.Flag) && (!mentioned || c.Kind == facts.Flag && !s.offersIn(old.Path, c.Kind) && s.now.found[facts.Declared(c.Name)] == nil):
		return lost(c, old)
	case mentioned || !strings.HasPrefix(c.Name, "--") && c.Kind == facts.Flag && !s.singleHyphens():
	case own && (c.Kind == facts.Flag || recognised && c.Firm):
		return never(c)
	}
	return verdict{}
}

// leftOut reports whether the file that defined a thing no longer has it even as
// an alias, and either still defines its like or passed it to no other file.
func (s *survey) leftOut(c *claim, old *version) bool {
	word := facts.Literal(c.Name)
	if c.Kind == facts.Flag && (old.Format == facts.Python || old.Format == facts.JavaScript) {
		word = facts.Dashed(c.Name) // as their libraries take it
	}
	has := func(file string) bool {
		f := tree.Find(s.files, file)
		return f != nil && defines(f) && f.Words.Has(word)
	}
	passed := func(change tree.Change) bool { return change.Added() || has(change.Path) }
	return !has(old.Path) && (s.offersIn(old.Path, c.Kind) || old.last && !slices.ContainsFunc(old.until.Changes, passed))
}

// hasField reports whether the code declares a name from which a library may derive a flag or command.
func (s *survey) hasField(c *claim) bool {
	return slices.ContainsFunc(fields(c.Name), func(name string) bool { return s.now.found[facts.Declared(name)] != nil })
}

// fields returns --dry-run as dry_run and DryRun.
func fields(flag string) []string {
	words, pascal := strings.FieldsFunc(flag, func(c rune) bool { return c == '-' }), ""
	for _, word := range words {
		pascal += strings.ToUpper(word[:1]) + word[1:]
	}
	return []string{strings.Join(words, "_"), pascal}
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
	if c.Owner == "make" && (facts.IsCompound(c.Name) && s.now.found[facts.Spelling(c.Name)] != nil || s.catchesAll(parent(c.doc.Path))) {
		return verdict{} // a pattern or a variable may make the rule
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

// catchesAll reports whether a directory's Makefile has a rule for every target.
func (s *survey) catchesAll(dir string) bool {
	if f := tree.Find(s.files, path.Join(dir, "Makefile")); f != nil {
		for item := range f.Items {
			if item.Name == "%" {
				return true
			}
		}
	}
	return false
}

func forContributors(doc *tree.File) bool {
	name := strings.ToLower(path.Base(doc.Path))
	return strings.HasPrefix(doc.Path, ".") || slices.ContainsFunc([]string{"readme", "contribut", "develop", "hacking", "build", "agents", "claude", "test", "releas"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
