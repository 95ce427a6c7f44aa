// Package store keeps Belay's state and its ledger, in SQLite or PostgreSQL.
//
// All changes go through [Store.Update]. When it returns nil, the change and
// its tokens are on disk under a signed checkpoint; otherwise none of them is.
// Nothing that another daemon could change is cached beyond one transaction.
//
// In PostgreSQL several daemons share the state, and each has its own ledger.
//
// Its files are of four kinds:
//
//   - Transactions, on either database: store, commit, read, tx, cache, bells, schema and files.
//   - SQLite: sqlite, and replay for a journal of the first release.
//   - A team: postgres connects, link watches the connection, locks says who waits
//     for whom, pipeline, ahead and glance save round trips, and move copies a state in.
//   - What is kept: the ledger, from append to verify, and one file for each other
//     kind of row. These are plain SQL on a [Tx], the same for both databases.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/belay-dev/belay/internal/state/ledger"
)

// ErrLocked means that another process is the state's writer.
var ErrLocked = errors.New("another Belay is already running on this state")

// Options are a store's optional settings.
type Options struct {
	// Now is the clock. The default is time.Now.
	Now func() time.Time
}

// A Store is an open state. It is safe for concurrent use.
type Store struct {
	dir     string
	db      *sql.DB
	dialect dialect
	now     func() time.Time
	lock    *os.File
	digests atomic.Pointer[digests]
	bells   bells
	erased  erasedSpans
	// link is set on a team's daemon, and number once its ledger is known.
	link   *link
	number atomic.Int64
	// foreign reports that a reader reads another daemon's ledger.
	foreign bool
	// filesMu is held while the files beside the database are written. It guards held,
	// the files that the writer keeps open, as it found them.
	filesMu sync.Mutex
	held    []fs.FileInfo
	// readers holds idle read connections, and nil for each not yet opened.
	// Quick looks have their own, so that no long read holds up a call.
	readers, lookers chan *conn

	mu      sync.Mutex
	queue   []*job
	glances []*glance

	// writerSem is held by whoever writes, and guards the fields below it.
	writerSem chan struct{}
	writer    *conn
	cache     cache
	tip       tip
	// witness is set while the checkpoint file is behind the database.
	witness *time.Timer
	closed  bool
	// displaced is set once a file that it writes is no longer the state's.
	displaced error
	stamps    sqliteStamps
}

// A tip is the end of this store's own ledger.
type tip struct {
	chain      ledger.Chain
	number     int64
	key        string
	signer     note.Signer
	checkpoint string
}

func newStore(dir string, db *sql.DB, d dialect) *Store {
	s := &Store{dir: dir, db: db, dialect: d, now: time.Now, writerSem: make(chan struct{}, 1)}
	s.readers, s.lookers = make(chan *conn, d.readers), make(chan *conn, d.readers)
	s.bells.waiting = map[Bell]chan struct{}{}
	s.digests.Store(&digests{secret: newSecret()}) // it matches nothing, until the true one is known
	db.SetMaxIdleConns(0)                          // a connection that is handed back has failed
	for range d.readers {
		s.readers <- nil
		s.lookers <- nil
	}
	return s
}

// lockState makes this process the only writer of the state in dir.
func lockState(dir string, d dialect, connect func(dir string) (*sql.DB, error)) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%s: %w", dir, ErrLocked)
		}
		return nil, err
	}
	if err := hideFromGit(dir); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	db, err := connect(dir)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := newStore(dir, db, d)
	s.lock = lock
	return s, nil
}

func open(dir string, options Options, d dialect, connect func(dir string) (*sql.DB, error)) (*Store, error) {
	s, err := lockState(dir, d, connect)
	if err != nil {
		return nil, err
	}
	if options.Now != nil {
		s.now = options.Now
	}
	if err = s.start(); s.isFull(err) && s.spendReserve() {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	s.keepReserve()
	return s, nil
}

func (s *Store) start() error {
	if s.Shared() {
		return s.join()
	}
	s.removeLeftovers()
	if err := replayJournal(s); err != nil {
		return err
	}
	if err := s.migrate(context.Background()); err != nil {
		return err
	}
	if err := s.loadSecret(); err != nil {
		return err
	}
	if err := s.Update((*Tx).checkSecret); err != nil { // and opens the ledger
		return err
	}
	return s.hold(DatabaseFile)
}

// Close writes all that waits, and releases the state.
func (s *Store) Close() error {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	s.writerSem <- struct{}{}
	defer func() { <-s.writerSem }()
	if s.closed {
		return nil
	}
	s.commitQueue()
	var err error
	s.closed = true
	if s.witness != nil {
		if s.witness.Stop(); s.displaced == nil && s.checkHeld() == nil {
			err = errors.Join(err, s.writeWitness(s.tip.checkpoint))
		}
	}
	for _, pool := range []chan *conn{s.readers, s.lookers} {
		for range cap(pool) {
			(<-pool).close()
		}
		for range cap(pool) {
			pool <- nil
		}
	}
	s.dropWriter()
	s.link.close()
	err = errors.Join(err, s.db.Close())
	s.bells.ringAll() // only now, or one who wakes could read once more and wait for good
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}
