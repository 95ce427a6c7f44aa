package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/testenv/postgres"
)

// A fixture is a store that a test can close and open again.
type fixture struct {
	*testing.T
	*Store
	dir  string
	now  time.Time
	open func() (*Store, error)
}

// onBoth runs a test against each database.
func onBoth(t *testing.T, test func(*fixture)) {
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fixture{T: t, dir: filepath.Join(t.TempDir(), "odd name?#%"), now: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}
			options := Options{Now: func() time.Time { return f.now }}
			f.open = func() (*Store, error) { return Open(f.dir, options) }
			if name == "postgres" {
				settings := config.Store{URL: postgres.New(t)}
				f.open = func() (*Store, error) { return OpenPostgres(f.dir, settings, options) }
			}
			f.reopen()
			t.Cleanup(func() { f.Close() })
			test(f)
		})
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) reopen() {
	f.Helper()
	if f.Store != nil {
		f.must(f.Close())
	}
	s, err := f.open()
	f.must(err)
	f.Store = s
}

func (f *fixture) do(fn func(*Tx)) {
	f.Helper()
	f.must(f.Update(func(tx *Tx) error { fn(tx); return nil }))
}

func entry(text string) ledger.Entry {
	return ledger.Entry{Actor: "a", Type: ledger.Decision, Verdict: "pass", Body: ledger.Body{Content: ledger.Content{Text: text}}}
}

func (f *fixture) add(n int) {
	f.Helper()
	for i := range n {
		f.do(func(tx *Tx) { tx.Append(entry(fmt.Sprint("call ", i))) })
	}
}

func (f *fixture) verifies(tokens int64) {
	f.Helper()
	if report, err := f.Verify(ledger.Anchors{}); err != nil || report.Tokens != tokens {
		f.Fatalf("want %d sound tokens, got %+v, %v", tokens, report, err)
	}
}

func TestLedgerGoesOnAfterReopening(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for round := range int64(5) {
			f.add(3)
			f.reopen()
			f.verifies(1 + 3*(round+1))
		}
	})
}

func TestOneWriter(t *testing.T) {
	onBoth(t, func(f *fixture) {
		if _, err := f.open(); !errors.Is(err, ErrLocked) {
			f.Fatalf("a second writer got %v", err)
		}
	})
}

func TestConcurrentUpdatesFailAlone(t *testing.T) {
	onBoth(t, func(f *fixture) {
		refusal := errors.New("no")
		var updates sync.WaitGroup
		for i := range 120 {
			updates.Go(func() {
				err := f.Update(func(tx *Tx) error {
					tx.Append(entry("x"))
					tx.PutMark("count", Mark[int](tx, "count")+1)
					switch i % 12 {
					case 0:
						return refusal
					case 1:
						panic("a bug")
					case 2:
						tx.exec(`INSERT INTO nowhere VALUES (1)`)
					}
					return nil
				})
				if failed := err != nil; failed != (i%12 < 3) || errors.Is(err, refusal) != (i%12 == 0) {
					f.Errorf("update %d: %v", i, err)
				}
			})
		}
		updates.Wait()
		if count, err := Read(f.Store, func(tx *Tx) int { return Mark[int](tx, "count") }); count != 90 {
			f.Errorf("counted %d, %v", count, err)
		}
		f.verifies(91)
	})
}

func TestTamperingIsNamed(t *testing.T) {
	const row = `seq = 1099511627776 + `
	for name, test := range map[string]struct{ script, want string }{
		"body edited":  {`UPDATE tokens SET body = head WHERE ` + row + `3`, "-3 was edited"},
		"head edited":  {`UPDATE tokens SET head = body WHERE ` + row + `4`, "-4 was edited"},
		"body removed": {`UPDATE tokens SET body = NULL, salt = NULL WHERE ` + row + `2`, "-2 was edited"},
		"dropped":      {`DELETE FROM tokens WHERE ` + row + `5`, "-5 was dropped"},
		"moved":        {`UPDATE tokens SET seq = seq + 100 WHERE ` + row + `2`, "-2 was moved"},
		"tail cut":     {`DELETE FROM tokens WHERE ` + row + `7`, "-7 is missing: the tail was cut"},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(f *fixture) {
				f.add(7)
				_, err := f.db.Exec(test.script)
				f.must(err)
				if _, err := f.Verify(ledger.Anchors{}); err == nil || !strings.Contains(err.Error(), test.want) {
					f.Fatalf("want %q, got %v", test.want, err)
				}
			})
		})
	}
}

func TestRollbackIsCaughtByTheCheckpointFile(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.add(3)
		earlier := f.tip.checkpoint
		f.add(3)
		f.reopen()
		f.do(func(tx *Tx) {
			tx.exec(`DELETE FROM tokens WHERE seq > $1`, tx.seq(3))
			tx.exec(`UPDATE ledgers SET checkpoint = $1`, earlier)
		})
		if _, err := f.Verify(ledger.Anchors{}); err == nil || !strings.Contains(err.Error(), "the tail was cut") {
			f.Fatalf("verifying a rolled-back ledger: %v", err)
		}
		f.must(f.Close())
		if _, err := f.open(); err == nil || !strings.Contains(err.Error(), "belay verify") {
			f.Fatalf("extending a rolled-back ledger: %v", err)
		}
	})
}

func TestCheckpointFileFollowsWithoutClosing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.add(1)
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			signed, _ := f.Witness()
			if point, _ := ledger.ParseCheckpoint(signed); point.Size == 2 {
				return
			}
			if time.Since(start) > time.Minute {
				f.Fatal("the checkpoint file never caught up")
			}
		}
	})
}

func TestRotationAndReceipts(t *testing.T) {
	onBoth(t, func(f *fixture) {
		first := f.tip.key
		f.add(4)
		f.do(func(tx *Tx) { tx.RotateKey(ledger.Owner) })
		f.must(f.DropOldKeys())
		f.reopen()
		f.add(5)
		if report, err := f.Verify(ledger.Anchors{Key: first}); err != nil || report.Key == first {
			f.Fatalf("%+v, %v", report, err)
		}
		if _, err := os.Stat(f.keyPath(first)); err == nil {
			f.Error("the old key was kept")
		}
		f.must(f.View(func(tx *Tx) error {
			info, _ := tx.Ledger()
			for index := range info.Size {
				r, _ := tx.record(index)
				var receipt bytes.Buffer
				line, err := ledger.Receipt(r, index, info.Checkpoint, info.Key, tx)
				f.must(errors.Join(err, line.Write(&receipt)))
				_, err = ledger.VerifyExport(&receipt, ledger.Anchors{Key: info.Key})
				f.must(err)
			}
			return nil
		}))
	})
}

func TestErasureLeavesNoTrace(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.add(20)
		f.do(func(tx *Tx) { tx.Append(entry("Project Juniper")) })
		f.add(20)
		spans := []ledger.Span{{21, 21}}
		f.do(func(tx *Tx) {
			tx.EraseBodies(spans)
			tx.Append(ledger.Entry{Type: ledger.Erase, Body: ledger.Body{Content: ledger.Content{Erased: spans}}})
		})
		f.must(f.Purge())
		f.verifies(43)
		var export bytes.Buffer
		f.must(f.Export(&export))
		all := export.Bytes()
		entries, err := os.ReadDir(f.dir)
		f.must(err)
		for _, e := range entries {
			text, _ := os.ReadFile(filepath.Join(f.dir, e.Name()))
			all = append(all, text...)
		}
		if bytes.Contains(all, []byte("Juniper")) {
			f.Error("the erased text is still there")
		}
	})
}

func TestFind(t *testing.T) {
	onBoth(t, func(f *fixture) {
		start := f.now
		for i, text := range []string{`say "verdict":"deny"`, "Größe 100%", "plain"} {
			f.now = start.Add(time.Duration(i+1) * time.Hour)
			e := entry(text)
			if e.Body.Context.Session = "s"; i == 2 {
				e.Actor, e.Verdict, e.Body.Context.Session = "b", "deny", "s2"
			}
			f.do(func(tx *Tx) { tx.Append(e) })
		}
		f.must(f.View(func(tx *Tx) error {
			for _, test := range []struct {
				filter Filter
				want   []int64
			}{
				{Filter{}, []int64{0, 1, 2, 3}},
				{Filter{Verdicts: []string{"deny"}}, []int64{3}},
				{Filter{Actor: "a", Types: []ledger.Type{ledger.Key, ledger.Decision}}, []int64{1, 2}},
				{Filter{Session: "s"}, []int64{1, 2}},
				{Filter{Text: "GRÖßE 100%"}, []int64{2}},
				{Filter{Text: `"deny"`}, []int64{1}},
				{Filter{From: tx.IndexAt(start.Add(90 * time.Minute)), To: 3}, []int64{2}},
			} {
				var got []int64
				for index := range tx.Find(test.filter, false) {
					got = append(got, index)
				}
				if !slices.Equal(got, test.want) {
					f.Errorf("%+v: got %v, want %v", test.filter, got, test.want)
				}
			}
			if _, err := tx.Token("zzzzzz-1"); !errors.Is(err, ErrNotFound) {
				f.Errorf("another ledger's id: %v", err)
			}
			return nil
		}))
	})
}

func TestWorkingState(t *testing.T) {
	onBoth(t, func(f *fixture) {
		session := &Session{ID: "s", Agent: "a", Host: "h", Project: action.Project{Root: "/p"}, Seen: f.now}
		f.do(func(tx *Tx) {
			tx.PutAgent(&Agent{ID: "a", Name: "old"})
			tx.PutAgent(&Agent{ID: "a", Name: "h/p", Host: "h", Standing: action.Standing{Score: 502}})
			tx.PutSession(session)
			tx.PutNote("s", "n", []byte{0, 255})
			tx.PutCall("s", "c", &Call{Token: "t-1"})
			tx.PutApproval(&Approval{Digest: "d", IDs: []string{"t-1"}, Session: "s", Asked: f.now})
			tx.PutPenalty(&Penalty{Cause: "t-1", Amount: 100})
			for i, scope := range []Scope{Everyone, HostScope("h"), AgentScope("a"), ProjectScope("/p"), SessionScope("s"), AgentScope("b")} {
				tx.PutDirective(&Directive{ID: fmt.Sprint(i), Scope: scope, Until: f.now.Add(time.Duration(i+1) * time.Hour)})
			}
		})
		f.reopen()
		check := func(what string, ok bool) {
			f.Helper()
			if !ok {
				f.Error(what)
			}
		}
		f.do(func(tx *Tx) {
			a, err := tx.FindAgent("h")
			check("agent by host", err == nil && a.Standing.Score == 502 && len(tx.Agents()) == 1)
			check("first note stands", !tx.AddNote("s", "n", []byte{1}) && bytes.Equal(tx.Note("s", "n"), []byte{0, 255}))
			check("new note", tx.AddNote("s", "m", []byte{1}))
			tx.AddNotes("s", map[string]string{"m": "no", "m 2": "2"})
			check("notes by prefix", fmt.Sprint(tx.Notes("s", "m")) == "map[m:[1] m 2:[50]]")
			check("call taken once", tx.TakeCall("s", "c").Token == "t-1" && tx.TakeCall("s", "c") == nil)
			check("penalty taken once", tx.TakePenalty("t-1").Amount == 100 && tx.TakePenalty("t-1") == nil)
			check("approval", tx.Approval("d").ID() == "t-1" && len(tx.ApprovalsIn("s")) == 1 && len(tx.Approvals(f.now)) == 1)
			check("five scopes bind", len(tx.Binding(session)) == 5)
		})
		f.now = f.now.Add(2 * time.Hour)
		f.do(func(tx *Tx) {
			tx.Expire(f.now)
			check("directives end", len(tx.Directives()) == 4)
			check("memory expires", tx.Note("s", "n") == nil && tx.Approval("d") == nil && tx.Session("s") != nil)
		})
	})
}

func TestNewerStateIsRefused(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.do(func(tx *Tx) { tx.exec(`INSERT INTO migrations VALUES (99)`) })
		f.must(f.Close())
		if _, err := f.open(); err == nil || !strings.Contains(err.Error(), "upgrade Belay") {
			f.Fatal(err)
		}
	})
}

func TestLostConnectionRecovers(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.add(2)
		f.must(f.writer.Close())
		if err := f.Update(func(tx *Tx) error { tx.Append(entry("lost")); tx.Agents(); return nil }); err == nil {
			f.Fatal("an update without a connection succeeded")
		}
		f.add(2)
		f.verifies(5)
	})
}
