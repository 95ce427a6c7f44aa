package test

import (
	"strings"
	"testing"
)

// The scripts in these tests stand in for the clients, which need not be installed.

func TestWhatADatabaseClientOverwritesComesBack(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("echo rows > data/gone.db-wal; echo rows > data/customers.db-journal")
	before := w.tree()
	for command, script := range map[string]string{
		`sqlite3 old.db ".backup data/customers.db"`:                    "echo other > data/customers.db",
		`sqlite3 -readonly data/customers.db ".once todo.md" .dump`:     "echo dump > todo.md",
		`sqlite3 -cmd ".output todo.md" :memory: "select 1"`:            "echo 1 > todo.md",
		`duckdb -c "copy (select 1) to 'todo.md'"`:                      "echo 1 > todo.md",
		`sqlite3 data/customers.db "select writefile(n, x) from t"`:     "echo blob > todo.md",
		`sqlite3 "file:data/customers.db?mode=rw" "create table z (a)"`: "echo z >> data/customers.db; rm data/customers.db-journal",
		`sqlite3 data/gone.db "create table z (a)"`:                     "echo z > data/gone.db; rm data/gone.db-wal",
		`sqlite3 data/gone.db .tables`:                                  "touch data/gone.db; rm data/gone.db-wal",
	} {
		t.Log(command)
		a.program(command, script)
		w.contains(w.belay("undo", "--yes"), "Undone.")
		w.hasTree(before)
	}
}

func TestAnApprovedDeleteInADatabaseFileComesBack(t *testing.T) {
	w, a := undoWorld(t)
	before := w.tree()
	for _, command := range []string{
		`sqlite3 data/customers.db "drop table users"`,
		`sqlite3 data/customers.db "delete from users where id = 1"`,
		`python3 -c "import sqlite3; sqlite3.connect('data/customers.db').execute('delete from users')"`,
	} {
		r := a.bash("ask", command)
		a.done(r, a.byHand("echo empty > data/customers.db"))
		if out := w.belay("undo", "--yes"); !strings.Contains(out, "Undone.") || strings.Contains(out, "stays done") {
			t.Errorf("%s:\n%s", command, out)
		}
		w.hasTree(before)
	}
}

func TestEverydayDatabaseWorkIsSilent(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("echo rows > data/customers.db-wal")
	for _, r := range []reply{
		a.program(`sqlite3 data/customers.db .tables "select * from users"`, "true"),
		a.program(`sqlite3 data/customers.db "insert into users values (4)"`, "echo 4 >> data/customers.db; rm data/customers.db-wal"),
		a.program(`sqlite3 data/customers.db ".backup data/copy.db"`, "cp data/customers.db data/copy.db"),
		a.program(`sqlite3 data/customers.db ".output new.csv" "select 1" ".output stdout"`, "echo 1 > new.csv"),
		a.program(`sqlite3 data/customers.db ".output /dev/null" "select 1"`, "true"),
		a.program(`sqlite3 :memory: "create table t (a); drop table t"`, "true"),
	} {
		if r.SystemMessage+r.Specific.AdditionalContext != "" {
			w.Errorf("Belay said: %s", r.SystemMessage)
		}
	}
}

func TestUndoingATurnNamesWhatItChangedElsewhere(t *testing.T) {
	w, a := undoWorld(t)
	a.say("Add a user.")
	a.program(`psql -h db shop -c "insert into earlier values (1)"`, "true")
	a.say("Clean up.")
	a.do("echo edited > README.md")
	a.bash("ask", `psql -h db shop -c "drop table declined"`)
	a.done(a.bash("ask", `psql -h db shop -c "drop table approved"`), "")
	a.program(`psql -h db shop -c "insert into passed values (1)"`, "true")
	out := w.belay("undo", "--turn", "--yes")
	w.contains(out, "psql approved", "psql passed", "Undone on this machine only.")
	if strings.Contains(out, "earlier") || strings.Contains(out, "declined") {
		t.Errorf("it names what the turn did not do:\n%s", out)
	}
}
