package debt

import (
	"cmp"
	"slices"

	"github.com/belay-dev/belay/internal/debt/facts"
)

// absent returns a finding for each thing that is promised in vain.
func (s *survey) absent() []Finding {
	var findings []Finding
	index := map[string]int{}
	for i := range s.claims {
		c := &s.claims[i]
		if c.status != Broken || !s.covers(c.doc.Path) && !s.covers(c.file) {
			continue
		}
		f := s.findingOf(c)
		if at, known := index[f.ID]; !known {
			index[f.ID], findings = len(findings), append(findings, f)
		} else if first := &findings[at]; !slices.Contains(first.Files, f.File) {
			first.Also, first.Files, first.Days = append(first.Also, f.Place), append(first.Files, f.File), max(first.Days, f.Days)
		}
	}
	return findings
}

func (s *survey) findingOf(c *claim) Finding {
	kind := c.Kind
	if kind == facts.Link {
		kind = facts.Path
	}
	f := newFinding(Absent, kind, c.name, c.why, Place{c.doc.Path, c.Line})
	if f.Days = s.days(s.paths.born[c.doc.Path]); c.since != nil {
		f.Days = min(f.Days, s.days(c.since))
	}
	if f.home = cmp.Or(c.file, c.doc.Path); c.file != "" {
		f.Files = append(f.Files, c.file)
	}
	return f
}

func newFinding(gap Gap, kind facts.Kind, name, why string, place Place) Finding {
	class := kind
	if kind == facts.Setting || kind == facts.Symbol {
		class = "name" // docs do not always tell them apart
	}
	return Finding{
		ID: string(gap) + ":" + string(class) + ":" + name, Gap: gap, Kind: kind, Name: name,
		Place: place, Message: why, Files: []string{place.File}, home: place.File,
	}
}
