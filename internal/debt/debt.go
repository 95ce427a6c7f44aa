// Package debt measures how far a repository's code has drifted from its docs.
// The debt is the sum of its findings' points, and each finding names a file
// and line to fix. The same files, history and date give the same result.
package debt

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// Options say what to measure.
type Options struct {
	// Commit is a revision. Without one the working tree is measured, with its
	// uncommitted changes and the untracked files that git does not ignore.
	Commit string
	// Date is the day, in its own zone, up to which gaps and docs have aged. It must be set.
	Date time.Time
	// Home is where git finds the person's settings, such as their ignored files. It may be empty.
	Home string
	// Cache is a directory that makes later measurements faster. It may be empty.
	Cache string
	// Progress, if set, is told of each step as it starts.
	Progress func(step int, doing string)
}

// A Result is a measurement.
type Result struct {
	Debt  float64 `json:"debt"`
	Grade string  `json:"grade"`
	// Name is that of the directory, and Commit the newest one in the history.
	Name        string `json:"name"`
	Commit      string `json:"commit,omitempty"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
	Date        string `json:"date"`
	Read        Counts `json:"read"`
	// Notes say what could not be taken into account.
	Notes      []string   `json:"notes,omitempty"`
	Categories []Category `json:"categories"`
	// Findings come with the most points first.
	Findings []Finding `json:"findings"`
}

// Of returns the findings of one gap.
func (r *Result) Of(gap Gap) []Finding {
	return slices.DeleteFunc(append([]Finding{}, r.Findings...), func(f Finding) bool { return f.Gap != gap })
}

// Counts say how much a measurement rests on.
type Counts struct {
	Docs    int `json:"docs"`
	Files   int `json:"code_files"`
	Lines   int `json:"code_lines"`
	Commits int `json:"commits"`
	// Claims are those that could be checked against this repository's code.
	Claims int `json:"claims"`
}

// A Gap is a way in which docs and code disagree.
type Gap string

// The gaps.
const (
	Absent       Gap = "absent"       // promised by a doc, and not in the code
	Undocumented Gap = "undocumented" // in the code, and explained by no doc
)

// A Finding is one thing on which docs and code disagree.
type Finding struct {
	// ID is made of the gap, kind and name, so it outlasts edits and moves of the files.
	ID   string     `json:"id"`
	Gap  Gap        `json:"gap"`
	Kind facts.Kind `json:"kind"`
	Name string     `json:"name"`
	// Place is where to look first, and Also the other docs that make the promise.
	Place
	Also    []Place `json:"also,omitempty"`
	Message string  `json:"message"`
	// Files are all that the finding involves, from the top of the repository:
	// the docs, and the code that has the thing or last had it. Some may be gone.
	Files    []string `json:"files"`
	Category string   `json:"category"`
	// Days is how long the gap has stood.
	Days   int     `json:"days"`
	Points float64 `json:"points"`

	// home is the path that decides the category.
	home string
}

// A Place is a line of a file, or with line 0 a directory.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Measure measures the repository that holds dir, and reports the findings that
// involve a file under dir. A directory outside git is measured without history.
func Measure(ctx context.Context, dir string, opts Options) (*Result, error) {
	m, err := open(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	return m.finish(m.survey.result(m.step)), nil
}

// Compare returns the findings that are new or weigh more after a piece of
// work, and those that are gone or weigh less. Their points are the difference,
// which is positive in both lists. Measure both sides at the same date.
func Compare(before, after *Result) (added, removed []Finding) {
	return growth(before, after), growth(after, before)
}

// growth leaves out a finding that only aged differently: that is not the work's doing.
func growth(from, to *Result) (grown []Finding) {
	known := make(map[string]*Finding, len(from.Findings))
	for i := range from.Findings {
		known[from.Findings[i].ID] = &from.Findings[i]
	}
	for _, f := range to.Findings {
		if old, ok := known[f.ID]; ok {
			f.Points = round(f.Points * (1 - old.weight()/f.weight()))
		}
		if f.Points > 0 {
			grown = append(grown, f)
		}
	}
	return grown
}

// A measurement is a tree that has been read.
type measurement struct {
	tree   *tree.Tree
	survey *survey
	name   string
	step   func(int, string)
}

func open(ctx context.Context, dir string, opts Options) (*measurement, error) {
	if opts.Date.IsZero() {
		return nil, fmt.Errorf("no date to measure %s at", dir)
	}
	dir, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	m := &measurement{name: filepath.Base(dir), step: opts.Progress}
	if m.step == nil {
		m.step = silent
	}
	m.step(0, "reading docs")
	if m.tree, err = tree.Open(ctx, dir, opts.Commit, opts.Home, opts.Cache); err != nil {
		return nil, err
	}
	scope := strings.TrimLeft(strings.TrimPrefix(dir+"/", m.tree.Root), "/")
	if !slices.ContainsFunc(m.tree.Files, func(f *tree.File) bool { return strings.HasPrefix(f.Path, scope) }) && scope != "" && opts.Commit == "" {
		scope = "" // git ignores this directory
		if m.tree, err = tree.Walk(dir); err != nil {
			return nil, err
		}
	}
	m.step(1, "indexing code and commits")
	past := recall(m.tree.Commits)
	if err := m.tree.Read(ctx, m.tree.Files, true); err != nil {
		return nil, err
	}
	if err := m.tree.Read(ctx, past.files(), false); err != nil {
		return nil, err
	}
	m.survey = newSurvey(m.tree.Files, m.tree.Commits, past, scope, opts.Date)
	return m, m.survey.checkClaims(m.reader(ctx))
}

// reader returns what reads old versions of files.
func (m *measurement) reader(ctx context.Context) func([]*tree.File) error {
	return func(files []*tree.File) error { return m.tree.Read(ctx, files, false) }
}

func silent(int, string) {}

func resolve(dir string) (string, error) {
	info, err := os.Stat(cmp.Or(dir, "."))
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", dir)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// finish saves the cache, and adds what a reader should know about the tree.
func (m *measurement) finish(r *Result) *Result {
	t := m.tree
	r.Name, r.Commit = m.name, t.Head
	r.Uncommitted = len(t.Commits) > 0 && t.Commits[0].ID == ""
	note := func(applies bool, format string, args ...any) {
		if applies {
			r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
		}
	}
	var huge []string
	for _, f := range t.Files {
		if f.State == facts.Huge && f.Format != facts.Text {
			huge = append(huge, f.Path)
		}
	}
	note(r.Read.Docs == 0, "There are no docs, so nothing is promised. Start with a README.md.")
	note(r.Read.Files == 0, "There is no code to hold the docs against.")
	note(t.Head == "", "There is no git history: nothing has aged, and names that the code once had cannot be told from other projects' names.")
	note(t.Shallow, "The history is cut short, so gaps look younger and fewer. In a shallow clone, run: git fetch --unshallow")
	note(t.Missing > 0, "Versions of files that could not be read, as in a partial clone: %d.", t.Missing)
	note(len(huge) > 0, "Files over %d MiB were not read: %s.", facts.MaxSize>>20, some(huge))
	err := t.Save()
	note(err != nil, "The cache could not be saved: %v.", err)
	return r
}

// some lists the first few names.
func some(names []string) string {
	const few = 3
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
