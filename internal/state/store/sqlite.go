package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

// DatabaseFile is the name of the SQLite database in a state directory.
const DatabaseFile = "belay.db"

var sqliteDialect = dialect{
	words:    strings.NewReplacer("$", "?", "{ROWKEY}", "INTEGER PRIMARY KEY", "{CLUSTERED}", "WITHOUT ROWID", "BYTEA", "BLOB"),
	begin:    "BEGIN IMMEDIATE",
	snapshot: "BEGIN",
	sole:     true,
	readers:  2,
	purge:    purgeSQLite,
}

// Open opens the SQLite state in dir for writing, and creates it if need be.
// It fails with [ErrLocked] if another process has it open.
func Open(dir string, options Options) (*Store, error) {
	s, err := open(dir, options, sqliteDialect, connectSQLite)
	if err == nil {
		s.layOutLog()
	}
	return s, err
}

func connectSQLite(dir string) (*sql.DB, error) {
	// Only FULL syncs the write-ahead log at every commit.
	return openSQLite(filepath.Join(dir, DatabaseFile), url.Values{}, "journal_mode(wal)", "synchronous(full)",
		fmt.Sprintf("wal_autocheckpoint(%d)", logSize/pageSize*9/10), fmt.Sprintf("journal_size_limit(%d)", logSize))
}

// The write-ahead log is written over and over in a file of this size.
const (
	pageSize = 4 << 10
	logSize  = 2 << 20
	// indexSize is room enough for the log's index.
	indexSize = 64 << 10
)

// layOutLog pads the write-ahead log with zeros, at which SQLite stops reading. A
// sync that does not grow its file is one write to the disk less, and cannot fail
// for lack of room.
func (s *Store) layOutLog() {
	s.writerSem <- struct{}{}
	defer func() { <-s.writerSem }()
	file, err := os.OpenFile(s.path(DatabaseFile+"-wal"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer file.Close()
	// A page at a time, as the kernel would write a larger unit back whole.
	page := make([]byte, os.Getpagesize())
	for end, err := file.Seek(0, io.SeekEnd); end < logSize && err == nil; end += int64(len(page)) {
		_, err = file.Write(page)
	}
}

// OpenReader opens the SQLite state in dir for reading, beside its writer if
// one runs. It fails with [fs.ErrNotExist] if there is none.
func OpenReader(dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, DatabaseFile)); err != nil {
		return nil, err
	}
	db, err := openSQLite(filepath.Join(dir, DatabaseFile), readerOptions(dir), "query_only(1)")
	if err != nil {
		return nil, err
	}
	s := newStore(dir, db, sqliteDialect)
	var version int
	if version, err = schemaVersion(db); err == nil && version < len(migrations) {
		err = errors.New("the state is from an older Belay; run `belay shutdown`, then `belay status`, to bring it up to date")
	}
	if err = s.explain(err); err == nil {
		err = replayForReader(s)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// readerOptions lets a reader do without the index of the write-ahead log, if
// the log is empty and the disk has no room for one.
func readerOptions(dir string) url.Values {
	log, err := os.Stat(filepath.Join(dir, DatabaseFile+"-wal"))
	if (err != nil || log.Size() == 0) && freeSpace(dir) < indexSize {
		return url.Values{"immutable": {"1"}}
	}
	return url.Values{}
}

// OpenAside opens a SQLite file apart from the state, with one connection, for
// what can be made again. Its commits are not synced.
func OpenAside(path string) (*sql.DB, error) {
	db, err := openSQLite(path, url.Values{}, "journal_mode(wal)", "synchronous(off)")
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

func openSQLite(path string, query url.Values, pragmas ...string) (*sql.DB, error) {
	// SQLite would create it with the umask's mode. Closing a second descriptor
	// of an open database could drop its locks, so only a new one is touched.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	query["_pragma"], query["modeof"] = append([]string{"busy_timeout(3000)"}, pragmas...), []string{path}
	name := url.URL{Scheme: "file", Path: path, RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	return driver.Open(name.String(), func(*sqlite3.Conn) error {
		_ = os.Chmod(path+"-shm", 0o600) // the driver gives only the log the database's mode
		return nil
	})
}

// purgeSQLite rewrites the database, since deleted bytes linger in free space,
// and empties the write-ahead log.
func purgeSQLite(conn *sql.Conn) error {
	ctx := context.Background()
	if _, err := conn.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	var busy, frames, moved int
	if err := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil {
		return err
	}
	if busy != 0 {
		return errors.New("another process is reading the ledger; try again when it has finished")
	}
	return nil
}

func (s *Store) isFull(err error) bool {
	return errors.Is(err, sqlite3.FULL) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		errors.Is(err, sqlite3.IOERR) && freeSpace(s.dir) < indexSize // SQLite does not say why it has no index
}

// A DiskError is a fault of the state's files or of their disk.
type DiskError struct {
	// Advice says what is wrong, and how to recover.
	Advice string
	Cause  error
}

func (e *DiskError) Error() string { return e.Advice + ": " + e.Cause.Error() }

func (e *DiskError) Unwrap() error { return e.Cause }

// explain adds how to recover to an error from the database.
func (s *Store) explain(err error) error {
	is := func(kinds ...error) bool {
		return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	}
	var advice string
	switch _, explained := errors.AsType[*DiskError](err); {
	case err == nil || explained:
		return err
	case s.isFull(err):
		advice = "the disk that holds %s is full; free some space there"
	case is(sqlite3.CORRUPT, sqlite3.NOTADB):
		advice = "the database in %s is damaged; run `belay shutdown`, then restore that directory from a backup or move it aside to start anew"
	case is(sqlite3.BUSY):
		advice = "another program holds the database in %s; close it"
	case is(sqlite3.READONLY, sqlite3.CANTOPEN, sqlite3.IOERR, syscall.EIO, syscall.EROFS):
		advice = "cannot use the database in %s; check that disk and the directory's permissions"
	default:
		return err
	}
	return &DiskError{fmt.Sprintf(advice, s.dir), err}
}
