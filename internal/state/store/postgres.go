package store

import (
	"context"
	"database/sql"
	"strings"
)

// writerLock is an advisory lock, so that writers take turns as in SQLite.
const writerLock = "SELECT pg_advisory_xact_lock(422759489913);"

var postgresDialect = dialect{
	words:    strings.NewReplacer("{ROWKEY}", "BIGINT PRIMARY KEY", "{CLUSTERED}", ""),
	begin:    "BEGIN;" + writerLock,
	snapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
	lock:     writerLock,
	purge: func(conn *sql.Conn) error {
		_, err := conn.ExecContext(context.Background(), `VACUUM FULL tokens, sessions, notes, calls, approvals, directives`)
		return err
	},
}

// OpenPostgres opens the state in a PostgreSQL database, which the store then
// owns. The keys and the latest checkpoint stay in dir.
func OpenPostgres(dir string, db *sql.DB, options Options) (*Store, error) {
	return open(dir, options, postgresDialect, func() (*sql.DB, error) { return db, nil })
}
