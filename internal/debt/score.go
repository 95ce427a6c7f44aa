package debt

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/debt/facts"
)

// A Score is a category's term of the formula:
// Debt = (Intent − Reality)² × Time × SpecAge × Weight.
//
// Weight is that of everything in the category. Intent is the root of the share
// of it that the docs speak of or should, and Reality falls short of that by the
// root of the share that findings are about. So the debt is the sum of the
// findings' points, and neither more code nor more docs can water it down.
type Score struct {
	Intent   float64 `json:"intent"`
	Reality  float64 `json:"reality"`
	Time     float64 `json:"time"`
	SpecAge  float64 `json:"spec_age"`
	Weight   float64 `json:"weight"`
	Debt     float64 `json:"debt"`
	Findings int     `json:"findings"`
}

// The upper bounds of the grades.
const (
	GradeA = 500
	GradeB = 1500
	GradeC = 3000
)

// Grade returns the letter for a debt.
func Grade(debt float64) string {
	switch {
	case debt <= GradeA:
		return "A"
	case debt <= GradeB:
		return "B"
	case debt <= GradeC:
		return "C"
	}
	return "D"
}

// weightOf returns what a thing weighs. A false promise misleads; silence only withholds.
func weightOf(gap Gap, kind facts.Kind) float64 {
	switch {
	case gap == Absent && (kind == facts.Flag || kind == facts.Command):
		return 30
	case gap == Absent, kind == Area:
		return 20
	case kind == facts.Symbol:
		return 1
	}
	return 3
}

// weight grows towards double with the docs that repeat a promise, so that
// fixing any of them shows, and translations do not multiply the debt.
func (f *Finding) weight() float64 {
	return weightOf(f.Gap, f.Kind) * (2 - 1/float64(1+len(f.Also)))
}

// Time doubles in two years, and the age of the docs adds a half in five.
func timeFactor(days int) float64 { return 1 + min(float64(days)/730, 1) }
func ageFactor(days int) float64  { return 1 + min(float64(days)/1825, 1)/2 }

func round(points float64) float64 { return math.Round(points*100) / 100 }

// specAge returns the days since a finding's oldest doc was begun, or the
// repository's. An edit does not make a doc young, or padding one would pay.
func (s *survey) specAge(f *Finding, oldest int) int {
	if f.Gap == Undocumented {
		return oldest
	}
	days := s.days(s.paths.born[f.File])
	for _, place := range f.Also {
		days = max(days, s.days(s.paths.born[place.File]))
	}
	return days
}

func (s *survey) result(step func(int, string)) *Result {
	r := &Result{Date: s.date.Format(time.DateOnly)}
	step(2, "drawing categories")
	r.Categories = s.categories()
	step(3, "holding docs against code")
	r.Findings = append(append([]Finding{}, s.absent()...), s.undocumented()...)
	step(4, "grading")
	s.score(r)
	slices.SortFunc(r.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Points, a.Points), strings.Compare(a.ID, b.ID)) })
	r.Grade, r.Read = Grade(r.Debt), s.counts()
	return r
}

// A tally sums weights: of kept claims, and of findings as they are, with time, and with both factors.
type tally struct{ agreed, adrift, timed, aged float64 }

func (s *survey) score(r *Result) {
	oldest := 0
	for _, doc := range s.docs {
		oldest = max(oldest, s.days(s.paths.born[doc.Path]))
	}
	tallies := make([]tally, len(r.Categories))
	for i := range r.Findings {
		f := &r.Findings[i]
		at := categoryOf(r.Categories, f.home)
		timed := f.weight() * timeFactor(f.Days)
		f.Category, f.Points = r.Categories[at].ID, round(timed*ageFactor(s.specAge(f, oldest)))
		t := &tallies[at]
		t.adrift, t.timed, t.aged = t.adrift+f.weight(), t.timed+timed, t.aged+f.Points
		r.Categories[at].Findings++
		r.Debt = round(r.Debt + f.Points)
	}
	counted := map[key]bool{}
	for i := range s.claims {
		if c := &s.claims[i]; c.status == Kept && s.covers(c.file) && !counted[keyOf(c.Kind, c.Name)] {
			counted[keyOf(c.Kind, c.Name)] = true
			tallies[categoryOf(r.Categories, c.file)].agreed += weightOf(Absent, c.Kind)
		}
	}
	for i, t := range tallies {
		r.Categories[i].fill(t)
	}
}

// linesPerPoint is the number of lines of code that add one to a category's weight.
const linesPerPoint = 10

func (c *Category) fill(t tally) {
	c.Weight = t.agreed + t.adrift + float64(1+c.Lines/linesPerPoint)
	c.Intent = math.Sqrt((t.agreed + t.adrift) / c.Weight)
	c.Reality = c.Intent - math.Sqrt(t.adrift/c.Weight)
	c.Time, c.SpecAge, c.Debt = 1, 1, round(t.aged)
	if t.adrift > 0 {
		c.Time, c.SpecAge = t.timed/t.adrift, t.aged/t.timed
	}
}

func (s *survey) counts() Counts {
	n := Counts{Docs: len(s.docs), Commits: len(s.commits)}
	if n.Commits > 0 && s.commits[0].ID == "" {
		n.Commits--
	}
	for _, f := range s.code {
		if f.Format.IsCode() {
			n.Files, n.Lines = n.Files+1, n.Lines+f.Lines
		}
	}
	for i := range s.claims {
		if status := s.claims[i].status; status == Kept || status == Broken {
			n.Claims++
		}
	}
	return n
}
