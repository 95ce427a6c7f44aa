package debt

import (
	"context"
	"slices"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// A Study is a result with the working behind it and its trend.
type Study struct {
	*Result
	Claims   []Claim
	Keywords []Keyword
	// Topics are the words that set each category's commits apart.
	Topics [][]string
	// Matrix relates the categories. Above the diagonal it counts the commits
	// that changed both, below it the docs that speak of both, and on it the findings.
	Matrix [][]int
	// Trend ends with the result itself.
	Trend []Point
}

// A Claim is something that a doc says of this project.
type Claim struct {
	Kind facts.Kind `json:"kind"`
	Name string     `json:"name"`
	Place
	Status Status `json:"status"`
	// Code is a file that has the thing, or last had it.
	Code string `json:"code,omitempty"`
}

// A Point is the debt of a commit on the day that it was made.
type Point struct {
	Commit       string  `json:"commit,omitempty"`
	Date         string  `json:"date"`
	Debt         float64 `json:"debt"`
	Grade        string  `json:"grade"`
	Absent       int     `json:"absent"`
	Undocumented int     `json:"undocumented"`
}

// Examine is [Measure] with all that a report shows. It takes several times as long.
func Examine(ctx context.Context, dir string, opts Options) (*Study, error) {
	m, err := open(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	s := m.survey
	study := &Study{Result: s.result(m.step), Claims: []Claim{}}
	for _, c := range s.claims {
		if c.status != "" && (s.covers(c.doc.Path) || s.covers(c.file)) {
			study.Claims = append(study.Claims, Claim{c.Kind, c.Name, Place{c.doc.Path, c.Line}, c.status, c.file})
		}
	}
	touched := s.touched(study.Categories)
	study.Keywords, study.Topics = s.keywords(), s.topics(touched, len(study.Categories))
	study.Matrix = s.matrix(study.Categories, touched)
	m.step(5, "following the history")
	if study.Trend, err = m.trend(ctx); err != nil {
		return nil, err
	}
	m.finish(study.Result)
	study.Trend = append(study.Trend, study.point(study.Commit))
	return study, nil
}

func (r *Result) point(commit string) Point {
	return Point{commit, r.Date, r.Debt, r.Grade, len(r.Of(Absent)), len(r.Of(Undocumented))}
}

// trend measures the samples of the history, oldest first.
func (m *measurement) trend(ctx context.Context) ([]Point, error) {
	var points []Point
	s, step := m.survey, stride(len(m.survey.commits))
	files, rewound := s.files, 0
	for age := 1; age < len(s.commits); age++ {
		if (len(s.commits)-age)%step != 0 {
			continue
		}
		files, rewound = tree.Rewind(files, s.commits[rewound:age]), age
		if err := m.tree.Read(ctx, files, false); err != nil {
			return nil, err
		}
		then := newSurvey(files, s.commits[age:], s.past.before(age), s.scope, s.commits[age].Time)
		if err := then.checkClaims(m.reader(ctx)); err != nil {
			return nil, err
		}
		points = append(points, then.result(silent).point(s.commits[age].ID))
	}
	slices.Reverse(points)
	return points, nil
}

// touched returns the categories whose code each commit changed.
func (s *survey) touched(categories []Category) [][]int {
	category := map[string]int{}
	for _, f := range s.code {
		if s.covers(f.Path) && defines(f) {
			category[f.Path] = categoryOf(categories, f.Path)
		}
	}
	touched := make([][]int, len(s.commits))
	for i, commit := range s.commits {
		for _, change := range commit.Changes {
			if at, ok := category[change.Path]; ok && !slices.Contains(touched[i], at) {
				touched[i] = append(touched[i], at)
			}
		}
	}
	return touched
}

func (s *survey) matrix(categories []Category, touched [][]int) [][]int {
	matrix := make([][]int, len(categories))
	for i, c := range categories {
		matrix[i] = make([]int, len(categories))
		matrix[i][i] = c.Findings
	}
	for _, group := range touched {
		pairs(group, func(low, high int) { matrix[low][high]++ })
	}
	spoken := map[*tree.File][]int{}
	for _, c := range s.claims {
		if at := categoryOf(categories, c.file); facts.FormatOf(c.file).IsCode() && !slices.Contains(spoken[c.doc], at) {
			spoken[c.doc] = append(spoken[c.doc], at)
		}
	}
	for _, group := range spoken {
		pairs(group, func(low, high int) { matrix[high][low]++ })
	}
	return matrix
}

func pairs(group []int, each func(low, high int)) {
	for i, a := range group {
		for _, b := range group[:i] {
			each(min(a, b), max(a, b))
		}
	}
}
