package test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
)

var newFixture = flag.String("fixture", "", "first write the state fixture of this `release`, such as v0.1.0")

const (
	// fixtureRoot is where every fixture is written and opened, since a state
	// knows projects and saved files by their paths.
	fixtureRoot  = "/tmp/belay-fixture"
	fixtureFacts = "fixture.json"

	claudeSettings    = ".claude/settings.json"
	ownClaudeSettings = "{\"hooks\": {}}\n"
	// lastCall is the call after which the daemon was killed. In v0.1.0 only its journal has it.
	lastCall = "echo last words"
)

// A fixture is what a release knew of the home that it left in testdata/releases.
type fixture struct {
	Written time.Time
	// Migrations are the digests of the store's migrations.
	Migrations    []string
	FirstKey, Key string
	// Erased and Task are tokens, and Tokens counts those in the database.
	Erased, Task string
	Tokens       int
	Trust        action.Score
}

func TestEveryReleasesStateOpens(t *testing.T) {
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "needs Linux, where "+fixtureRoot+" is a real path")
	}
	t.Parallel()
	dir := filepath.Join(testenv.Checkout(), "test/testdata/releases")
	if *newFixture != "" {
		t.Run("write", func(t *testing.T) { newFixtureWorld(t).writeFixture(filepath.Join(dir, *newFixture+".tar.gz")) })
	}
	archives, _ := filepath.Glob(dir + "/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("there is no fixture in " + dir)
	}
	for _, archive := range archives {
		release := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
		for name, check := range map[string]func(*world, fixture){"today": opensToday, "in its time": opensInItsTime} {
			t.Run(release+" "+name, func(t *testing.T) {
				w := newFixtureWorld(t)
				check(w, w.unpackFixture(archive, release))
			})
		}
	}
}

// opensToday checks, through the built programs, all that never expires.
func opensToday(w *world, f fixture) {
	w.contains(w.belay("verify", "--key", w.file("first.key", f.FirstKey)), "OK")
	w.hasFixturesLedger(f)
	if key := strings.TrimSpace(w.belay("key")); key != f.Key || key == f.FirstKey {
		w.Errorf("the key is %s, and was rotated to %s", key, f.Key)
	}
	a := w.agent("bot")
	a.hasTrust(f.Trust.Float())
	w.contains(a.bash("ask", "git push origin main").why(), gate.RuleOrder)
	w.contains(a.bash("deny", "echo more >> docs/guide.md").why(), "The guide is final.")
	w.contains(w.belay("task", "add", "--wait", "--shell", "echo the queue works"), "the queue works")
	w.contains(w.belay("verify", "--key", w.file("last.key", f.Key)), "OK")
	w.belay("setup", "--remove")
	if got := w.system("cat", filepath.Join(w.home, claudeSettings)); got != ownClaudeSettings {
		w.Errorf("removal left the settings as %q", got)
	}
}

func (w *world) hasFixturesLedger(f fixture) {
	w.Helper()
	tokens := w.tokens()
	if len(tokens) <= f.Tokens || !slices.ContainsFunc(tokens[f.Tokens:], func(t logged) bool { return t.Body.Erin.Text == lastCall }) {
		w.Errorf("the last call is lost: the ledger has %d tokens, and the database had %d", len(tokens), f.Tokens)
	}
	w.contains(w.belay("why", f.Erased), "erased")
	if files := w.stateHolds("Project Juniper"); len(files) > 0 {
		w.Errorf("erased text is in %v", files)
	}
}

// opensInItsTime checks what expires, on a gate whose clock stands where the fixture's did.
func opensInItsTime(w *world, f fixture) {
	must := func(err error) {
		w.Helper()
		if err != nil {
			w.Fatal(err)
		}
	}
	g, err := gate.Open(gate.Options{State: w.state, Home: w.home, Now: func() time.Time { return f.Written }})
	must(err)
	defer g.Close()
	w.hasFixturesLedger(f)

	grants, err := g.Grants()
	if must(err); len(grants) != 1 || grants[0].Op != action.Delete || grants[0].Target != w.project+"/data" {
		w.Errorf("the grants are %+v", grants)
	}
	must(g.Store().View(func(tx *store.Tx) error {
		task, err := tx.Task(f.Task)
		if err == nil && (task.State != store.Complete || !strings.Contains(task.Result, "the task ran")) {
			w.Errorf("the task is %+v", task)
		}
		return err
	}))
	planned, err := g.Undo(w.Context(), gate.UndoRequest{Dir: w.project})
	must(err)
	_, err = g.Undo(w.Context(), gate.UndoRequest{Dir: w.project, Plan: planned.Plan.ID})
	if must(err); w.system("cat", w.project+"/todo.md") != "three\n" {
		w.Error("undo did not bring todo.md back")
	}
}

// newFixtureWorld returns a world whose home, under fixtureRoot, does not exist
// yet. Test runs take turns with it.
func newFixtureWorld(t *testing.T) *world {
	lock, err := os.Open(filepath.Dir(fixtureRoot))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lock.Close() })
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		t.Fatal(err)
	}
	const home = fixtureRoot + "/home"
	w := &world{
		TB: t, home: home, project: home + "/project", state: home + "/.local/state/belay",
		env: []string{"HOME=" + home, "PATH=/usr/bin:/bin"},
	}
	w.system("rm", "-rf", fixtureRoot)
	w.system("mkdir", "-m", "700", fixtureRoot)
	t.Cleanup(func() {
		w.try("shutdown")
		w.system("rm", "-rf", fixtureRoot)
	})
	return w
}

// system runs one of the system's programs, which must succeed, and returns what it printed.
func (w *world) system(args ...string) string {
	w.Helper()
	r := launch{Args: args, Env: w.env}.run()
	if r.Status != 0 {
		w.Fatalf("%q: status %d\n%s", args, r.Status, r.Stderr)
	}
	return r.Stdout
}

func (w *world) unpackFixture(archive, release string) (f fixture) {
	w.Helper()
	w.system("mkdir", w.home)
	w.system("tar", "-C", w.home, "--no-same-owner", "-xzf", archive)
	if err := json.Unmarshal([]byte(w.system("cat", filepath.Join(w.home, fixtureFacts))), &f); err != nil {
		w.Fatal(err)
	}
	now := migrationDigests(w)
	for i, digest := range f.Migrations {
		if i >= len(now) || now[i] != digest {
			w.Fatalf("migration %d in internal/state/store/schema.go has been edited since the fixture of %s was written.\n"+
				"If %[2]s is released, take the edit back and add a migration. If it is not, write its fixture again:\n"+
				"\tgo test ./test -run EveryRelease -fixture %[2]s", i+1, release)
		}
	}
	return f
}

// migrationDigests returns a digest of each of the store's migrations, whatever its white space.
func migrationDigests(t testing.TB) (digests []string) {
	source, err := os.ReadFile(filepath.Join(testenv.Checkout(), "internal/state/store/schema.go"))
	_, list, found := strings.Cut(string(source), "var migrations = []string{")
	if err != nil || !found {
		t.Fatalf("cannot find the migrations (%v)", err)
	}
	// The parts are, by turns, what lies between the raw strings and the strings.
	for parts := strings.Split(list, "`"); len(parts) > 2 && !strings.Contains(parts[0], "}"); parts = parts[2:] {
		digests = append(digests, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(strings.Fields(parts[1]), " ")))))
	}
	if len(digests) == 0 {
		t.Fatal("the migrations are not a list of raw strings")
	}
	return digests
}
