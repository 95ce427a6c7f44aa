package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/debt"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/wire"
)

const (
	// maxWaiting is how many sessions can wait to be measured. The work of one
	// that finds no room is measured with its next turn's.
	maxWaiting = 64
	// maxMeasuring is how long one session's work is measured for.
	maxMeasuring = 2 * time.Minute
)

// A meter measures the debt that sessions add, one at a time, in the background.
type meter struct {
	options debt.Options
	queue   chan string
	waiting sync.Map
}

func newMeter(places wire.Places) *meter {
	return &meter{options: debt.Options{Home: places.Home, Cache: filepath.Join(places.State, "debt")}, queue: make(chan string, maxWaiting)}
}

// note queues a session, unless it already waits.
func (m *meter) note(session string) {
	if _, waits := m.waiting.LoadOrStore(session, true); waits {
		return
	}
	select {
	case m.queue <- session:
	default:
		m.waiting.Delete(session)
	}
}

// run measures until ctx ends.
func (m *meter) run(ctx context.Context, g *gate.Gate) {
	for {
		select {
		case <-ctx.Done():
			return
		case session := <-m.queue:
			m.waiting.Delete(session)
			if err := m.charge(ctx, g, session); err != nil && ctx.Err() == nil {
				slog.Warn("an agent's added debt was not measured", "cause", err)
			}
		}
	}
}

func (m *meter) charge(ctx context.Context, g *gate.Gate, session string) (err error) {
	// A repository is untrusted input, and must not end the daemon.
	defer func() {
		if p := recover(); p != nil {
			err = errors.Join(err, fmt.Errorf("internal error: %v", p))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, maxMeasuring)
	defer cancel()
	work, err := g.Work(ctx, session)
	if err != nil || work == nil {
		return err
	}
	if _, inGit := git.Find(work.Worktree); !inGit {
		return nil // there is no before to measure
	}
	drift, err := m.measure(ctx, work)
	if err != nil {
		return err
	}
	return g.Charge(work, drift)
}

// measure compares the worktree with the commit that the work began from, at
// one date. A difference is the work's if it involves a file that the session
// changed, and none that anyone else did.
func (m *meter) measure(ctx context.Context, work *gate.Work) (drift gate.Drift, err error) {
	repo, err := git.Open(ctx, work.Worktree, m.options.Home)
	if err != nil {
		return drift, err
	}
	options := m.options
	options.Date = time.Now()
	after, err := debt.Measure(ctx, work.Worktree, options)
	if err != nil {
		return drift, err
	}
	for _, f := range after.Findings {
		drift.Standing = append(drift.Standing, f.ID)
	}
	if options.Commit, err = baseOf(ctx, repo, work, after.Commit); err != nil || options.Commit == "" {
		return drift, err
	}
	before, err := debt.Measure(ctx, work.Worktree, options)
	if err != nil {
		return drift, err
	}
	own, others, err := authors(ctx, repo, work, options.Commit)
	added, removed := debt.Compare(before, after)
	foreign := func(f debt.Finding) bool { return !involves(f, own) || involves(f, others) }
	drift.Added = map[string]float64{}
	for _, f := range slices.DeleteFunc(added, foreign) {
		drift.Added[f.ID] = f.Points
	}
	for _, f := range slices.DeleteFunc(removed, foreign) {
		drift.Removed = append(drift.Removed, f.ID)
	}
	return drift, err
}

// baseOf returns the last commit that holds none of the work, or "".
func baseOf(ctx context.Context, repo *git.Repo, work *gate.Work, head string) (string, error) {
	if !work.Committed || head == "" {
		return head, nil
	}
	out, err := repo.Run(ctx, "rev-list", "-1", "--first-parent", fmt.Sprint("--min-age=", work.Began.Unix()-1), head, "--")
	return strings.TrimSpace(string(out)), err
}

// authors sorts the files that differ from a commit into the session's own and
// the rest. One that held uncommitted changes when the session found it is not its own.
func authors(ctx context.Context, repo *git.Repo, work *gate.Work, base string) (own, others []string, err error) {
	committed, err := repo.Run(ctx, "diff-tree", "-r", "-z", "--name-only", base, "HEAD", "--")
	if err != nil {
		return nil, nil, err
	}
	dirty, err := repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if err != nil {
		return nil, nil, err
	}
	isEnd := func(r rune) bool { return r == 0 }
	changed := strings.FieldsFunc(string(committed), isEnd)
	for _, entry := range strings.FieldsFunc(string(dirty), isEnd) {
		changed = append(changed, entry[len("XY "):])
	}
	known := map[string]bool{"": true}
	ids := slices.DeleteFunc(slices.Collect(maps.Values(work.Files)), func(id string) bool { return id == "" })
	err = repo.ReadBlobs(ctx, ids, 0, func(i, _ int, _ []byte) { known[ids[i]] = true })
	for _, file := range changed {
		if found, ok := work.Files[file]; ok && known[found] {
			own = append(own, file)
		} else {
			others = append(others, file)
		}
	}
	slices.Sort(own)
	slices.Sort(others)
	return own, others, err
}

// involves reports whether a finding concerns any of the sorted files, or a
// directory that holds one.
func involves(f debt.Finding, files []string) bool {
	return slices.ContainsFunc(f.Files, func(path string) bool {
		_, found := slices.BinarySearch(files, path)
		dir := strings.TrimSuffix(path, "/") + "/"
		i, _ := slices.BinarySearch(files, dir)
		return found || i < len(files) && strings.HasPrefix(files[i], dir)
	})
}

// caches returns the daemon's cache of what it has measured, and that of `belay debt`.
func (m *meter) caches() gate.Caches { return gate.Caches{m.options.Cache, debt.UserCache()} }
