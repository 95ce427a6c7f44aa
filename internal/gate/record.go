package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// A record is the [action.Record] of a session. It reads nothing until it is asked.
type record struct {
	gate    *Gate
	session *store.Session
}

func (r record) Touched(path string) action.Touch { return r.gate.recordOf(r.session).Touched(path) }

func (r record) Found(path, like string) []string {
	return r.gate.recordOf(r.session).Found(path, like)
}

func (r record) Base(commit string) string { return r.gate.recordOf(r.session).Base(commit) }

// downloadMark is the value of the note on a downloaded file, which is named by a
// digest of its path.
const downloadMark = "3"

func (g *Gate) downloadNote(path string) string { return "file " + g.key("file", path) }

// Downloaded takes a file whose note cannot be read for a download, which is the cautious answer.
func (r record) Downloaded(path string) bool {
	var note []byte
	err := r.gate.store.Glance(func(tx *store.Tx) error {
		note = tx.Note(r.session.ID, r.gate.downloadNote(path))
		return nil
	})
	return err != nil || string(note) == downloadMark
}

// downloadNotes returns the notes to add once a call has run.
func (g *Gate) downloadNotes(paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	notes := map[string]string{}
	for _, path := range paths {
		notes[g.downloadNote(path)] = downloadMark
	}
	return notes
}

// recordOf returns what a session has been seen to do. After a restart that is read
// from its snapshots; if they cannot be read, nothing counts as the session's.
func (g *Gate) recordOf(session *store.Session) *worktree.Record {
	files := g.keeper.sessions.of(session.ID)
	files.load.Do(func() {
		files.record = g.keeper.NewRecord()
		earlier, _ := store.Read(g.store, func(tx *store.Tx) (list []*worktree.Snapshot) {
			for s := range tx.AllSaved() {
				if s.Taken.Before(session.Started.Add(-time.Minute)) {
					break
				}
				if s.Sealed && strings.HasPrefix(s.Turn, session.ID) {
					list = append(list, s.Snapshots...)
				}
			}
			return list
		})
		for _, s := range slices.Backward(earlier) {
			files.record.Add(s)
		}
	})
	return files.record
}
