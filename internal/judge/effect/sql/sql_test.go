package sql

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"pgregory.net/rapid"
)

func describe(effects []action.Effect) string {
	var parts []string
	for _, e := range effects {
		part := strings.TrimSpace(string(e.Op) + " " + e.Target)
		if e.Count > 0 {
			part += fmt.Sprint(" ×", e.Count)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

type example struct{ text, want string }

func check(t *testing.T, read func(string) []action.Effect, rows []example) {
	t.Helper()
	for _, row := range rows {
		effects := read(row.text)
		if got := describe(effects); got != row.want {
			t.Errorf("%s\n got %s\nwant %s", row.text, got, row.want)
		}
		if slices.ContainsFunc(effects, func(e action.Effect) bool { return e.Op.Destroys() && e.What == "" }) {
			t.Errorf("%s: does not say what is lost", row.text)
		}
	}
}

var statements = []example{
	{" ; -- nothing", ""},
	{"SELECT * FROM users WHERE note = 'DROP TABLE users; it''s'", "fetch users"},
	{"select truncate(price, 2), replace(a, 'b', 'c'), t.delete from t for update", "fetch t"},
	{`SELECT "drop", [delete] FROM t /* DROP TABLE t; */ -- DELETE FROM t`, "fetch t"},
	{"SELECT $x$; DROP TABLE t; $x$", "fetch"},
	{"SELECT a FROM t -- then; DROP TABLE t", "fetch t"},
	{"SELECT a FROM t --then drop table t", "fetch t"},
	{"SHOW CREATE TABLE t", "fetch"},
	{"\\dt\n.tables\nPRAGMA table_info(t);", "fetch"},
	{"COPY t TO STDOUT", "fetch"},
	{"COPY t FROM STDIN", "update"},
	{"VACUUM", "update"},
	{"INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1", "update t"},
	{"INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 1", "update t"},
	{"INSERT OR REPLACE INTO t VALUES (1)", "update t"},
	{"CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE ON UPDATE SET NULL)", "update t"},
	{"GRANT DELETE, TRUNCATE, DROP ON t TO me", "update"},
	{"CREATE FUNCTION f() RETURNS void AS $$ DELETE FROM t; $$ LANGUAGE sql", "update"},
	{"CREATE TRIGGER g AFTER DELETE ON t BEGIN DELETE FROM u; DELETE FROM v; END; DROP TABLE w", "update; destroy w"},

	{"\ufeffdrop\r\ntable if exists public.a, \"B\" cascade", "destroy public.a; destroy B"},
	{"DROP/**/DATABASE `prod`", "destroy prod"},
	{"DROP SCHEMA public CASCADE; CREATE SCHEMA public", "destroy public; update public"},
	{"DROP INDEX i; DROP VIEW v", "remove i ×1; remove v ×1"},
	{"DROP TYPE mood CASCADE", "destroy mood"},
	{"TRUNCATE TABLE ONLY a, b", "destroy a; destroy b"},
	{"CREATE OR REPLACE TABLE t AS SELECT 1", "destroy t"},
	{"INSERT OVERWRITE TABLE t SELECT 1", "destroy t"},
	{"CREATE TEMP TABLE t (a int); DROP TABLE t", "update t"},
	{"ALTER TABLE t ADD a int, ALTER b DROP NOT NULL", "update t"},
	{"ALTER TABLE t DROP COLUMN a", "update t; destroy t"},
	{"ALTER TABLE t DROP CONSTRAINT c", "update t; remove t ×1"},
	{".restore old.db", "destroy old.db"},

	{"DELETE FROM users", "destroy users"},
	{"DELETE FROM users WHERE created < now()", "destroy users"},
	{"DELETE FROM users WHERE id = 7", "remove users ×1"},
	{"DELETE FROM users u WHERE (u.id IN (1, 2) AND active) OR email = $1 RETURNING *", "remove users ×3"},
	{"DELETE FROM orders WHERE order_id = 7", "remove orders ×1"},
	{"DELETE FROM orders WHERE customer_id = 7", "destroy orders"},
	{"DELETE FROM order_items WHERE order_id = 7", "destroy order_items"},
	{"DELETE FROM users WHERE id = 7 OR 1 = 1", "destroy users"},
	{"DELETE FROM users WHERE id = id", "destroy users"},
	{"DELETE FROM users WHERE NOT id = 7", "destroy users"},
	{"DELETE FROM users WHERE id IN (SELECT id FROM users)", "destroy users"},
	{"DELETE FROM users WHERE id IN (1,2,3,4,5,6,7,8,9,10,11)", "destroy users"},
	{"DELETE u FROM users u JOIN bans b ON b.id = u.id", "destroy users"},
	{"UPDATE users SET admin = true", "destroy users"},
	{"UPDATE users SET a = (SELECT b FROM c WHERE d = 1)", "destroy users"},
	{"UPDATE users SET a = 1 WHERE (1 = 1) AND id > 0", "destroy users"},
	{"UPDATE users SET a = 1 WHERE 1 = 1 AND team = 3", "update users"},

	{"WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone WHERE id = 1", "destroy t"},
	{"EXPLAIN DELETE FROM t", "fetch"},
	{"EXPLAIN (ANALYZE, BUFFERS) DELETE FROM t", "destroy t"},
	{"DO $$ BEGIN EXECUTE 'DROP TABLE ' || quote_ident(n); END $$", "destroy"},
	{"EXEC('DROP TABLE t')", "destroy t"},
	{"USE app DROP TABLE t\nGO", "destroy t"},
	{"SELECT 'DROP TABLE ' || tablename FROM pg_tables \\gexec", "fetch pg_tables; destroy; fetch"},
	{"BEGIN; DELETE FROM t; ROLLBACK", "fetch"},
	{"BEGIN; DELETE FROM t; COMMIT; ROLLBACK", "destroy t"},
	{"BEGIN; DELETE FROM t; SAVEPOINT s; ROLLBACK TO s; COMMIT", "destroy t; update"},
	{"BEGIN; DELETE FROM t; BEGIN; ROLLBACK", "destroy t; fetch"},
	{"BEGIN; DROP TABLE t; ROLLBACK", "destroy t"},
	{"DELETE FROM t; ROLLBACK", "destroy t"},

	{`SELECT 'a\'; DROP TABLE t; --'`, "fetch; destroy t"},
	{`SELECT 'a\''; DROP TABLE t`, "fetch; destroy t"},
	{"SELECT 1 # it's\n; DROP TABLE t", "fetch; destroy t"},
	{"/*!50000 DROP TABLE t */", "destroy t"},
	{"/* /* */ DROP TABLE t", "destroy t"},
}

func TestEffects(t *testing.T) { check(t, Effects, statements) }

func TestMongo(t *testing.T) {
	check(t, Mongo, []example{
		{`db.users.find({note: "db.users.drop()"}) // db.dropDatabase()`, "fetch users"},
		{`show dbs`, "fetch"},
		{`db.users.insertOne({a: 1}); db.users.updateMany({a: 1}, {$set: {b: 2}})`, "update users"},
		{`db.users.deleteOne({a: 1})`, "remove users ×1"},
		{`db.users.deleteMany({_id: ObjectId("1")})`, "remove users ×1"},
		{`db.users.deleteMany({_id: {$exists: true}})`, "destroy users"},
		{`db.getCollection("users").deleteMany({})`, "destroy users"},
		{`db.users.updateMany({}, {$unset: {a: 1}})`, "destroy users"},
		{`db.users.find({a: /'/}); db["users"]["drop"]()`, "fetch users; destroy users"},
		{`db.getSiblingDB("prod").dropDatabase()`, "destroy prod"},
		{`db.runCommand({dropDatabase: 1})`, "destroy db"},
	})
}

func TestRedis(t *testing.T) {
	check(t, Redis, []example{
		{"GET flushall\r\nconfig get dir", "fetch flushall; fetch"},
		{`SET a "FLUSHALL"`, "update a"},
		{"DEL a b", "remove a ×2"},
		{"DEL", "destroy"},
		{"select 1\nFlushDB async", "fetch 1; destroy redis"},
		{`EVAL "return redis.call('del', unpack(redis.call('keys', '*')))" 0`, "destroy redis"},
		{"REPLICAOF NO ONE", "update NO"},
	})
}

func TestStringsAreNotStatements(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inner := rapid.SampledFrom(statements).Draw(t, "inner").text
		text := "SELECT '" + strings.NewReplacer("'", "''", `\`, "").Replace(inner) + "' FROM t"
		if got := describe(Effects(text)); got != "fetch t" {
			t.Fatalf("%s: got %s", text, got)
		}
		if got := describe(Effects(text + "; DROP TABLE t")); got != "fetch t; destroy t" {
			t.Fatalf("%s, then a drop: got %s", text, got)
		}
	})
}

func FuzzEffects(f *testing.F) {
	for _, row := range statements {
		f.Add(row.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range slices.Concat(Effects(text), Mongo(text), Redis(text), Files(text)) {
			if !e.Op.Valid() {
				t.Errorf("bad effect %+v", e)
			}
		}
	})
}

func BenchmarkEffects(b *testing.B) {
	for b.Loop() {
		Effects("SELECT u.id, count(*) FROM users u JOIN orders o ON o.user_id = u.id WHERE u.team = 'red' GROUP BY 1")
	}
}
