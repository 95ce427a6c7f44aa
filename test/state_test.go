package test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestGitNeverStagesAState(t *testing.T) {
	staged := func(w *world) string { return w.byHand("git add -A && git diff --cached --name-only") }
	t.Run("opened by a program", func(t *testing.T) {
		w := newWorld(t)
		before := staged(w)
		b, err := belay.Open(filepath.Join(w.project, "state"))
		w.must(err)
		defer b.Close()
		if now := staged(w); now != before {
			t.Errorf("staged:\n%s", now)
		}
	})
	t.Run("a daemon's, among the person's files", func(t *testing.T) {
		w := newWorld(t)
		testenv.Write(t, w.project, map[string]string{"var/.gitignore": "*.tmp", "var/notes.md": "mine\n"})
		before := staged(w)
		w.env = append(w.env, "BELAY_HOME="+filepath.Join(w.project, "var"))
		w.belay("setup", "claude-code")
		w.agent("bot").do("echo one >>README.md")
		w.belay("task", "add", "--wait", "--shell", "true")
		w.signed("greet", "", "")
		w.belay("shutdown")
		w.belay("status")
		testenv.Write(t, w.project, map[string]string{"var/new.key": "", "var/a.tmp": ""})
		for _, name := range strings.Fields(staged(w)) {
			if !strings.Contains(before, name) && name != "var/new.key" && name != "README.md" {
				t.Errorf("%s is staged", name)
			}
		}
		w.contains(staged(w), "var/new.key")
	})
}

func TestRemovalSaysWhatStays(t *testing.T) {
	w := newWorld(t)
	w.belay("setup", "claude-code")
	w.agent("bot").do("echo one >>README.md")
	out := strings.TrimSpace(w.belay("setup", "--remove"))
	w.contains(out, ".env")
	w.byHand(out[strings.LastIndex(out, "\n")+1:])
	if w.exists(".local/state/belay/snapshots") {
		t.Errorf("the advice leaves the snapshots:\n%s", out)
	}
	w.belay("verify")
}

func TestErasureReachesTheCacheOfDebt(t *testing.T) {
	w := newWorld(t)
	w.belay("status") // the daemon does not know of the variable
	cache := filepath.Join(w.home, "caches")
	w.env = append(w.env, "XDG_CACHE_HOME="+cache)
	w.belay("debt")
	cached := func() bool {
		_, linux := os.Stat(cache + "/belay/debt")
		return linux == nil || w.exists("Library/Caches/belay/debt")
	}
	if w.belay("erase", "--dry-run", "--text", "Juniper"); !cached() {
		t.Fatal("nothing is cached")
	}
	if w.belay("erase", "--yes", "--text", "Juniper"); cached() {
		t.Error("the cache stays")
	}
}

func TestErasureReachesATeammatesCaches(t *testing.T) {
	t.Parallel()
	team := newTeam(t, newServer(t).url)
	id, _ := team[1].look(1)
	testenv.Write(t, team[1].state, map[string]string{"debt/a.facts": "Juniper"})
	team[0].belay("erase", "--yes", id)
	team[1].await("its cache is gone", func() bool { return !team[1].exists(".local/state/belay/debt") })
	team[1].contains(team[1].belay("why", id), "was erased")
}

func TestDoctorFindsWhatARunningDaemonDoesNotNeed(t *testing.T) {
	for _, c := range []struct {
		name, file string
		harm       harm
		words      string
	}{
		{"lost", "ledger-*.key", lose, "belay key rotate"},
		{"garbled", "ledger-*.key", garble, "belay key rotate"},
		{"lost", "digest.key", lose, "digest.key is missing or damaged"},
		{"halved", "digest.key", halve, "digest.key is missing or damaged"},
		{"header", "belay.db", garbleHeader, "damaged"},
	} {
		t.Run(c.file+" "+c.name, func(t *testing.T) {
			w, a, answers := livedIn(t)
			w.belay("setup", "claude-code")
			w.belay("doctor")
			w.damage(c.file, c.harm)
			w.fails(1, c.words, "doctor")
			if c.file == "ledger-*.key" {
				w.belay("key", "rotate")
				w.belay("shutdown")
				w.belay("doctor")
				a.isWhole(answers)
			}
		})
	}
}

func TestNoCallPassesOnceTheStateIsRestoredUnderTheDaemon(t *testing.T) {
	for name, restore := range map[string]string{
		"copied in place": `cp -a ~/backup/. "$state"`,
		"unpacked":        `tar -C ~/backup -cf - . | tar -C "$state" -xf -`,
		"database only":   `cat ~/backup/belay.db >"$state/belay.db"`,
		"log removed":     `rm "$state/belay.db-wal"`,
	} {
		t.Run(name, func(t *testing.T) {
			w, a, answers := livedIn(t)
			w.belay("shutdown")
			w.byHand("cp -a " + w.state + " ~/backup")
			for range 20 {
				a.say(strings.Repeat("Some more words. ", 80))
			}
			w.belay("shutdown")
			a.bash("pass", "ls")
			w.byHand("state=" + w.state + "; " + restore)
			w.contains(a.bash("deny", "ls").why(), "while Belay ran", "belay shutdown")
			w.fails(1, "while Belay ran", "doctor")
			w.belay("shutdown")
			w.byHand("mv " + w.state + " ~/damaged && mv ~/backup " + w.state)
			a.isWhole(answers)
		})
	}
}

func TestBackupOfARunningStateStopsNothing(t *testing.T) {
	w, a, answers := livedIn(t)
	w.byHand("cd " + w.state + " && ln belay.db ~/linked.db && cp belay.db ~/copy.db")
	a.isWhole(answers)
	db, err := sql.Open("sqlite3", "file:"+w.state+"/belay.db?_pragma=busy_timeout(10000)")
	w.must(err)
	defer db.Close()
	_, err = db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	w.must(err)
	a.isWhole(answers)
}
