package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/state/ledger"
)

// Moved says what [Move] did.
type Moved struct {
	// Already reports that the state was in the database, so that nothing was copied.
	Already bool `json:"already,omitempty"`
	// Rows counts what was copied, by table.
	Rows map[string]int64 `json:"rows,omitempty"`
	// Kept is where the SQLite database now is, unless it has been deleted.
	Kept string `json:"kept,omitempty"`
}

// Move copies the SQLite state in dir to a PostgreSQL database that holds no
// team, all of it or none, and sets the SQLite file aside. It can be repeated.
func Move(ctx context.Context, dir string, settings config.Store) (moved Moved, err error) {
	db, err := openPostgres(settings)
	if err != nil {
		return moved, err
	}
	to := newStore(dir, db, postgresDialect())
	defer func() { err = errors.Join(err, to.Close()) }()
	err = to.Glance(func(tx *Tx) error {
		moved.Already = tx.hasTable("ledgers") && tx.own() != 0
		return nil
	})
	if err == nil && !moved.Already {
		moved.Rows, err = to.take(ctx)
	}
	if err != nil {
		return moved, explainSetup(err)
	}
	moved.Kept, err = setAside(dir)
	return moved, err
}

// setAside renames the SQLite database, so that nothing takes it for the state.
func setAside(dir string) (kept string, err error) {
	if err := os.Remove(filepath.Join(dir, reserveFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	path := filepath.Join(dir, DatabaseFile)
	kept = path + ".moved"
	if _, err := os.Lstat(kept); err == nil {
		return kept, nil
	}
	if err := os.Rename(path, kept); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return kept, nil
}

// take copies the SQLite state in the store's directory, and counts the rows.
func (s *Store) take(ctx context.Context) (rows map[string]int64, err error) {
	if _, err := os.Stat(s.path(DatabaseFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no SQLite state to move in %s; a new machine joins the team by starting, as with `belay status`", s.dir)
	}
	from, err := Open(s.dir, Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	if _, err := from.Verify(ledger.Anchors{}); err != nil {
		return nil, fmt.Errorf("nothing was moved, as the ledger does not verify: %w", err)
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	c, err := s.connect()
	if err != nil {
		return nil, err
	}
	defer c.close()
	rows = map[string]int64{}
	return rows, c.Raw(func(driver any) error {
		return pgx.BeginTxFunc(ctx, driver.(*stdlib.Conn).Conn(), pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(to pgx.Tx) error {
			return from.copyAll(ctx, to, rows)
		})
	})
}

func (s *Store) copyAll(ctx context.Context, to pgx.Tx, rows map[string]int64) (err error) {
	var ledgers int
	if _, err := to.Exec(ctx, lockTeam); err != nil {
		return err
	}
	if err := to.QueryRow(ctx, `SELECT count(*) FROM ledgers`).Scan(&ledgers); err != nil {
		return err
	}
	if ledgers > 0 {
		// Agents, stops and approvals are found by digests under each state's own key.
		return fmt.Errorf("the database already holds a team, and two states cannot be merged, so nothing was changed; "+
			"name an empty database, or move %s aside to join this team with a new ledger", s.dir)
	}
	for _, table := range tables() {
		if rows[table], err = s.copyTable(ctx, to, table); err != nil {
			return fmt.Errorf("nothing was moved: table %s: %w", table, err)
		}
	}
	_, err = to.Exec(ctx, `INSERT INTO team VALUES (1, $1) ON CONFLICT (one) DO UPDATE SET digest_key = $1`, s.digests.Load().secret)
	return err
}

func (s *Store) copyTable(ctx context.Context, to pgx.Tx, table string) (int64, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	values, places := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		places[i] = &values[i]
	}
	return to.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(places...)
		for i, value := range values {
			values[i] = asStored(value)
		}
		return values, err
	}))
}

// asStored undoes the SQLite driver's guesses: it takes text that looks like a
// time for one, and an empty blob for a nil slice.
func asStored(value any) any {
	switch value := value.(type) {
	case string:
		return storable(value)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case []byte:
		if value == nil {
			return []byte{}
		}
	}
	return value
}
