package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// A conn is a connection and its prepared statements.
type conn struct {
	*sql.Conn
	statements map[string]*sql.Stmt
	// begun reports that it is in a transaction that writes.
	begun bool
}

func (s *Store) connect() (*conn, error) {
	c, err := s.db.Conn(context.Background())
	if err != nil && s.Shared() {
		err = s.link.lose(err)
	}
	if err != nil {
		return nil, err
	}
	return &conn{Conn: c, statements: map[string]*sql.Stmt{}}, nil
}

// close ends the connection, and with it any transaction.
func (c *conn) close() {
	if c == nil {
		return
	}
	for _, statement := range c.statements {
		statement.Close()
	}
	c.Close()
}

// A Tx is a transaction. Its methods return no errors: after the first failure
// they do nothing and return zero values, and the whole transaction fails with
// that error, whatever was concluded from them.
type Tx struct {
	store *Store
	conn  *conn
	cache cache
	tip   *tip // nil when reading
	// number is the ledger that it reads, once that is known.
	number int64
	// appended reports that the checkpoint needs signing.
	appended bool
	rung     []Bell
	err      error

	// In PostgreSQL, posted holds the statements not yet sent, and answered
	// reports that some were. within is set while an update overlaps others.
	posted   []*statement
	answered bool
	within   *Session
	// glancing reports that it has no connection, and shares those of other glances.
	glancing bool
}

// ok notes err, and reports whether the transaction is still sound.
func (tx *Tx) ok(err error) bool {
	if tx.err == nil {
		tx.err = err
	}
	return tx.err == nil
}

// run calls fn, and takes a panic for a failure of the transaction.
func (tx *Tx) run(fn func(*Tx) error) error {
	defer func() {
		if p := recover(); p != nil {
			tx.ok(fmt.Errorf("internal error: %v", p))
		}
	}()
	return fn(tx)
}

func (tx *Tx) prepare(query string) *sql.Stmt {
	statement := tx.conn.statements[query]
	if statement == nil && tx.err == nil {
		var err error
		statement, err = tx.conn.PrepareContext(context.Background(), tx.store.dialect.words.Replace(query))
		if tx.ok(err) {
			tx.conn.statements[query] = statement
		}
	}
	return statement
}

// control begins or ends the transaction.
func (tx *Tx) control(script string) {
	for query := range strings.SplitSeq(strings.TrimSuffix(script, ";"), ";") {
		tx.execNow(query)
	}
	tx.send()
}

// beginIfWriting begins a writer's transaction with its first query, so that an
// update that needs none costs none.
func (tx *Tx) beginIfWriting() {
	if tx.tip != nil {
		tx.begin()
	}
}

func (tx *Tx) begin() {
	if !tx.conn.begun {
		tx.conn.begun = true
		tx.execNow(tx.store.dialect.begin)
	}
}

func (tx *Tx) commit() {
	if tx.conn.begun && tx.err == nil {
		tx.conn.begun = false
		tx.control("COMMIT")
	}
}

func (tx *Tx) exec(query string, args ...any) {
	tx.beginIfWriting()
	tx.execNow(query, args...)
}

func (tx *Tx) execNow(query string, args ...any) {
	if tx.store.Shared() {
		tx.post(query, args...)
	} else if statement := tx.prepare(query); tx.err == nil {
		_, err := statement.Exec(args...)
		tx.ok(err)
	}
}

// A row is one row of a query's result.
type row interface{ Scan(dest ...any) error }

// rows yields the result of a query, one row at a time. PostgreSQL sends all of
// it, so a query that could select very many needs a limit.
func (tx *Tx) rows(query string, args ...any) iter.Seq[row] {
	return func(yield func(row) bool) {
		tx.beginIfWriting()
		if tx.store.Shared() {
			answer := tx.post(query, args...)
			tx.send()
			for i := 0; i < len(answer.rows) && tx.err == nil && yield(answer.rows[i]); i++ {
				continue
			}
			return
		}
		statement := tx.prepare(query)
		if tx.err != nil {
			return
		}
		rows, err := statement.Query(args...)
		if !tx.ok(err) {
			return
		}
		defer rows.Close()
		for tx.err == nil && rows.Next() && yield(rows) {
			continue
		}
		tx.ok(rows.Err())
	}
}

// scan reads the first row of a query into dest, and reports whether there is one.
func (tx *Tx) scan(dest []any, query string, args ...any) (found bool) {
	for row := range tx.rows(query, args...) {
		found = tx.ok(row.Scan(dest...))
		break
	}
	return found
}

// list decodes the JSON documents that a query selects.
func list[T any](tx *Tx, query string, args ...any) (values []*T) {
	for row := range tx.rows(query, args...) {
		var doc sql.RawBytes
		value := new(T)
		if tx.ok(row.Scan(&doc)) && tx.ok(json.Unmarshal(doc, value)) {
			values = append(values, value)
		}
	}
	return values
}

// one is list for a query that selects at most one. It returns nil for none.
func one[T any](tx *Tx, query string, args ...any) *T {
	return first(list[T](tx, query, args...))
}

func first[T any](values []*T) *T {
	if len(values) > 0 {
		return values[0]
	}
	return nil
}

// doc encodes a value for storing.
func (tx *Tx) doc(value any) []byte {
	doc, err := json.Marshal(value)
	tx.ok(err)
	return doc
}
