package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/belay-dev/belay/internal/state/journal"
)

// journalFile is where the first release kept answered calls until SQLite had them.
// If its daemon was killed, some are still there.
const journalFile = "journal"

// unreplayed returns the statements that are in a journal and not in the database.
func unreplayed(tx *Tx) (statements []journal.Statement) {
	text, err := os.ReadFile(tx.store.path(journalFile))
	if errors.Is(err, fs.ErrNotExist) || !tx.ok(err) {
		return nil
	}
	// The journal names each state by its checkpoint.
	var checkpoint string
	if tx.scan([]any{new(string)}, `SELECT name FROM sqlite_schema WHERE name = 'ledgers'`) &&
		tx.scan([]any{&checkpoint}, `SELECT checkpoint FROM ledgers`) {
		statements, err = journal.After(text, checkpoint)
		tx.ok(err)
	}
	return statements
}

// replayJournal moves what is left in a journal into the database, and removes the
// journal. It runs before any migration, as the statements are for the first schema.
func replayJournal(s *Store) error {
	c, err := s.connect()
	if err != nil {
		return err
	}
	defer c.close()
	tx := &Tx{store: s, conn: c}
	for _, statement := range unreplayed(tx) {
		tx.begin()
		tx.exec(statement.Query, statement.Args...)
	}
	if tx.commit(); tx.err != nil {
		return tx.err
	}
	if err := os.Remove(s.path(journalFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replayForReader replays a journal so that a reader sees all that was answered,
// unless a daemon runs and sees to that.
func replayForReader(reader *Store) error {
	statements, err := Read(reader, unreplayed)
	if err != nil || len(statements) == 0 {
		return err
	}
	s, err := lockState(reader.dir, sqliteDialect, connectSQLite)
	if errors.Is(err, ErrLocked) {
		return nil
	}
	if err == nil {
		err = errors.Join(s.explain(replayJournal(s)), s.Close())
	}
	if err != nil {
		return fmt.Errorf("the latest records are still in %s, and cannot be moved into the database: %w", reader.path(journalFile), err)
	}
	return nil
}
