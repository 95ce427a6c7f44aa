package gate

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/state/undo"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestSnapshotsExpire(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home, project := testenv.Project(t)
	state, now := filepath.Join(home, "state"), time.Now()
	g, err := Open(Options{State: state, Home: home, Now: func() time.Time { return now }})
	must(err)
	defer g.Close()
	for _, file := range []string{"todo.md", "README.md"} {
		now = now.Add(undo.MaxAge / 2)
		call := action.Call{Caller: action.Caller{Host: "test", Dir: project}, Name: "Bash", Kind: action.Shell, Command: "rm " + file}
		if verdict := g.Judge(t.Context(), &call); verdict.Answer != action.Pass {
			t.Fatal(verdict.Explain())
		}
		must(os.Remove(filepath.Join(project, file)))
		_, err := g.Report(t.Context(), &action.Result{Call: call})
		must(err)
	}
	for _, want := range []int{2, 1, 0} {
		objects, _ := filepath.Glob(filepath.Join(state, "snapshots/*"))
		for _, object := range objects {
			must(os.Chtimes(object, time.Time{}, time.Now().Add(-2*sweepGrace)))
		}
		again, err := g.tidy()
		must(err)
		saved, err := store.Read(g.store, allSaved)
		must(err)
		objects, _ = filepath.Glob(filepath.Join(state, "snapshots/*"))
		if len(saved) != want || len(objects) != want || (again > 0) != (want > 0) {
			t.Fatalf("%d snapshots and %d objects are left, due again in %v; want %d", len(saved), len(objects), again, want)
		}
		now = now.Add(again)
	}
}

func TestRetentionRunsAtItsEarliestTimeAndThenRests(t *testing.T) {
	ran := make(chan bool)
	k, err := openKeeper(testenv.Dir(t), nil, func() (time.Duration, error) { ran <- true; return 0, nil })
	if err != nil {
		t.Fatal(err)
	}
	k.tidyIn(time.Millisecond)
	k.tidyIn(time.Hour)
	<-ran
	k.close()
	if due := k.due; !due.IsZero() && time.Until(due) < time.Minute {
		t.Errorf("it is due again at %v", due)
	}
}
