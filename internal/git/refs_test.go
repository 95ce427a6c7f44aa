package git

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The tables in testdata were written by git 2.56, with blocks of 256 bytes. Each
// repository has the branches topic/1 to topic/40, of which topic/7 was then
// deleted, the annotated tag v1, and origin/HEAD, and is on the branch trunk.
func TestReftable(t *testing.T) {
	for _, dir := range []string{"testdata/sha1", "testdata/sha256"} {
		w := Worktree{Dir: dir, Common: dir}
		if branch, remote := w.Branch(), w.DefaultBranch("origin"); branch != "trunk" || remote != "stable" {
			t.Errorf("%s: got the branches %q and %q", dir, branch, remote)
		}
		want := map[string]bool{"refs/tags/v1": true, "refs/tags/v2": false, "refs/stash": false, "A": false, "refs/heads/topic": false}
		for i := 1; i <= 41; i++ {
			want[fmt.Sprint("refs/heads/topic/", i)] = i != 7 && i != 41
		}
		for ref, exists := range want {
			if w.MayHave(ref) != exists {
				t.Errorf("%s: MayHave(%s) is not %v", dir, ref, exists)
			}
		}
	}
}

func TestADamagedReftableMayHaveAnyRef(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/sha1")); err != nil {
		t.Fatal(err)
	}
	tables, _ := filepath.Glob(dir + "/reftable/*.ref")
	for _, table := range tables {
		if err := os.Truncate(table, 40); err != nil {
			t.Fatal(err)
		}
	}
	if w := (Worktree{Dir: dir, Common: dir}); !w.MayHave("refs/stash") || w.Branch() != "" {
		t.Error("a table that cannot be read was taken for an answer")
	}
}

func FuzzReftable(f *testing.F) {
	tables, _ := filepath.Glob("testdata/*/reftable/*.ref")
	for _, name := range tables {
		table, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(table, "refs/tags/v1")
	}
	f.Fuzz(func(t *testing.T, table []byte, ref string) {
		if record, err := lookUpTable(bytes.NewReader(table), ref); err != nil && record.listed {
			t.Errorf("got both %+v and %v", record, err)
		}
	})
}
