package sql

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// Files returns what sqlite3 or duckdb would do to files other than its database
// when given text: a Write for each file that text names, with the name as its
// Target, and a Run where it may change files that cannot be told.
func Files(text string) (effects []action.Effect) {
	ts := sqlite.lex(strings.TrimPrefix(text, "\ufeff"))
	for len(ts) > 0 {
		end := statementEnd(ts)
		if ts[0].kind == meta {
			effects = append(effects, dotCommandFiles(ts[0].text)...)
		} else {
			effects = append(effects, statementFiles(ts[:end])...)
		}
		ts = ts[end:]
	}
	return unique(effects)
}

var anyFile = []action.Effect{{Op: action.Run}}

// storedPragmas change the database's file when they are given a value.
var storedPragmas = []string{"user_version", "schema_version", "application_id", "journal_mode", "auto_vacuum", "incremental_vacuum", "wal_checkpoint"}

// replaces returns the effect of writing to a file, or to a pipe if name starts with a bar.
func replaces(name string) []action.Effect {
	if name == "" || name[0] == '|' || strings.Contains(name, "://") {
		return anyFile
	}
	return []action.Effect{{Op: action.Write, Target: name}}
}

func statementFiles(ts tokens) (effects []action.Effect) {
	// A name that is more than one string is worked out as the statement runs.
	named := func(at int) []action.Effect {
		if t := ts.at(at); t.kind != literal && t.kind != name || ts.at(at+1).is("|") {
			return anyFile
		}
		return replaces(strings.ReplaceAll(ts[at].text, "''", "'"))
	}
	switch to := ts.find("to", "into", "from"); {
	case ts[0].is("vacuum") && ts.at(to).is("into"), ts[0].is("copy") && ts.at(to).is("to"):
		effects = named(to + 1)
	case ts[0].is("export"), ts[0].is("pragma") && slices.ContainsFunc(ts, func(t token) bool { return t.is(storedPragmas...) }) && ts.find("=", "(") < len(ts):
		effects = anyFile
	}
	for i, t := range ts {
		if t.is("writefile") && ts.at(i+1).is("(") {
			effects = slices.Concat(effects, named(i+2))
		} else if t.is("edit", "load_extension") && ts.at(i+1).is("(") {
			effects = slices.Concat(effects, anyFile)
		}
	}
	return effects
}

// dotCommandFiles reads a command such as .backup, which the clients also take by
// the first letters of its name.
func dotCommandFiles(line string) []action.Effect {
	words := dotWords(line)
	if len(words) == 0 {
		return nil
	}
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return words[0] != "" && strings.HasPrefix(name, words[0]) })
	}
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	switch {
	case is("schema", "separator", "tables", "limit", "changes", "bail"): // these take the shorter forms
		return nil
	case is("archive", "cd", "load", "read", "shell", "system", "testcase"),
		is("import", "restore") && words[0] != "import" && words[0] != "restore": // Effects knows only the full names
		return anyFile
	case len(operands) == 0:
		return nil
	case is("output", "once", "log", "trace"):
		if slices.Contains([]string{"stdout", "stderr", "off", "on"}, operands[0]) {
			return nil
		}
		return replaces(operands[0])
	case is("backup", "save", "clone"):
		effects := replaces(operands[len(operands)-1])
		if effects[0].Op == action.Write {
			effects[0].Database = true
		}
		return effects
	case is("open") && slices.Contains(words, "--new"):
		return replaces(operands[0])
	}
	return nil
}

// Switches reports whether text opens another database than the one that its client was given.
func Switches(text string) bool {
	return slices.ContainsFunc(sqlite.lex(text), func(t token) bool {
		return t.is("attach") || t.kind == meta && strings.HasPrefix(t.text, "op")
	})
}

// dotWords splits a dot command at spaces outside quotes.
func dotWords(line string) (words []string) {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		var word string
		if quote := line[:1]; quote == `"` || quote == "'" {
			word, line, _ = strings.Cut(line[1:], quote)
		} else if end := strings.IndexAny(line, " \t"); end >= 0 {
			word, line = line[:end], line[end:]
		} else {
			word, line = line, ""
		}
		words = append(words, word)
	}
	return words
}
