package undo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Span is when a call ran, by this machine's clock. A zero time sets no bound.
type Span struct{ Began, Ended time.Time }

// Seal returns a snapshot of what has changed since s was captured, and leaves
// s as it is. A change from before the span is not the call's, and a file that
// changed after it counts as a later edit.
//
// For a checkpoint, earlier lists the sealed snapshots of the calls made since,
// oldest first. What they changed is left out, so that the result belongs to
// one call.
func (v *Vault) Seal(ctx context.Context, s *Snapshot, span Span, earlier ...*Snapshot) (*Snapshot, error) {
	if s.Sealed {
		return s, nil
	}
	m, err := v.load(s)
	if err != nil {
		return nil, err
	}
	z := &sealer{
		batch: v.batch(), was: m, span: span, disk: newDisk(), before: state{}, after: state{},
		stored: budget{limit: cheapLimit}, hashed: budget{limit: checkpointLimit},
		manifest: manifest{Home: m.Home, Packs: m.Packs, Skipped: m.Skipped, Lost: m.Lost},
	}
	for _, c := range m.Changes {
		z.before[c.key] = c.Before
	}
	if err := z.advance(earlier); err != nil {
		return nil, err
	}
	return z.seal(ctx)
}

// A sealer compares a snapshot with the present.
type sealer struct {
	*batch
	manifest
	was           *manifest
	span          Span
	disk          disk
	before, after state
	// vanished are the ignored files and trees that are gone.
	vanished []name
	// New contents are stored while that is cheap, so that the next call need
	// not, and then hashed while that is bearable.
	stored, hashed budget
}

// advance moves the starting point past the changes of other calls.
func (z *sealer) advance(earlier []*Snapshot) error {
	for _, s := range earlier {
		m, err := z.load(s)
		if err != nil {
			return err
		}
		for _, c := range m.Changes {
			if s.Sealed && c.After.Form != unknown {
				z.before[c.key] = c.After
			}
		}
	}
	return nil
}

func (z *sealer) seal(ctx context.Context) (*Snapshot, error) {
	z.findNewFiles(ctx)
	for _, was := range z.was.Repos {
		if err := z.repo(ctx, was); err != nil {
			z.skip(string(was.Root), err)
		}
	}
	changed := map[key]bool{}
	for _, k := range sorted(z.before) {
		after, seen := z.after[k]
		if k.Kind == File {
			after, seen = z.file(ctx, string(k.Name), z.before[k]), true
		}
		// A file keeps its ctime when its directory is moved.
		if seen && !after.same(z.before[k]) && (changed[fileKey(filepath.Dir(string(k.Name)))] || !z.predates(k)) {
			changed[k] = true
			z.Changes = append(z.Changes, change{k, z.before[k], after})
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Builds clear ignored files all the time; that matters only if one was moved.
	if len(z.vanished) > 0 && slices.ContainsFunc(z.Changes, z.movedIn) {
		z.Lost = append(z.Lost, z.vanished...)
	}
	if !slices.ContainsFunc(z.Changes, func(c change) bool { return c.Kind != File }) {
		z.Packs = nil
	}
	s, err := z.save(&z.manifest, true)
	if err == nil && (s.Manifest != "" || len(z.was.Repos) > 0) {
		err = z.sync() // otherwise undo needs nothing that was stored here
	}
	return s, err
}

// movedIn reports whether c is a new file whose contents are older than the snapshot.
func (z *sealer) movedIn(c change) bool {
	if c.Before.Form != absent || c.After.Form != regular {
		return false
	}
	info, err := os.Lstat(string(c.Name))
	return err == nil && info.ModTime().Before(z.was.Taken.Add(-tick))
}

// predates reports whether k certainly last changed before the call began.
func (z *sealer) predates(k key) bool {
	if z.span.Began.IsZero() {
		return false
	}
	paths := []string{string(k.Name)}
	if k.Kind != File {
		paths = keptIn(k)
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return z.disk.changedSince(path, z.span.Began) })
}

// findNewFiles records as absent before whatever is new in the snapshot's trees.
func (z *sealer) findNewFiles(ctx context.Context) {
	left := budget{limit: neededLimit}
	for _, tree := range z.was.Trees {
		top, err := z.disk.look(string(tree))
		if err == nil {
			err = z.walk(ctx, string(tree), top, func(path string, _ value) error {
				if _, ok := z.before[fileKey(path)]; ok {
					return nil
				}
				z.before[fileKey(path)] = value{}
				return left.take(0)
			})
		}
		if err != nil {
			z.skip("the list of new files in "+string(tree), err)
		}
	}
}

// file returns what path holds now, given what it held before.
func (z *sealer) file(ctx context.Context, path string, before value) value {
	now, err := z.disk.look(path)
	changed := time.Unix(0, now.Time)
	switch {
	case err != nil:
		return value{Form: unknown}
	case now.Form != regular:
		return now
	case now.Time == before.Time && (before.unread() || changed.Before(z.was.Taken.Add(-settled))):
		return before
	case z.stored.take(now.Size) == nil:
		now, _ = fill(ctx, path, now, z.putFrom)
	case now.Size == before.Size || z.hashed.take(now.Size) == nil:
		now, _ = fill(ctx, path, now, sumOnly)
	}
	if !z.span.Ended.IsZero() && changed.After(z.span.Ended) && !now.same(before) {
		return value{Form: unknown}
	}
	return now
}
