package worktree

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Plan says what undoing some calls will do. Its text is safe to print.
type Plan struct {
	// ID differs between two plans unless they do the same to the same things.
	ID    string `json:"id"`
	Steps []Step `json:"steps"`
	// Left says what will not be put back, and why.
	Left []string `json:"left,omitempty"`
	// Missing is the part of Left that is lost work, or may be.
	Missing []string `json:"missing,omitempty"`

	home      name
	packs     []pack
	checkouts map[name]checkout
}

// A Verb says what a step does.
type Verb string

// The things that a step does.
const (
	Recreate Verb = "recreate" // bring back what is gone
	Revert   Verb = "revert"   // replace what is there
	Remove   Verb = "remove"   // take away what was made
)

// A Step puts one thing back as it was.
type Step struct {
	Verb Verb `json:"verb"`
	Kind Kind `json:"kind"`
	// Name is a file's absolute path, with a slash after a directory's, the
	// name of a ref, or a path in the index.
	Name string `json:"name,omitempty"`
	// Later reports that the step overwrites a change that the calls did not make.
	Later bool `json:"later,omitempty"`
	// Guess reports that it takes away something that appeared while a program ran,
	// and so may be someone else's.
	Guess bool `json:"guess,omitempty"`
	// MovedTo is where the thing is now, if the step moves it back.
	MovedTo string `json:"moved_to,omitempty"`

	key      key
	from, to value
	// source is the path that MovedTo shows.
	source string
	// fromGit reports that the contents come from git, and not from a copy.
	fromGit bool
}

// Chosen returns the steps that an undo takes, with the guesses or without.
func (p *Plan) Chosen(guesses bool) []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Guess && !guesses })
}

// Guesses returns how many of the steps are guesses.
func (p *Plan) Guesses() int { return len(p.Steps) - len(p.Chosen(false)) }

// Overwrites reports whether the chosen steps overwrite a later edit.
func (p *Plan) Overwrites(guesses bool) bool {
	return slices.ContainsFunc(p.Chosen(guesses), func(s Step) bool { return s.Later })
}

// Doubt takes all that the plan overwrites for later edits. It is for calls
// that may never have run.
func (p *Plan) Doubt() {
	for i, s := range p.Steps {
		p.Steps[i].Later = s.Verb != Recreate
	}
}

// setSteps describes the steps, in order, and names the plan.
func (p *Plan) setSteps(steps map[key]Step) {
	id := sha256.New()
	p.Steps = []Step{}
	for _, k := range sorted(steps) {
		s := steps[k]
		s.Kind, s.Name, s.MovedTo, s.Verb = k.Kind, action.Printable(k.path()), action.Printable(s.source), Revert
		switch {
		case s.from.Form == absent:
			s.Verb = Recreate
		case s.to.Form == absent:
			s.Verb = Remove
		}
		if s.to.Form == directory || s.to.Form.closed() || s.to.Form == absent && s.from.Form == directory {
			s.Name = strings.TrimSuffix(s.Name, "/") + "/"
		}
		p.Steps = append(p.Steps, s)
		fmt.Fprintln(id, s.Verb, s.Kind, s.key.Repo, s.Name, s.Later, s.Guess, s.source, s.from.Sum, s.from.Size, s.from.Mode, s.from.Text)
	}
	p.ID = fmt.Sprintf("%.12x", id.Sum(nil))
}
