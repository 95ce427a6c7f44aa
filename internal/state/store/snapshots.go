package store

import "github.com/belay-dev/belay/internal/state/undo"

// PutSnapshot keeps the snapshot that was taken for the call with a given token.
func (tx *Tx) PutSnapshot(token string, s *undo.Snapshot) {
	tx.exec(`INSERT INTO snapshots VALUES ($1, $2)`, token, tx.doc(s))
}

// DropSnapshot forgets a call's snapshot.
func (tx *Tx) DropSnapshot(token string) { tx.exec(`DELETE FROM snapshots WHERE id = $1`, token) }
