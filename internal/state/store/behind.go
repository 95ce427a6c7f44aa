package store

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/state/journal"
)

// SQLite's commit takes longer than all the judging of a call. So a transaction
// that appends a token is made durable in the journal, and SQLite's own stays
// open behind it. That one is committed soon after, or as soon as anyone reads
// through another connection. The journal names each state by its checkpoint.

const (
	journalFile = "journal"
	// lag is how long SQLite may stay behind the journal.
	lag = 50 * time.Millisecond
	// readerPatience is how long another process waits for it to catch up.
	readerPatience = 5 * time.Second
	// retryLag is how soon SQLite tries again after it could not.
	retryLag = time.Second
)

// later is exec for a statement that no row can make fail. SQLite runs it only
// when its table is next used, so the arguments must not be changed.
func (tx *Tx) later(query string, args ...any) {
	if tx.entry == nil || !tx.entry.Add(query, args) {
		tx.exec(query, args...)
		return
	}
	table := written(query)
	tx.conn.waiting[table] = append(tx.conn.waiting[table], journal.Statement{Query: query, Args: args})
}

// precede does what must come before a query in SQLite.
func (tx *Tx) precede(query string, args []any) {
	if tx.tip != nil {
		tx.begin()
	}
	for table := range tx.conn.waiting {
		if strings.Contains(query, table) {
			tx.apply(table)
		}
	}
	if tx.entry != nil && !strings.HasPrefix(query, "SELECT ") {
		tx.entry.Add(query, args)
	}
}

func (tx *Tx) begin() {
	if !tx.conn.begun {
		tx.conn.begun = true
		tx.execNow(tx.store.dialect.begin)
	}
}

// apply runs the statements that wait for a table.
func (tx *Tx) apply(table string) {
	tx.begin()
	for _, s := range tx.conn.waiting[table] {
		tx.execNow(s.Query, s.Args...)
	}
	delete(tx.conn.waiting, table)
}

// commitAll commits the database's own transaction, with all that is behind.
func (tx *Tx) commitAll() {
	for table := range tx.conn.waiting {
		tx.apply(table)
	}
	if tx.conn.begun {
		tx.conn.begun = false
		tx.control("COMMIT")
	}
}

// persist makes a sealed transaction durable, in the journal if it may.
func (s *Store) persist(tx *Tx, mayLag bool) {
	if tx.err != nil {
		return
	}
	if !mayLag || tx.entry == nil || !tx.appended || !s.journal.Fits(tx.entry, tx.tip.checkpoint) {
		if tx.commitAll(); tx.err == nil {
			tx.conn.proven = tx.conn.proven || tx.appended
			s.committed(tx.tip.checkpoint)
		}
		return
	}
	if !s.behind.Swap(true) {
		s.lagging = time.AfterFunc(lag, s.follow)
	}
	// Others may glance while the disk works.
	s.desk.Unlock()
	defer s.desk.Lock()
	tx.ok(s.journal.Append(s.tip.checkpoint, tx.entry, tx.tip.checkpoint))
}

// follow has the database catch up, however long a fault keeps it from that.
func (s *Store) follow() {
	for first := true; ; first = false {
		err := s.catchUp()
		if err == nil || errors.Is(err, errNotWriter) {
			return
		}
		if first {
			slog.Error("cannot move the journal into the database", "err", err)
		}
		time.Sleep(retryLag)
	}
}

// committed notes that the database has everything, up to a checkpoint.
func (s *Store) committed(checkpoint string) {
	if s.behind.Swap(false) {
		s.lagging.Stop()
		s.journal.Rewind()
	}
	s.stamps = stampSQLite(s)
	s.toWitness(checkpoint)
}

// catchUp returns once the database has all that was in the journal.
func (s *Store) catchUp() error {
	if !s.behind.Load() {
		return nil
	}
	return s.await(s.enqueue(&job{}))
}

// lacking returns the statements that are in the journal and not in the
// database, and the database's checkpoint. It runs before any migration, since
// they are for the schema of their time.
func (tx *Tx) lacking() (statements []journal.Statement, checkpoint string) {
	if tx.scan([]any{new(string)}, `SELECT name FROM sqlite_schema WHERE name = 'ledgers'`) &&
		tx.scan([]any{&checkpoint}, `SELECT checkpoint FROM ledgers`) {
		var err error
		if own := tx.store.journal; own != nil {
			statements, err = own.After(checkpoint)
		} else {
			statements, err = journal.Read(tx.store.path(journalFile), checkpoint)
		}
		tx.ok(err)
	}
	return statements, checkpoint
}

// replay gives the database what a crash or a failure has left in the journal.
func (s *Store) replay() error {
	c, err := s.connect()
	if err != nil {
		return err
	}
	defer c.close()
	tx := &Tx{store: s, conn: c}
	statements, _ := tx.lacking()
	for _, statement := range statements {
		tx.begin()
		tx.execNow(statement.Query, statement.Args...)
	}
	if tx.commitAll(); tx.err == nil && s.journal != nil {
		s.journal.Rewind()
	}
	return tx.err
}

// awaitJournal returns once a reader's database has all that was answered before
// now. If no daemon runs to see to that, the reader does. If neither can, the rest
// is still there to read, and [Store.Lacks] says so.
func (s *Store) awaitJournal() error {
	var lacks bool
	look := func() (checkpoint string, err error) {
		err = s.View(func(tx *Tx) error {
			statements, now := tx.lacking()
			lacks, checkpoint = len(statements) > 0, now
			return nil
		})
		return checkpoint, err
	}
	first, err := look()
	for now, start := first, time.Now(); err == nil && lacks && now == first; now, err = look() {
		if err := replayIn(s.dir); !errors.Is(err, ErrLocked) && !errors.Is(err, fs.ErrPermission) {
			s.lacks = err
			return nil
		}
		if time.Since(start) > readerPatience {
			s.lacks = errors.New("the daemon has not moved them; `belay doctor` says why")
			return nil
		}
		time.Sleep(lag / 5)
	}
	return err
}

// Lacks returns why a reader does not see the latest records, if it does not.
func (s *Store) Lacks() error {
	if s.lacks == nil {
		return nil
	}
	return fmt.Errorf("the latest records are left out, as they are still in %s: %w", s.path(journalFile), s.lacks)
}

// replayIn is replay for a state that no daemon has open.
func replayIn(dir string) error {
	s, err := lockState(dir, sqliteDialect, connectSQLite)
	if err != nil {
		return err
	}
	return errors.Join(s.explain(s.replay()), s.Close())
}
