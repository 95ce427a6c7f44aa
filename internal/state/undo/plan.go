package undo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

	home  name
	packs []pack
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

	key      key
	from, to value
}

// Overwrites reports whether the plan overwrites a later edit.
func (p *Plan) Overwrites() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Later })
}

// Doubt takes all that the plan overwrites for later edits. It is for calls
// that may never have run.
func (p *Plan) Doubt() {
	for i, s := range p.Steps {
		p.Steps[i].Later = s.Verb != Recreate
	}
}

// Plan works out how to undo the calls of sealed snapshots, given oldest first.
// It changes nothing.
func (v *Vault) Plan(ctx context.Context, snapshots ...*Snapshot) (*Plan, error) {
	p := &planner{Vault: v, plan: &Plan{Steps: []Step{}}, disk: newDisk(), changes: map[key]change{}, steps: map[key]Step{}, repos: map[name]*survey{}}
	for _, s := range snapshots {
		if err := p.add(s); err != nil {
			return nil, err
		}
	}
	p.noteGaps()
	keys := sorted(p.changes)
	for _, k := range keys {
		if err := p.consider(ctx, p.changes[k]); err != nil {
			p.leave(k, err)
		}
	}
	for _, k := range slices.Backward(keys) {
		if err := p.clear(k); err != nil {
			p.leave(k, err)
		}
	}
	return p.finish(), ctx.Err()
}

type planner struct {
	*Vault
	plan    *Plan
	disk    disk
	changes map[key]change
	steps   map[key]Step
	repos   map[name]*survey
	skipped []omission
	unsaved []name
	// lost names something that is gone and cannot be brought back.
	lost name
}

// add composes a snapshot's changes with those before it.
func (p *planner) add(s *Snapshot) error {
	if !s.Sealed {
		return errors.New("the snapshot is not sealed")
	}
	m, err := p.load(s)
	if err != nil {
		return err
	}
	for _, c := range m.Changes {
		if first, ok := p.changes[c.key]; ok {
			// Calls that ran side by side may each have seen the change from its start.
			if !first.After.same(c.Before) && !first.Before.same(c.Before) {
				c.After = value{Form: unknown} // someone else changed it between the calls
			}
			c.Before = first.Before
		}
		p.changes[c.key] = c
	}
	p.skipped, p.unsaved = append(p.skipped, m.Skipped...), append(p.unsaved, m.Lost...)
	p.plan.home, p.plan.packs = m.Home, append(p.plan.packs, m.Packs...)
	return nil
}

// noteGaps reports what one snapshot left out and no other holds.
func (p *planner) noteGaps() {
	held := map[name]bool{}
	for k := range p.changes {
		held[cmp.Or(k.Repo, k.Name)] = true
	}
	for _, o := range p.skipped {
		if note := action.Printable(fmt.Sprintf("%s was not saved: %s", o.What, o.Why)); !held[o.What] && !slices.Contains(p.plan.Left, note) {
			p.plan.Left = append(p.plan.Left, note)
		}
	}
	for _, path := range p.unsaved {
		if now, _ := p.disk.look(string(path)); now.Form == absent && !held[path] {
			p.lost = path
		}
	}
}

func (p *planner) leave(k key, why error) {
	delete(p.steps, k)
	p.plan.Left = append(p.plan.Left, action.Printable(fmt.Sprintf("%s %s: %v", k.Kind, k.Name, why)))
}

// consider adds the step that undoes c, if it takes one.
func (p *planner) consider(ctx context.Context, c change) error {
	now, err := p.look(ctx, c.key)
	if err != nil || now.same(c.Before) {
		return err
	}
	if err := p.restorable(c); err != nil {
		if now.Form == absent && c.Before.Form == regular {
			p.lost = c.Name
		}
		return err
	}
	p.steps[c.key] = Step{key: c.key, from: now, to: c.Before, Later: now.Form != absent && !now.same(c.After)}
	return nil
}

// look returns what k holds now.
func (p *planner) look(ctx context.Context, k key) (value, error) {
	if k.Kind == File {
		now, err := p.disk.look(string(k.Name))
		if err != nil || now.Size > neededLimit.bytes {
			return now, err
		}
		return fill(ctx, string(k.Name), now, sumOnly)
	}
	now, err := p.survey(ctx, k.Repo)
	switch {
	case err != nil:
		return value{}, err
	case now.refs.elsewhere[k]:
		return value{}, errors.New("it is checked out in another worktree")
	case k.Kind == Staged:
		return now.index.get(string(k.Name)), nil
	}
	return now.refs.state[k], nil
}

func (p *planner) survey(ctx context.Context, root name) (*survey, error) {
	if now := p.repos[root]; now != nil {
		return now, nil
	}
	r, err := reopen(ctx, root, p.plan.home)
	if err != nil {
		return nil, err
	}
	now, err := r.survey(ctx, true)
	if err == nil {
		p.repos[root] = now
	}
	return now, err
}

// restorable returns the reason why c cannot be undone, if there is one.
func (p *planner) restorable(c change) error {
	switch {
	case c.Kind != File || c.Before.Form == absent:
		return nil
	case c.Before.Form == special:
		return errors.New("it was a FIFO, a socket or a device")
	case c.Before.unread():
		return errors.New("no copy was saved")
	case c.Before.Form == regular && !p.has(c.Before.Sum):
		return errGone
	}
	for dir := filepath.Dir(string(c.Name)); !p.disk.isDir(dir); dir = filepath.Dir(dir) {
		now, err := p.disk.look(dir)
		if err != nil {
			return err
		}
		if now.Form != absent && p.steps[fileKey(dir)].to.Form != directory {
			return fmt.Errorf("%s is no longer a directory", dir)
		}
	}
	return nil
}

// clear returns the reason why a step cannot take away what k holds, once the
// steps under it are settled.
func (p *planner) clear(k key) error {
	s, ok := p.steps[k]
	switch {
	case !ok || k.Kind != File:
		return nil
	case p.lost != "" && s.to.Form == absent && s.from.Form == regular:
		return fmt.Errorf("it may have been moved from %s, which was not saved", p.lost)
	case s.from.Form != directory || s.to.Form == directory:
		return nil
	}
	children, err := os.ReadDir(string(k.Name))
	for _, child := range children {
		if _, goes := p.steps[fileKey(filepath.Join(string(k.Name), child.Name()))]; !goes {
			return errors.New("the directory holds other files now")
		}
	}
	return err
}

func (p *planner) finish() *Plan {
	id := sha256.New()
	for _, k := range sorted(p.steps) {
		s := p.steps[k]
		s.Kind, s.Name, s.Verb = k.Kind, action.Printable(string(k.Name)), Revert
		switch {
		case s.from.Form == absent:
			s.Verb = Recreate
		case s.to.Form == absent:
			s.Verb = Remove
		}
		if s.to.Form == directory || s.to.Form == absent && s.from.Form == directory {
			s.Name = strings.TrimSuffix(s.Name, "/") + "/"
		}
		p.plan.Steps = append(p.plan.Steps, s)
		fmt.Fprintf(id, "%#v\n", s)
	}
	p.plan.ID = fmt.Sprintf("%.12x", id.Sum(nil))
	return p.plan
}
