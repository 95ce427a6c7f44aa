// Package postgres gives tests a PostgreSQL database of their own.
package postgres

import (
	"crypto/rand"
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/belay-dev/belay/internal/testenv"
)

// New makes an empty schema in the database that BELAY_TEST_POSTGRES names,
// and returns a function that connects to it.
func New(t testing.TB) (connect func() *sql.DB) {
	t.Helper()
	url := os.Getenv("BELAY_TEST_POSTGRES")
	if url == "" {
		testenv.Missing(t, "needs PostgreSQL: set BELAY_TEST_POSTGRES to a database's URL")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	config.RuntimeParams["search_path"] = schema
	connect = func() *sql.DB { return stdlib.OpenDB(*config) }
	admin := connect()
	if _, err := admin.Exec("CREATE SCHEMA " + schema); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := admin.Exec("DROP SCHEMA " + schema + " CASCADE"); err != nil {
			t.Error(err)
		}
		admin.Close()
	})
	return connect
}
