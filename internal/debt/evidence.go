package debt

import (
	"maps"
	"slices"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

const (
	oneIn        = 10 // known names of an owner for each further one that the code may never have had
	leastCompany = 2  // other keys of a doc that a file must share for it to be what the doc is about
)

// checkClaims gives each claim its verdict. That the code lacks a name proves
// little, since docs also name what other projects provide. A name is promised
// in vain if the doc had it while the code did and the code then dropped it, or
// if the doc gives it to an owner whose other names are all in the code.
func (s *survey) checkClaims(read func([]*tree.File) error) error {
	editions := editionsOf(s.commits)
	earlier := map[*claim][]*tree.File{}
	files := map[*tree.File]bool{}
	for i := range s.claims {
		c := &s.claims[i]
		if c.verdict = s.check(c); c.old != nil {
			earlier[c] = editions.before(c.doc, c.old.until)
			for _, f := range earlier[c] {
				files[f] = true
			}
		}
	}
	if err := read(slices.Collect(maps.Keys(files))); err != nil {
		return err
	}
	for c, docs := range earlier {
		switch named := slices.ContainsFunc(docs, c.isIn); {
		case s.handedOver(c), s.borrowed(c):
			c.verdict = verdict{}
		case named:
		case s.owns(c) && s.now.found[facts.Hash(c.Name)] == nil:
			c.verdict = never(c)
		default:
			c.verdict = verdict{}
		}
	}
	s.excuseStrangers()
	return nil
}

func (c *claim) isIn(doc *tree.File) bool {
	for item := range doc.Items {
		if item.Name == c.Name {
			return true
		}
	}
	return false
}

// owns reports whether a doc gives a name to the project: to its program, its module or its prefix.
func (s *survey) owns(c *claim) bool {
	return s.offered[keyOf(facts.Program, c.Owner)] != nil || s.offered[keyOf(facts.Module, c.Owner)] != nil || s.branded(c.Name) || c.Kind == facts.Script
}

// handedOver reports whether old code may live on in another project: its file
// left in a commit that changed the dependencies. Against a doc that gives the
// name to this project, the whole directory must be gone.
func (s *survey) handedOver(c *claim) bool {
	removal := s.paths.removed[c.old.Path]
	if removal == nil || !c.old.Format.IsCode() || s.owns(c) && s.paths.has(parent(c.old.Path)) {
		return false
	}
	return slices.ContainsFunc(removal.Changes, func(change tree.Change) bool {
		format := facts.FormatOf(change.Path)
		return format == facts.Manifest || format == facts.PackageJSON
	})
}

// borrowed reports whether code may only have passed a name on to another program.
// A key that a doc merely shows is the project's if a file that had it had more of the doc's.
func (s *survey) borrowed(c *claim) bool {
	declared := c.Kind == facts.Symbol && c.old.Words.Has(facts.Declared(c.Name))
	if c.Kind != facts.Setting && c.Kind != facts.Symbol || declared || c.Firm || facts.IsVariable(c.Name) || s.owns(c) {
		return false
	}
	for _, v := range s.past.before(c.old.age) {
		if v.age > c.old.age {
			break
		}
		if v.spells(c.Name) && v.shares(c.doc) > leastCompany {
			return false
		}
	}
	return true
}

// spells reports whether a version has a name as a key or a field.
func (v version) spells(name string) bool {
	return v.Words.Has(facts.Literal(name)) || v.Words.Has(facts.Declared(name))
}

// shares counts the names of a doc that a version spells, until they are enough.
func (v version) shares(doc *tree.File) int {
	names := map[string]bool{}
	for item := range doc.Items {
		if facts.IsCompound(item.Name) && v.spells(item.Name) {
			names[item.Name] = true
		}
		if len(names) > leastCompany {
			break
		}
	}
	return len(names)
}

// excuseStrangers withdraws the findings about names that the code never had,
// unless it has nearly all of the others that the docs give to the same owner.
func (s *survey) excuseStrangers() {
	type family struct {
		kind  facts.Kind
		owner string
	}
	known, strangers := map[family]map[string]bool{}, map[family]map[string]bool{}
	for i := range s.claims {
		c, names := &s.claims[i], strangers
		if !s.owns(c) || c.status == "" {
			continue
		}
		if f := tree.Find(s.files, c.file); c.old != nil || f != nil && defines(f) {
			names = known
		}
		if f := (family{c.Kind, c.Owner}); names[f] == nil {
			names[f] = map[string]bool{c.Name: true}
		} else {
			names[f][c.Name] = true
		}
	}
	for i := range s.claims {
		c := &s.claims[i]
		if f := (family{c.Kind, c.Owner}); c.status == Broken && c.file == "" && (len(strangers[f])-1)*oneIn >= len(known[f]) {
			c.verdict = verdict{}
		}
	}
}
