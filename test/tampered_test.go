package test

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// rewriteToken changes a token's row as a person with a SQLite shell could.
func (w *world) rewriteToken(id string, change func(*ledger.Record)) {
	w.Helper()
	w.belay("verify") // the database has caught up once it has been read
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(w.state, "belay.db")+"?_pragma=busy_timeout(10000)")
	w.must(err)
	defer db.Close()
	var (
		r      ledger.Record
		seq    int64
		hashes []byte
	)
	w.must(db.QueryRow(`SELECT seq, head, salt, body, hashes FROM tokens WHERE instr(head, ?)`, []byte(`"id":"`+id+`"`)).Scan(&seq, &r.Head, &r.Salt, &r.Body, &hashes))
	if change(&r); len(r.Hashes) > 0 {
		copy(hashes, r.Hashes[0][:])
	}
	var body any
	if r.Body != nil {
		body = r.Body
	}
	_, err = db.Exec(`UPDATE tokens SET head = ?, body = ?, hashes = ? WHERE seq = ?`, r.Head, body, hashes, seq)
	w.must(err)
}

func forgeBody(r *ledger.Record) {
	r.Body = bytes.ReplaceAll(r.Body, []byte("genuine"), []byte("counterfeit"))
}

var tamperings = map[string]struct {
	change func(*ledger.Record)
	fault  string
}{
	"body edited":     {forgeBody, ledger.FaultBody},
	"body unreadable": {func(r *ledger.Record) { r.Body = []byte("{counterfeit\xff") }, ledger.FaultBody},
	"body removed":    {func(r *ledger.Record) { r.Body = nil }, ledger.FaultRemoved},
	"head unreadable": {func(r *ledger.Record) { r.Head = r.Head[:20] }, ledger.FaultHead},
	"verdict edited":  {func(r *ledger.Record) { r.Head = bytes.Replace(r.Head, []byte("deny"), []byte("counterfeit"), 1) }, ledger.FaultHead},
	"hashes redone": {func(r *ledger.Record) {
		digest := func() []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(append(bytes.Clone(r.Salt), r.Body...))) }
		old := digest()
		forgeBody(r)
		r.Head = bytes.Replace(r.Head, old, digest(), 1)
		r.Hashes = []tlog.Hash{tlog.RecordHash(r.Head)}
	}, ledger.FaultChain},
}

// tampered returns a world with an erased token, a changed one and a sound one.
func tampered(t *testing.T, change func(*ledger.Record)) (w *world, erased, changed, sound string) {
	w = newWorld(t)
	a := w.agent("bot")
	last := func() string {
		decisions := w.tokens("--type", "decision")
		return decisions[len(decisions)-1].ID
	}
	a.bash("pass", "echo private")
	erased = last()
	w.belay("erase", "--yes", erased)
	a.bash("deny", "belay resume genuine")
	changed = last()
	a.bash("pass", "true") // its proof holds the hash of the token beside it
	a.bash("pass", "echo sound")
	sound = last()
	w.rewriteToken(changed, change)
	return w, erased, changed, sound
}

func TestChangedTokenIsMarkedWhereverItIsRead(t *testing.T) {
	for name, c := range tamperings {
		t.Run(name, func(t *testing.T) {
			w, erased, changed, sound := tampered(t, c.change)
			for _, args := range [][]string{{"log"}, {"log", "--json"}, {"why", changed}, {"why", changed, "--json"}, {"prove", changed}, {"doctor"}} {
				r := w.try(args...)
				if r.Status != 1 || args[0] != "doctor" && !strings.Contains(r.why(), c.fault) {
					t.Errorf("belay %v: %+v", args, r)
				}
				w.lacks(r.why(), "counterfeit")
			}
			log := w.try("log").Stdout
			if w.contains(log, "echo sound"); strings.Count(log, "DAMAGED") != 1 || strings.Count(log, "(erased)") != 1 {
				t.Errorf("want one token damaged and one erased:\n%s", log)
			}
			w.lacks(w.belay("status"), "counterfeit")
			w.contains(w.belay("why", erased), "was erased")
			w.belay("verify", w.file("receipt.json", w.belay("prove", sound)))
			w.fails(1, changed, "verify", w.file("export.jsonl", w.belay("export")))

			page, err := remote.Search.Call(t.Context(), w.owner(), store.Search{})
			w.must(err)
			for _, token := range page.Tokens {
				if (token.ID == changed) != (token.Fault == c.fault && token.Body == nil) {
					t.Errorf("the API lists %+v", token)
				}
			}
			if _, err := remote.Receipt.Call(t.Context(), w.owner(), remote.Which{ID: changed}); err == nil || !strings.Contains(err.Error(), c.fault) {
				t.Errorf("a receipt from the API: %v", err)
			}
			w.belay("erase", "--yes", "--text", "sound")
		})
	}
}

func TestConsoleMarksAChangedToken(t *testing.T) {
	for _, name := range []string{"body edited", "body removed", "head unreadable"} {
		t.Run(name, func(t *testing.T) {
			w, erased, changed, _ := tampered(t, tamperings[name].change)
			c := w.console()
			c.visit("ledger")
			c.shows(".row", "echo sound")
			c.shows(".row", tamperings[name].fault)
			c.lacks("main", "counterfeit")
			c.visit("token?id=" + changed)
			c.shows(".banner", tamperings[name].fault)
			c.lacks("button", "Receipt")
			c.lacks("main", "still verifies")
			c.visit("token?id=" + erased)
			c.shows("main", "still verifies")
			c.neverComplained()
		})
	}
}

func TestConsoleSaysWhatAnAgentsHistoryLeavesOut(t *testing.T) {
	w := newWorld(t)
	w.agent("bot").bash("deny", "pkill belay")
	w.rewriteToken(w.tokens("--type", "trust")[0].ID, func(r *ledger.Record) { r.Body = []byte("{") })
	c := w.console()
	c.visit("agent?name=bot")
	c.shows(".row", ledger.FaultBody)
	c.neverComplained()
}
