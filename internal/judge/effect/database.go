package effect

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
	"github.com/belay-dev/belay/internal/judge/effect/sql"
)

// queryOf follows statements that a database's client is given.
func (sh *shell) queryOf(c program.Code, text string) {
	opensFile := strings.HasPrefix(sh.via, "sqlite") || strings.HasPrefix(sh.via, "duckdb") || sh.via == "litecli"
	if !opensFile || strings.HasPrefix(c.Target, "md:") { // MotherDuck is a service
		sh.query(text, c.Language, "")
		return
	}
	if file := databaseFile(c.Target); file != "" {
		sh.query(text, c.Language, file)
	}
	if sh.local() {
		sh.clientFiles(text)
	}
}

// databaseFile returns the file that a client's argument names, or "" for a database in memory.
func databaseFile(name string) string {
	if uri, ok := strings.CutPrefix(name, "file:"); ok && !strings.Contains(uri, "mode=memory") {
		name, _, _ = strings.Cut(strings.TrimPrefix(uri, "//"), "?")
	} else if ok {
		return ""
	}
	if name == ":memory:" {
		return ""
	}
	return name
}

// clientFiles follows what sqlite3 or duckdb does to files besides its database.
// Where those cannot be named, it counts as any other program.
func (sh *shell) clientFiles(text string) {
	for _, e := range sql.Files(text) {
		if e.Op != action.Write {
			sh.emit(e)
			continue
		}
		name := e.Target
		if strings.HasPrefix(name, "~/") && sh.via == "duckdb" {
			name = sh.scene.Home + name[1:]
		}
		from := len(sh.effects)
		sh.write(name, "", sh.unknown("what "+sh.via+" writes"))
		for i := from; i < len(sh.effects); i++ {
			sh.effects[i].Database = e.Database
		}
	}
	if opensWithHole(strings.TrimSpace(text)) || sql.Switches(text) {
		sh.emit(action.Effect{Op: action.Run})
	}
}

// query notes what statements would do to a database, which may be a file.
func (sh *shell) query(text, language, file string) {
	read := sql.Effects
	switch language {
	case "mongo":
		read = sql.Mongo
	case "redis":
		read = sql.Redis
	}
	if file != "" {
		file = sh.resolve(file, true)
	}
	for _, e := range read(sh.replace(text, func(string, *hole) string { return "x" })) {
		switch {
		case file == "", e.Op == action.Fetch && !sh.orphansJournal(file):
			sh.emit(e)
		case e.Op == action.Fetch, e.Op == action.Update, sh.ownFile(file), sh.disposable(file):
			sh.writeDatabase(file)
		case sh.local():
			e.Database = true
			sh.emit(e)
			sh.writeDatabase(file)
		default:
			sh.emit(e)
		}
	}
}

func (sh *shell) writeDatabase(file string) {
	if e := sh.fileEffect(action.Write, file, true); !place.Stream(e.Path) {
		e.How, e.Database = action.InPlace, sh.local()
		sh.emit(e)
	}
}

// orphansJournal reports whether a database is gone and its journal is not. Even a
// query then starts a new database, and deletes the journal.
func (sh *shell) orphansJournal(file string) bool {
	there := func(name string) bool { return sh.disk.At(name).Kind != disk.Absent }
	return sh.local() && known(file) && !there(file) && slices.ContainsFunc(place.Journals(file), there)
}

func (sh *shell) disposable(file string) bool {
	entry, changed := sh.disk.Changed(file)
	if sh.inExistingBody() && sh.places.Zone(file) == place.Project && (known(file) && !sh.isFile(file) || place.Output(sh.places.Show(file))) {
		return true // a script may rebuild its own output, which is saved first
	}
	return changed && entry.Kind != disk.Absent && !entry.Moved || sh.sessionMade(file) || sh.places.Zone(file) == place.Scratch
}
