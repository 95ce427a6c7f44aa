package debt

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
)

// today is later than any commit that a test makes.
var today = time.Now().AddDate(1, 0, 0)

type files = map[string]string

// gone is the contents of a file that is to be deleted.
const gone = "\x00gone"

type repo struct {
	t   testing.TB
	dir string
}

func newRepo(t testing.TB, first files) *repo {
	r := &repo{t, testenv.Dir(t)}
	testenv.Git(t, r.dir, "init", "-q")
	r.commit(first)
	return r
}

func (r *repo) write(changes files) {
	testenv.Write(r.t, r.dir, changes)
	for name, text := range changes {
		if text == gone {
			if err := os.Remove(filepath.Join(r.dir, name)); err != nil {
				r.t.Fatal(err)
			}
		}
	}
}

func (r *repo) commit(changes files) {
	r.write(changes)
	testenv.Git(r.t, r.dir, "add", "-A")
	testenv.Git(r.t, r.dir, "-c", "gc.auto=0", "commit", "-qm", "work", "--allow-empty")
}

func (r *repo) measure() *Result { return measure(r.t, r.dir, Options{Date: today}) }

func measure(t testing.TB, dir string, opts Options) *Result {
	t.Helper()
	result, err := Measure(t.Context(), dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func ids(findings []Finding) (ids []string) {
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	slices.Sort(ids)
	return ids
}
