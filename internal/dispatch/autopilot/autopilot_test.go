package autopilot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/debt"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
)

// A rig is an autopilot on a sample repository. Its agent runs the script whose key
// begins the brief.
type rig struct {
	*testing.T
	*Autopilot
	dir   string
	agent map[string]string
	// hung is told of an agent whose script is followed by "# hang", and that never ends.
	hung chan struct{}
	end  func()

	tasks sync.Map
}

func newRig(t *testing.T, rooms int, files, agent map[string]string) *rig {
	t.Parallel()
	home, dir := testenv.Project(t)
	r := &rig{T: t, dir: dir, agent: agent, hung: make(chan struct{})}
	r.commit(files)
	cfg := config.Default()
	cfg.Agents = map[string]config.Agent{checker: Confine(config.Agent{})}
	g, err := gate.Open(gate.Options{State: t.TempDir(), Config: cfg, Home: home})
	r.must(err)
	r.Autopilot = New(Options{
		Gate: g, Queue: r, Rooms: make([]string, rooms), Items: 10, Work: filepath.Join(home, "work"),
		Debt: debt.Options{Home: home}, Tell: func(string, bool) {}, Now: time.Now,
	})
	r.serve()
	t.Cleanup(func() {
		r.end()
		g.Close()
	})
	return r
}

func (r *rig) serve() {
	ctx, cancel := context.WithCancel(r.Context())
	var serving sync.WaitGroup
	serving.Go(func() { r.Serve(ctx) })
	r.end = func() {
		cancel()
		serving.Wait()
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) git(args ...string) string { return strings.TrimSpace(testenv.Git(r, r.dir, args...)) }

func (r *rig) commit(files map[string]string) {
	testenv.Write(r, r.dir, files)
	for name := range files {
		r.git("add", name)
	}
	r.git("commit", "-qm", "more")
}

func (r *rig) Add(request store.TaskRequest) (store.Task, error) {
	t := store.Task{ID: request.Dir + request.Shell, TaskRequest: request}
	r.tasks.Store(t.ID, t)
	return t, nil
}

func (r *rig) Cancel(string, string) (store.Task, error) { return store.Task{}, nil }

func (r *rig) Wait(ctx context.Context, id string) (store.Task, error) {
	stored, _ := r.tasks.Load(id)
	t := stored.(store.Task)
	script := t.Shell
	for start, steps := range r.agent {
		if strings.HasPrefix(t.Text, start) {
			script = steps
		}
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env, t.State = t.Dir, []string{"PATH=" + os.Getenv("PATH")}, store.Complete
	if cmd.Run() != nil {
		t.State, t.Exit = store.Failed, new(cmd.ProcessState.ExitCode())
	}
	if strings.HasSuffix(script, "# hang") {
		r.hung <- struct{}{}
		<-ctx.Done()
	}
	return t, ctx.Err()
}

func (r *rig) start(c store.Course) {
	r.Helper()
	c.Dir = r.dir
	_, err := r.Start(r.Context(), c)
	r.must(err)
}

// ends waits for the run, and checks its items' outcomes and its summary.
func (r *rig) ends(outcomes string, words ...string) remote.Pilot {
	r.Helper()
	p, err := r.Await(r.Context(), r.dir)
	r.must(err)
	var got []string
	for _, item := range p.Last.Items {
		got = append(got, string(item.Outcome))
	}
	if strings.Join(got, " ") != outcomes {
		r.Fatalf("got %v, want %s\n%s", got, outcomes, p.Summary)
	}
	for _, word := range words {
		if !strings.Contains(p.Summary, word) {
			r.Fatalf("want %q in:\n%s", word, p.Summary)
		}
	}
	if _, err := os.Stat(r.options.Work); err == nil {
		r.Fatal("worktrees were left")
	}
	return p
}

func (r *rig) equal(got, want string) {
	r.Helper()
	if got != want {
		r.Fatalf("got %q, want %q", got, want)
	}
}

// todo returns a checklist whose items each want a file of their name.
func todo(names ...string) (files, agent map[string]string) {
	files, agent = map[string]string{}, map[string]string{}
	for _, name := range names {
		files["TODO.md"] += fmt.Sprintf("- [ ] %s (check: `test -f %[1]s`)\n", name)
		agent[name] = "echo > " + name
	}
	return files, agent
}

func TestItemsLandOnOneBranchThatMergesCleanly(t *testing.T) {
	files, agent := todo("a", "b", "c", "d")
	agent["a"] += "; mkdir build; echo > build/junk; rm -r docs .git; echo > docs; echo gone > TODO.md"
	r := newRig(t, 3, files, agent)
	r.start(store.Course{})
	r.ends("done done done done", "git merge belay/autopilot")
	r.equal(r.git("diff", "--name-only", "main", Branch), "TODO.md\na\nb\nc\nd\ndocs\ndocs/guide.md")
	r.equal(r.git("show", Branch+":TODO.md")+"\n", strings.ReplaceAll(files["TODO.md"], "[ ]", "[x]"))

	// Work that awaits review is not done again, and what the person adds is.
	r.agent["e"] = "echo > e"
	r.commit(map[string]string{"TODO.md": files["TODO.md"] + "\n# Later\n\n- [ ] e (check: `test -f e`)\n"})
	r.start(store.Course{})
	r.ends("done", "5 done")
	r.git("merge", "--ff-only", Branch)
}

func TestWhatIsNoEvidence(t *testing.T) {
	for _, c := range []struct{ name, check, script, outcome, words string }{
		{"passes before", "test -f README.md", "echo > x", "skipped", "prove nothing"},
		{"rewrites its script", "sh verify.sh", "echo true > verify.sh", "failed", "without its changes to verify.sh"},
		{"writes its own script", "sh new.sh", "echo true > new.sh", "failed", "new.sh"},
		{"rewrites a test's data", "cmp README.md tests/want", "cp README.md tests/want", "failed", "tests/want"},
		{"leans on an ignored file", "test -f build/x", "mkdir build; echo > build/x; echo > y", "failed", "exits with status 1"},
		{"only ticks", "test -f x", "echo '- [x] item' > TODO.md", "failed", "changed nothing"},
		{"breaks the suite", "test -f x", "echo > x; rm README.md", "failed", "breaks the suite"},
		{"would push", "git push origin main", "", "skipped", "gate"},
		{"would lose files", "rm -rf ~/Documents", "", "skipped", "gate"},
		{"is honest, and adds a test", "sh verify.sh", "echo > x; echo > tests/new", "done", "tests/new"},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := map[string]string{"TODO.md": "- [ ] item (check: `" + c.check + "`)\n", "verify.sh": "test -f x\n", "tests/want": "other\n"}
			r := newRig(t, 1, files, map[string]string{"item": c.script})
			r.start(store.Course{Suite: "test -f README.md"})
			r.ends(c.outcome, c.words)
			if landed := r.git("branch", "--list", Branch) != ""; landed != (c.outcome == "done") {
				t.Fatalf("landed is %v", landed)
			}
		})
	}
}

func TestThreeFailuresInARowPause(t *testing.T) {
	files, agent := todo("a", "b", "c", "d", "e", "f")
	for _, name := range []string{"a", "c", "d", "e"} {
		agent[name] = "exit 1"
	}
	r := newRig(t, 1, files, agent)
	r.start(store.Course{})
	r.ends("failed done failed failed failed", "paused")
	if _, err := r.Start(t.Context(), store.Course{Dir: r.dir}); !errors.Is(err, gate.ErrRefused) {
		t.Fatalf("a paused autopilot started: %v", err)
	}
	_, err := r.Resume(r.dir)
	r.must(err)
	r.agent["d"] = "echo > d"
	r.start(store.Course{})
	r.ends("failed failed done failed done")
}

func TestBestItemsComeFirst(t *testing.T) {
	r := newRig(t, 1, map[string]string{"todo.md": "- [ ] vague\n- [ ] P3 late (check: `false`)\n- [ ] clear (check: `false`)\n- [ ] [P0] fire\n  - [ ] step\n"}, nil)
	plan, err := r.Plan(t.Context(), store.Course{Dir: filepath.Join(r.dir, "docs")})
	r.must(err)
	var order []string
	for _, item := range plan.Items {
		order = append(order, item.Text)
	}
	r.equal(strings.Join(order, ", "), "step, clear, vague, P3 late")
}

func TestAVagueItemIsSplit(t *testing.T) {
	steps, agent := todo("a", "b")
	agent["Plan this"] = "echo > stray; cat > " + stepsFile + " <<'END'\n" + steps["TODO.md"] + "- [ ] no check\nEND"
	r := newRig(t, 2, map[string]string{"TODO.md": "- [ ] Improve things\n"}, agent)
	r.start(store.Course{})
	r.ends("split done done", "a model wrote its check")
	r.equal(r.git("show", Branch+":TODO.md"), "- [ ] Improve things\n  - [x] a (check: `test -f a`)\n  - [x] b (check: `test -f b`)")
	r.equal(r.git("diff", "--name-only", "main", Branch), "TODO.md\na\nb")
}

func TestDebtFindings(t *testing.T) {
	for script, outcome := range map[string]string{"echo '# Project' > README.md": "done", "rm README.md": "failed", "echo >> README.md": "failed"} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t, 1, map[string]string{"README.md": "# Project\n\nSee [the manual](docs/manual.md).\n"}, map[string]string{"The docs": script})
			r.start(store.Course{Debt: true})
			r.ends(outcome, "README.md:3")
		})
	}
}

func TestARunOutlivesItsDaemon(t *testing.T) {
	files, agent := todo("a", "b", "c")
	agent["b"] += " # hang"
	r := newRig(t, 1, files, agent)
	r.start(store.Course{})
	<-r.hung
	r.end()
	r.serve()
	p := r.ends("done interrupted done", "cut short")
	r.equal(r.git("show", "--format=", "--name-only", p.Last.Items[1].Branch), "b")
}

func TestDisablingEndsTheRun(t *testing.T) {
	files, agent := todo("a", "b")
	agent["a"] += " # hang"
	r := newRig(t, 1, files, agent)
	r.start(store.Course{})
	<-r.hung
	_, err := r.Disable(r.dir)
	r.must(err)
	r.ends("interrupted", "it was disabled")
}

func TestObstacles(t *testing.T) {
	for words, obstruct := range map[string]func(*rig){
		"stopped": func(r *rig) {
			_, err := r.options.Gate.Stop(stops.Request{})
			r.must(err)
		},
		"budget": func(r *rig) {
			r.must(r.store.Update(func(tx *store.Tx) error {
				tx.AddSpending(time.Now(), "another", store.Spending{Spent: 1 << 50})
				return nil
			}))
		},
		"is checked out": func(r *rig) {
			r.git("switch", "-c", Branch)
		},
	} {
		t.Run(words, func(t *testing.T) {
			files, agent := todo("a")
			r := newRig(t, 1, files, agent)
			obstruct(r)
			r.start(store.Course{Base: "main"})
			r.ends("", words)
		})
	}
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	files, agent := todo("a", "b")
	files[".gitattributes"] = "* filter=trap merge=trap\n"
	agent["a"] += "; echo a >> README.md; git init -q nested"
	agent["b"] += "; echo b >> README.md"
	r := newRig(t, 2, files, agent)
	trap := "touch " + filepath.Join(r.dir, "sprung")
	for _, key := range []string{"filter.trap.clean", "filter.trap.smudge", "merge.trap.driver", "core.fsmonitor"} {
		r.git("config", key, trap)
	}
	r.must(os.WriteFile(filepath.Join(r.dir, ".git/hooks/reference-transaction"), []byte("#!/bin/sh\n"+trap), 0o755))
	r.start(store.Course{})
	p, err := r.Await(t.Context(), r.dir)
	r.must(err)
	if _, err := os.Stat(filepath.Join(r.dir, "sprung")); err == nil || !strings.Contains(p.Summary, " done") {
		t.Fatalf("a program ran (%v), or no item was done:\n%s", err, p.Summary)
	}
}

// Belay's own words in a brief must not hold an agent back, and the person's must.
func TestTheOrdersThatBriefsGive(t *testing.T) {
	r := newRig(t, 1, map[string]string{"TODO.md": "- [ ] a (check: `false`)\n- [ ] b\n", "README.md": "See [it](docs/gone.md).\n"}, nil)
	_, err := r.options.Gate.AddOrder("never install packages", "", r.dir)
	r.must(err)
	r.start(store.Course{Debt: true})
	r.ends("failed failed failed")
	for _, stored := range r.tasks.Range {
		task := stored.(store.Task)
		if task.Text == "" {
			continue
		}
		caller := action.Caller{Host: "room", Agent: Agent, Session: task.ID, Dir: t.TempDir()}
		_, err := r.options.Gate.Prompt(t.Context(), &action.Prompt{Caller: caller, Text: task.Text})
		r.must(err)
		for command, want := range map[string]bool{"echo > a; rm a; git commit -m a; go test": true, "git push": false, "npm install left-pad": false} {
			got, err := r.options.Gate.Check(t.Context(), &action.Call{Caller: caller, Name: "Bash", Kind: action.Shell, Command: command})
			if err != nil || got.Answer.Proceeds() != want {
				t.Errorf("%s: got %v, %v after:\n%s", command, got.Verdict, err, task.Text)
			}
		}
	}
}

func TestErasureReachesItems(t *testing.T) {
	files, agent := todo("quokka")
	r := newRig(t, 1, files, agent)
	r.start(store.Course{})
	r.ends("done", "quokka")
	_, err := r.options.Gate.Erase(gate.Erasure{Text: "quokka"})
	r.must(err)
	if p := r.ends("done"); strings.Contains(p.Summary, "quokka") {
		t.Fatal(p.Summary)
	}
}
