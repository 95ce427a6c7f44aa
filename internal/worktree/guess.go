package worktree

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// markGuesses marks the changes that may be someone else's. With hooks alone
// nobody knows who changed a file while a program ran. Bringing back what is gone
// can harm nobody, so only taking something away is ever a guess.
func (o *observation) markGuesses() {
	shared := o.run.Unfinished || o.keeper.recent.shared(o.open)
	// A repository's refs come first, as they explain its files and its index.
	guessedRefs, sureRefs := map[name]bool{}, map[name]bool{}
	for k, c := range o.changes {
		if k.Kind == Ref || k.Kind == Stashes {
			c.Guess = (!o.open.Intent.Git || o.run.Unfinished) && o.onlyAdds(c)
			guessedRefs[k.Repo], sureRefs[k.Repo] = guessedRefs[k.Repo] || c.Guess && k.Kind == Ref, sureRefs[k.Repo] || !c.Guess && k.Kind == Ref
			o.changes[k] = c
		}
	}
	checkedOut, typed := o.checkedOut(), 0
	for k, c := range o.changes {
		if k.Kind != File || c.Named {
			continue
		}
		held, _ := checkoutAround(o.checkouts, k.path())
		switch byGit := checkedOut[k.path()] || o.gitFiles[k.path()]; {
		case c.Unique:
			// The longer a job has been in the background, the likelier it is someone else.
			c.Guess = o.run.Unfinished && time.Unix(0, c.After.Time).Sub(o.open.Taken) > maxRunning
		case byGit && o.open.Intent.Git:
		case byGit && guessedRefs[held.Root] && !sureRefs[held.Root] && o.wasClean(c), c.Before.Form == absent:
			c.Guess = true
		case c.After.Form != absent:
			// Any other program may well be meant to edit files.
			unexpected := o.early[k] || shared || o.open.Intent.Checks || !o.open.Intent.Program
			c.Guess = o.run.Unfinished || unexpected && typed < maxTyped && o.looksTyped(c)
			typed++
		}
		c.Foreign = shared || c.Guess && o.open.Intent.Checks && place.Source(k.path()) && !o.output[k.path()]
		o.changes[k] = c
	}
	for k, c := range o.changes {
		switch {
		case k.Kind == Ref && k.Name == "HEAD" && sureRefs[k.Repo]:
			c.Guess = false // the index goes back, and HEAD must match it
		case k.Kind == Staged && !o.open.Intent.Git && !sureRefs[k.Repo]:
			file, changed := o.changes[fileKey(string(k.Repo)+"/"+k.path())]
			c.Guess = !changed || file.Guess
		}
		o.changes[k] = c
	}
}

// checkedOut returns the changed files whose entries in the index changed with
// them, and their directories.
func (o *observation) checkedOut() pathSet {
	paths := pathSet{}
	for k := range o.changes {
		if k.Kind != Staged {
			continue
		}
		for path := string(k.Repo) + "/" + k.path(); len(path) > len(k.Repo) && !paths[path]; path = filepath.Dir(path) {
			paths[path] = true
		}
	}
	return paths
}

// wasClean reports whether a change replaced no more than the index held.
func (o *observation) wasClean(c change) bool {
	staged, _ := o.restaged(c.path())
	return c.Before.Form != regular || c.Before.Blob != "" && strings.Contains(string(staged.Before.Text), c.Before.Blob)
}

// onlyAdds reports whether a change to a ref or the stashes took nothing away.
func (o *observation) onlyAdds(c change) bool {
	before, after := string(c.Before.Text), string(c.After.Text)
	_, wasSymbolic := cutSymbolic(before)
	switch {
	case c.Before.Form == absent, wasSymbolic:
		return true
	case c.After.Form == absent:
		return false
	case c.Kind == Stashes:
		return strings.HasSuffix(after, before)
	}
	after, _ = cutSymbolic(after)
	_, err := o.repos[c.Repo].Run(o.ctx, "merge-base", "--is-ancestor", before, after)
	return err == nil
}

// maxTyped is how many changed files are read for signs of a person's typing.
const maxTyped = 100

// looksTyped reports whether a change is what a person at work would leave: new
// words, in place of none or of committed ones.
func (o *observation) looksTyped(c change) bool {
	held, _ := checkoutAround(o.checkouts, c.path())
	_, unstashed := o.changes[key{Kind: Stashes, Repo: held.Root}]
	if c.Before.Form != regular || c.After.Form != regular || unstashed || o.gitFiles[c.path()] || isByproduct(c.path()) {
		return false
	}
	d, ok := o.wordDiff(c)
	if !ok || d.added == 0 || d.removed == 0 {
		return ok && d.added > 0
	}
	lost, _ := o.uncommittedLoss(c, d)
	return o.open.Intent.Program && o.indexEntry(c.path()) != "" && lost == 0
}
