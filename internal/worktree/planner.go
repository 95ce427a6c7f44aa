package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/vault"
)

// Plan works out how to undo the calls of sealed snapshots, given oldest first.
// It changes nothing.
func (k *Keeper) Plan(ctx context.Context, snapshots ...*Snapshot) (*Plan, error) {
	p := &planner{
		ctx: ctx, keeper: k, plan: &Plan{checkouts: map[name]checkout{}}, disk: newDisk(),
		changes: changeSet{}, steps: map[key]Step{}, repos: map[name]*repoState{}, spared: pathSet{},
	}
	for _, s := range snapshots {
		if err := p.add(s); err != nil {
			return nil, err
		}
	}
	keys := sorted(p.changes)
	p.findBlobs()
	p.findMovesBack(keys)
	p.spareNewRepos(keys)
	for _, k := range keys {
		if err := p.consider(p.changes[k]); err != nil {
			p.leave(p.changes[k], err)
		}
	}
	for _, k := range slices.Backward(keys) {
		if err := p.clear(k); err != nil {
			p.leave(p.changes[k], err)
		}
	}
	p.makeWay(keys)
	p.plan.setSteps(p.steps)
	return p.plan, ctx.Err()
}

type planner struct {
	ctx     context.Context
	keeper  *Keeper
	plan    *Plan
	disk    disk
	changes changeSet
	steps   map[key]Step
	repos   map[name]*repoState
	// inGit holds the blobs that git can give.
	inGit map[string]bool
	// movedTo gives the present place of what has no copy and can be moved back, and
	// movedFrom the reverse.
	movedTo, movedFrom map[string]string
	// spared are the trees that stay as they are.
	spared pathSet
	// lost names something that is gone and cannot be brought back.
	lost name
}

// add composes a snapshot's changes with those before it.
func (p *planner) add(s *Snapshot) error {
	if !s.Sealed {
		return errors.New("the snapshot is not sealed")
	}
	m, err := p.keeper.load(s)
	if errors.Is(err, vault.ErrGone) || errors.Is(err, vault.ErrDamaged) {
		p.miss("all that a call changed: " + err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	for _, c := range m.Changes {
		if c.Disposable && c.After.Form != absent {
			continue
		}
		if first, ok := p.changes[c.key]; ok {
			// Calls that ran side by side may each have seen the change from its start.
			if !first.After.same(c.Before) && !first.Before.same(c.Before) {
				c.After = value{Form: unknown} // someone else changed it between the calls
			}
			c.Before, c.MovedTo = first.Before, first.MovedTo
			c.Unique = first.Unique
			c.Guess = !c.Unique && (c.Guess || first.Guess && c.After.Form != absent)
		}
		p.changes[c.key] = c
	}
	for _, o := range m.Skipped {
		if p.changes[fileKey(string(o.What))].Before.Form == directory {
			p.note(fmt.Sprintf("%s: Belay could not look into it after the call: %s", o.What, o.Why))
		} else {
			p.miss(o.String())
		}
	}
	for _, path := range m.Lost {
		if now, _ := p.disk.look(string(path)); now.Form == absent && p.changes[fileKey(string(path))].Before.Form == absent {
			p.lost = path
			p.miss(fmt.Sprintf("%s: no copy was saved", path))
		}
	}
	for _, c := range m.Repos {
		p.plan.checkouts[c.Root] = c
	}
	p.plan.home, p.plan.packs = m.Home, append(p.plan.packs, m.Packs...)
	return nil
}

func (p *planner) note(text string) { p.plan.Left = append(p.plan.Left, action.Printable(text)) }

// miss notes lost work, once.
func (p *planner) miss(text string) {
	if text = action.Printable(text); len(p.plan.Missing) > maxPathspec || !slices.Contains(p.plan.Missing, text) {
		p.plan.Left, p.plan.Missing = append(p.plan.Left, text), append(p.plan.Missing, text)
	}
}

// leave gives up a change, which is a loss unless nothing of worth was there before.
func (p *planner) leave(c change, why error) {
	delete(p.steps, c.key)
	text := fmt.Sprintf("%s: %v", c.Name, why)
	if c.Kind != File {
		text = fmt.Sprintf("%s %s", c.Kind, text)
	}
	if was := c.Before; was.Form == absent || was.Form == special || was.Form == derived || was.Built {
		p.note(text)
	} else {
		p.miss(text)
	}
}

// findBlobs asks git which of the files that have no copy it can give.
func (p *planner) findBlobs() {
	wanted := map[checkout][]string{}
	for k, c := range p.changes {
		if held, ok := checkoutAround(p.plan.checkouts, k.path()); ok && c.Before.Blob != "" && !p.hasCopy(c.Before) {
			wanted[held] = append(wanted[held], c.Before.Blob)
		}
	}
	p.inGit = map[string]bool{}
	for held, ids := range wanted {
		// What git cannot be asked for is missing.
		if r, err := p.keeper.mirrors.open(p.ctx, held, p.plan.home); err == nil {
			found, _ := r.has(p.ctx, ids)
			for id, has := range found {
				p.inGit[id] = p.inGit[id] || has
			}
		}
	}
}

func (p *planner) hasCopy(v value) bool { return v.Sum != "" && p.keeper.vault.Has(v.Sum) }

// findMovesBack finds what was moved, has no copy, and is still where it went.
func (p *planner) findMovesBack(keys []key) {
	p.movedTo, p.movedFrom = map[string]string{}, map[string]string{}
	for _, k := range keys {
		c := p.changes[k]
		if c.MovedTo == "" || p.hasCopy(c.Before) || p.inGit[c.Before.Blob] {
			continue
		}
		// It may have been moved on since, by a later call.
		to := string(c.MovedTo)
		for range len(keys) {
			next := p.changes[fileKey(to)]
			if exists(to) || next.MovedTo == "" {
				break
			}
			to = string(next.MovedTo)
		}
		if now, _ := p.disk.look(to); now.Form != absent && p.movedFrom[to] == "" && (now.Inode == c.Before.Inode || !exists(k.path())) {
			p.movedTo[k.path()], p.movedFrom[to] = to, k.path()
		}
	}
}

// spareNewRepos leaves alone each repository that the calls made, with its new
// files: no copy is made of a repository in order to remove it.
func (p *planner) spareNewRepos(keys []key) {
	for _, k := range keys {
		c := p.changes[k]
		if c.Before.Form != absent || c.After.Form != objects || p.movedFrom[k.path()] != "" || !exists(k.path()) || p.spared.holds(k.path()) {
			continue
		}
		top := filepath.Dir(k.path())
		if around, made := p.changes[fileKey(filepath.Dir(top))]; made && around.Before.Form == absent && filepath.Base(top) == ".git" {
			top = filepath.Dir(top)
		}
		p.spared[top] = true
		p.note(top + ": it is a new repository")
	}
}

// consider adds the step that undoes c, if it takes one.
func (p *planner) consider(c change) error {
	if c.Kind == File && c.Before.Form == absent && (p.spared.holds(c.path()) || p.movedFrom[c.path()] != "") {
		return nil
	}
	now, err := p.look(c)
	if err != nil || now.same(c.Before) || now.Form != absent && c.After.Form == absent && isBookkeeping(c.path()) {
		return err
	}
	s := Step{key: c.key, from: now, to: c.Before, source: p.movedTo[c.path()]}
	if c.Kind != File {
		s.source = ""
	} else if err := p.restorable(&s); err != nil {
		if now.Form == absent && c.Before.unsaved() {
			p.lost = c.Name
		}
		return err
	}
	// Bringing back what someone has deleted since is no guess.
	s.Guess = c.Guess && (now.Form != absent || c.After.Form == absent)
	s.Later = now.Form != absent && p.movedFrom[c.path()] == "" && !comparableTo(p.ctx, c.path(), now, c.After).same(c.After)
	// The index belongs to whatever is checked out now.
	if head := p.plan.checkouts[c.Repo].Head; c.Kind == Staged && head != "" {
		r := p.repos[c.Repo]
		now := r.refs.state[r.key(Ref, "HEAD")].Text
		s.Later = s.Later || now != head && now != p.changes[r.key(Ref, "HEAD")].Before.Text
	}
	p.steps[c.key] = s
	return nil
}

// isBookkeeping reports whether path is a file that git rewrites as it is used. Once
// a deleted repository is back, the newer one is right.
func isBookkeeping(path string) bool {
	_, inner, _ := strings.Cut(path, "/.git/")
	return inner == "index" || inner == "FETCH_HEAD" || strings.HasPrefix(inner, "logs/refs/remotes/") || strings.HasPrefix(inner, "refs/remotes/")
}

// look returns what the thing of a change holds now.
func (p *planner) look(c change) (value, error) {
	if c.Kind == File {
		return p.lookAtFile(c)
	}
	r := p.repos[c.Repo]
	if r == nil {
		opened, err := openRepo(p.ctx, c.Repo, p.plan.home)
		if err == nil {
			r, err = readState(p.ctx, opened)
		}
		if err != nil {
			return value{}, err
		}
		p.repos[c.Repo] = r
	}
	switch {
	case r.refs.elsewhere[c.key] && r.refs.state[c.key] != c.Before:
		return value{}, errors.New("it is checked out in another worktree")
	case c.Kind == Staged:
		return r.index.get(c.path()), nil
	}
	return r.refs.state[c.key], nil
}

func (p *planner) lookAtFile(c change) (value, error) {
	now, err := p.disk.look(c.path())
	switch {
	case err != nil:
		return now, errors.New(string(cause(err)))
	case now.Form == directory && c.Before.Form.closed():
		if now.Form = c.Before.Form; c.Before.Text == damaged {
			now.Text = damaged // it can be no worse than it was
		} else if now.Form == objects && filepath.Base(filepath.Dir(c.path())) != "lfs" && (c.After.Text == damaged || p.keeper.mirrors.partial(c.path())) {
			now.Text = p.keeper.mirrors.damageOf(p.ctx, c.path(), p.plan.home)
		}
	case now.Form == directory && c.After.Form.closed():
		now.Form = c.After.Form
	case now.Form == regular && now.Size <= neededBudget.largest:
		// One that cannot be read stays unread, and is not overwritten.
		now, _ = read(p.ctx, c.path(), now, nil)
	}
	return comparableTo(p.ctx, c.path(), now, c.Before), nil
}

var errPushedHistory = errors.New("only the commits that no remote has were saved; run `git fetch --refetch`, then undo again")

// restorable returns the reason why a step on a file cannot be taken, if there is one.
func (p *planner) restorable(s *Step) error {
	path, was := s.key.path(), s.to
	switch {
	case p.movedFrom[path] != "":
	case s.from.Form.closed() && was.Form != directory && !was.Form.closed():
		return errors.New("Belay does not know what it holds") //nolint:staticcheck // it is a name
	case s.from.Form == regular && s.from.Sum == "":
		return errors.New("what is there now cannot be copied first; move it away")
	}
	switch {
	case was.Form == absent:
		return nil
	case s.source != "":
	case was.Form == special:
		return errors.New("it was a FIFO, a socket or a device")
	case was.Form == derived, was.Built && was.unread():
		return errors.New("a build or an install makes it again")
	case was.unsaved():
		return errors.New(strings.TrimSuffix("no copy was saved: "+string(was.Why), ": "))
	case was.Form == objects && !exists(p.keeper.mirrors.objectsOf(path)):
		return vault.ErrGone
	case was.Form == objects && p.keeper.mirrors.partial(path):
		if lacks, _ := p.keeper.mirrors.compare(path); !lacks {
			return errPushedHistory
		}
		p.miss(fmt.Sprint(path, ": ", errPushedHistory))
	case was.Form == regular && !p.hasCopy(was):
		if s.fromGit = p.inGit[was.Blob]; !s.fromGit && was.Sum == "" {
			return errNotInGit
		} else if !s.fromGit {
			return vault.ErrGone
		}
	}
	for dir := filepath.Dir(path); !p.disk.isDir(dir); dir = filepath.Dir(dir) {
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
	children, err := os.ReadDir(k.path())
	for _, child := range children {
		path := filepath.Join(k.path(), child.Name())
		inner, goes := p.steps[fileKey(path)]
		if !goes && p.movedFrom[path] == "" {
			return errors.New("the directory holds other files now")
		}
		s.Guess = s.Guess || inner.Guess && s.to.Form == absent
	}
	p.steps[k] = s
	return err
}

// makeWay takes the guesses that are in the way of a sure step for sure too. They
// are saved first, like all that undo replaces.
func (p *planner) makeWay(keys []key) {
	needed := pathSet{}
	for _, k := range keys {
		s, ok := p.steps[k]
		if !ok || k.Kind != File {
			continue
		}
		if s.Guess && needed.holds(filepath.Dir(k.path())) {
			s.Guess = false
			p.steps[k] = s
		}
		if !s.Guess && s.from.Form == directory && s.to.Form != directory {
			needed[k.path()] = true
		}
	}
}
