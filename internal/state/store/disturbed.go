package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// sqliteStamps is how the writer last left its files. Either is nil if it was not there.
type sqliteStamps struct{ database, log fs.FileInfo }

func stampSQLite(s *Store) (now sqliteStamps) {
	now.database, _ = os.Stat(s.path(DatabaseFile))
	now.log, _ = os.Stat(s.path(DatabaseFile + "-wal"))
	return now
}

// checkUndisturbed fails if another program has removed, replaced or overwritten the
// files under an open writer, whose commits would then succeed and be lost. It
// costs a few stats unless one has changed. The caller holds writerSem.
func checkUndisturbed(s *Store) error {
	if err := s.checkHeld(); err != nil || s.writer == nil || s.Shared() {
		return err // a new writer checks the ledger for itself
	}
	was, now := s.stamps, stampSQLite(s)
	switch {
	case was.log != nil && !os.SameFile(was.log, now.log):
		return replaced(s.path(DatabaseFile + "-wal"))
	case was.database == nil || now.database == nil:
		return nil
	case was.database.Size() == now.database.Size() && was.database.ModTime().Equal(now.database.ModTime()):
		return nil
	}
	if err := checkOnlyCheckpointed(s); err != nil {
		return &DiskError{fmt.Sprintf("%s was overwritten or damaged while Belay ran; run `belay shutdown`, then move %s aside and restore it from a backup", s.path(DatabaseFile), s.dir), err}
	}
	s.stamps = now
	return nil
}

// checkOnlyCheckpointed accepts the one harmless write by another program: a SQLite
// client has copied the whole write-ahead log into the database. An old database
// under a newer log would pass every test of its structure, and yet lack rows.
func checkOnlyCheckpointed(s *Store) error {
	c, err := s.connect() // it has no pages in its cache
	if err != nil {
		return err
	}
	defer c.close()
	tx := &Tx{store: s, conn: c}
	var busy, frames, copied int
	info, _ := tx.Ledger()
	tx.scan([]any{&busy, &frames, &copied}, `PRAGMA wal_checkpoint(NOOP)`)
	if copied != frames || info.Checkpoint != s.tip.checkpoint {
		tx.ok(errors.New("it does not hold what was last recorded"))
	}
	return errors.Join(checkPages(tx), tx.err)
}

func replaced(path string) error {
	return fmt.Errorf("%s was removed or replaced while Belay ran; run `belay shutdown`", path)
}
