package debt

import (
	"fmt"
	"path"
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
	// old is the last version of the code that had a lost name.
	old *version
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

func lost(c *claim, old *version) verdict {
	why := fmt.Sprintf("is gone from the code; %s had it before %s", old.Path, describe(old.until))
	return verdict{status: Broken, name: c.Name, file: old.Path, since: old.until, old: old, why: why}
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
