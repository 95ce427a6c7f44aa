package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/skill"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

func (d *Door) viewRoutes(r *router) {
	g := d.Gate
	r.mux.HandleFunc("GET /metrics", d.serveMetrics)
	handle(r, remote.Live, d.live)
	handle(r, remote.Search, func(ctx context.Context, _ principal, in store.Search) (store.Page, error) {
		return g.Store().Search(ctx, in)
	})
	plain(r, remote.Story, func(in remote.StoryQuery) (store.Story, error) { return g.Store().Story(in.ID, in.Reach) })
	plain(r, remote.Receipt, d.receipt)
	handle(r, remote.Verify, func(ctx context.Context, _ principal, in remote.Patience) (remote.Verification, error) {
		d.verifier.start(0, d.verify)
		return d.verified(ctx, principal{}, in)
	})
	handle(r, remote.Verified, d.verified)
	plain(r, remote.AskDetail, func(in remote.Which) (gate.AskDetail, error) { return g.AskDetail(in.ID) })
	plain(r, remote.TrustHistory, func(in remote.HistoryQuery) (store.Page, error) { return g.TrustHistory(in.Agent, in.Paging) })
	plain(r, remote.Routing, g.Routing)
	plain(r, remote.Skills, d.skills)
	plain(r, remote.Projects, func(remote.None) ([]remote.Project, error) { return d.projects() })
	handle(r, remote.Drift, d.drift)
}

// patiently returns a context that ends when a caller's patience does.
func patiently(ctx context.Context, in remote.Patience) (context.Context, context.CancelFunc, error) {
	wait, err := waitTime("wait", in.Wait)
	ctx, cancel := context.WithTimeout(ctx, wait)
	return ctx, cancel, err
}

func (d *Door) live(ctx context.Context, _ principal, in remote.LiveQuery) (gate.News, error) {
	ctx, cancel, err := patiently(ctx, in.Patience)
	defer cancel()
	if err != nil {
		return gate.News{}, err
	}
	return d.Gate.News(ctx, in.Cursor)
}

func (d *Door) receipt(in remote.Which) (json.RawMessage, error) {
	receipt, err := d.Gate.Store().Receipt(in.ID)
	if err != nil {
		return nil, err
	}
	var line bytes.Buffer
	err = receipt.Write(&line)
	return line.Bytes(), err
}

// A chore is slow work that is done off the path of the requests for it, once
// at a time. It keeps its last result.
type chore[T any] struct {
	mu   sync.Mutex
	last outcome[T]
	done chan struct{}
}

// An outcome is how a chore last ended, and whether it runs again.
type outcome[T any] struct {
	running           bool
	started, finished time.Time
	value             T
	err               error
}

// start runs work, unless that is under way or ended less than fresh ago.
func (c *chore[T]) start(fresh time.Duration, work func() (T, error)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last.running || time.Since(c.last.finished) < fresh {
		return
	}
	c.last.running, c.last.started, c.done = true, time.Now(), make(chan struct{})
	go func() {
		value, err := work()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.last = outcome[T]{started: c.last.started, finished: time.Now(), value: value, err: err}
		close(c.done)
	}()
}

func (c *chore[T]) peek() (outcome[T], <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last, c.done
}

// await returns the outcome once the work has ended, or the caller's patience has.
func (c *chore[T]) await(ctx context.Context, in remote.Patience) (outcome[T], error) {
	ctx, cancel, err := patiently(ctx, in)
	defer cancel()
	if last, done := c.peek(); last.running && err == nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	last, _ := c.peek()
	return last, err
}

func (d *Door) verify() (ledger.Report, error) { return d.Gate.Store().Verify(ledger.Anchors{}) }

func (d *Door) verified(ctx context.Context, _ principal, in remote.Patience) (remote.Verification, error) {
	last, err := d.verifier.await(ctx, in)
	v := remote.Verification{Running: last.running, Started: last.started}
	if last.running || last.finished.IsZero() {
		return v, err
	}
	v.Finished, v.OK, v.Report = last.finished, last.err == nil, last.value
	if !v.OK && !errors.As(last.err, &v.Fault) {
		v.Problem = last.err.Error()
	}
	return v, err
}

func (d *Door) skills(in remote.Place) (out remote.SkillList, err error) {
	dirs := []string{in.Dir}
	if in.Dir == "" {
		projects, err := d.projects()
		if err != nil {
			return out, err
		}
		dirs = []string{d.Env.Get("HOME")}
		for _, p := range projects {
			dirs = append(dirs, p.Dir)
		}
	} else if !filepath.IsAbs(in.Dir) {
		return out, badRequest("dir must be an absolute path")
	}
	var all []skill.Found
	for _, dir := range dirs {
		found, err := skill.Find(d.Env, dir)
		if err != nil {
			out.Problem = err.Error()
		}
		all = append(all, slices.DeleteFunc(found, func(f skill.Found) bool {
			return slices.ContainsFunc(all, func(other skill.Found) bool { return other.Host == f.Host && other.Dir == f.Dir })
		})...)
	}
	signers, err := d.signers(remote.Folders{Dirs: skill.Dirs(all)})
	out.Skills = skill.List(all, signers.Doubt)
	return out, err
}
