package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

func onSQLite(t *testing.T, dir string) *fixture {
	f := &fixture{T: t, dir: dir, open: func() (*Store, error) { return Open(dir, Options{}) }}
	f.reopen()
	t.Cleanup(func() { f.Close() })
	return f
}

// crash returns a copy of the state's files, as a crash would leave them.
func (f *fixture) crash() string {
	f.filesMu.Lock()
	defer f.filesMu.Unlock()
	f.writerSem <- struct{}{}
	defer func() { <-f.writerSem }()
	dir := f.TempDir()
	f.must(os.CopyFS(dir, os.DirFS(f.dir)))
	f.must(os.Remove(filepath.Join(dir, DatabaseFile+"-shm")))
	return dir
}

func TestACrashLosesNoUpdate(t *testing.T) {
	t.Parallel()
	f := onSQLite(t, t.TempDir())
	f.spendReserve() // it would only be copied
	notes, tokens := map[string]string{}, int64(1)
	refused := errors.New("refused")
	step := rapid.Custom(func(t *rapid.T) [2]string {
		kinds := []string{"put", "put", "add", "drop", "fail", "silent", "view"}
		return [2]string{rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name")}
	})
	for seed := range 12 {
		for i, s := range rapid.SliceOfN(step, 1, 12).Example(seed) {
			kind, name, value := s[0], s[1], fmt.Sprint(seed, "/", i)
			err := f.Update(func(tx *Tx) error {
				if got := string(tx.Note("s", name)); i%2 == 0 && got != notes[name] {
					t.Errorf("want the note %q, got %q", notes[name], got)
				}
				switch kind {
				case "add":
					tx.AddNote("s", name, []byte(value))
				case "drop":
					tx.exec(`DELETE FROM notes WHERE session = $1 AND name = $2`, "s", name)
				default:
					tx.PutNote("s", name, []byte(value))
				}
				if kind != "silent" {
					tx.Append(entry(value))
				}
				return map[string]error{"fail": refused}[kind]
			})
			if kind == "fail" && errors.Is(err, refused) {
				continue
			}
			f.must(err)
			if kind != "silent" {
				tokens++
			}
			if kind == "drop" {
				delete(notes, name)
			} else if kind != "add" || notes[name] == "" {
				notes[name] = value
			}
			if kind == "view" {
				f.verifies(tokens)
			}
		}
		after := &fixture{T: t}
		var err error
		if seed%2 == 0 {
			after.Store, err = Open(f.crash(), Options{})
		} else {
			after.Store, err = OpenReader(f.crash())
		}
		f.must(err)
		after.verifies(tokens)
		f.must(after.View(func(tx *Tx) error {
			for _, name := range []string{"a", "b", "c"} {
				if got := string(tx.Note("s", name)); got != notes[name] {
					t.Errorf("after a crash: want the note %q, got %q", notes[name], got)
				}
			}
			return nil
		}))
		f.must(after.Close())
	}
}

func TestAnotherProcessReadsAllThatWasAnswered(t *testing.T) {
	t.Parallel()
	f := onSQLite(t, t.TempDir())
	f.add(3)
	reader, err := OpenReader(f.dir)
	f.must(err)
	defer reader.Close()
	(&fixture{T: t, Store: reader}).verifies(4)
}
