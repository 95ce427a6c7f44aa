// Package sql says what a query would do to a database: SQL in its common
// dialects, MongoDB's shell and Redis commands.
//
// Reading is [action.Fetch], adding or changing chosen rows is [action.Update],
// deleting a few rows by key or an object that holds no data is [action.Remove],
// and losing anything more is [action.Destroy]. Words in strings and comments
// count for nothing. The caller fills in each effect's Via.
package sql

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// Limits on reading a query.
const (
	maxKeys     = 10 // items that a Remove may name
	maxNesting  = 8  // strings run as code inside strings run as code, or brackets in a condition
	maxPreamble = 6  // tokens between a verb and its object
	maxTarget   = 80 // bytes of a name that an effect repeats
)

// Effects returns what the statements in text would do, without repeats. Where
// dialects disagree on what is a string or a comment, every reading counts.
func Effects(text string) []action.Effect {
	text = strings.TrimPrefix(text, "\ufeff")
	effects := postgres.read(text)
	if !strings.ContainsAny(text, `\#`) && !strings.Contains(text, "/*") && !strings.Contains(text, "--") {
		return unique(effects)
	}
	// The wrong dialect sees statements in what is left of a string. Only the
	// worst that it finds is worth that price.
	for _, e := range slices.Concat(mysql.read(text), sqlite.read(text)) {
		if e.Op == action.Destroy {
			effects = append(effects, e)
		}
	}
	return unique(effects)
}

func (d dialect) read(text string) []action.Effect {
	r := reader{dialect: d, made: map[string]bool{}}
	r.text(text)
	return r.effects
}

// unique drops repeats, except of a Remove, where they add up to bulk deletion.
func unique(effects []action.Effect) []action.Effect {
	seen := map[action.Effect]bool{}
	kept := effects[:0]
	for _, e := range effects {
		if !seen[e] || e.Op == action.Remove {
			kept = append(kept, e)
		}
		seen[e] = true
	}
	return kept
}

type reader struct {
	dialect dialect
	effects []action.Effect
	made    map[string]bool // temporary tables that this text created
	added   int             // effects, with the repeats that were left out
	depth   int
	open    bool // a transaction is open,
	begun   int  // and began before effects[begun]
}

func (r *reader) add(e action.Effect) {
	if e.Op.Destroys() && r.made[strings.ToLower(e.Target)] {
		e = action.Effect{Op: action.Update, Target: e.Target}
	}
	e.Target = action.Clip(e.Target, maxTarget)
	r.added++
	if n := len(r.effects); n <= r.begun || r.effects[n-1] != e || e.Op == action.Remove {
		r.effects = append(r.effects, e)
	}
}

func (r *reader) text(text string) {
	if r.depth > maxNesting {
		r.add(action.Effect{Op: action.Destroy, Unresolved: true, What: "run SQL that is nested too deeply to read"})
		return
	}
	r.depth++
	for ts := r.dialect.lex(text); len(ts) > 0; {
		end := statementEnd(ts)
		r.statement(ts[:end])
		if next := ts.at(end); next.kind == meta && strings.HasPrefix(next.text, "gexec") {
			r.dynamic(ts[:end]) // psql runs what the query returns
		}
		ts = ts[end:]
	}
	r.depth--
}

// statementEnd returns the length of the first statement. A routine's BEGIN and
// END hold statements that do not run yet.
func statementEnd(ts tokens) int {
	if ts[0].kind == meta || ts[0].is(";", "go") {
		return 1
	}
	depth, routine := 0, defines(ts)
	for i, t := range ts {
		switch {
		case routine && t.is("begin", "case") && !ts.at(i-1).is("end"):
			depth++
		case routine && t.is("end") && !ts.at(i+1).is("if", "loop", "while", "repeat"):
			depth--
		case depth <= 0 && (t.is(";", "go") || t.kind == meta):
			return i
		}
	}
	return len(ts)
}

// defines reports whether the statement stores code for later.
func defines(ts tokens) bool {
	return ts[0].is("create") && ts[1:].skip("or", "replace", "alter", "temp", "temporary", "constraint").at(0).
		is("function", "procedure", "proc", "trigger", "rule", "policy", "event", "publication")
}

func (r *reader) statement(ts tokens) {
	first := ts[0]
	switch {
	case first.kind == meta:
		r.clientCommand(first.text)
	case first.is(";", "go", "set", "use", "savepoint", "release", "delimiter") && ts.find(verbs...) == len(ts):
	case first.is("begin", "start") && ts.find(verbs...) == len(ts):
		r.open, r.begun = r.depth == 1, len(r.effects)
	case first.is("commit", "end") && ts.find(verbs...) == len(ts):
		r.open = false
	case first.is("rollback", "abort") && len(ts[1:].skip("transaction", "tran", "work")) == 0:
		if r.open {
			r.effects, r.open = append(r.effects[:r.begun], action.Effect{Op: action.Fetch}), false
		}
	case first.is("explain", "describe", "desc") && !analyzes(ts), first.is("show"):
		r.add(action.Effect{Op: action.Fetch})
	case first.is("grant", "revoke") || defines(ts):
		r.open = false
		r.add(action.Effect{Op: action.Update})
	default:
		r.clauses(ts)
	}
}

func analyzes(ts tokens) bool {
	for i, t := range ts {
		if t.is("analyze", "analyse") && !ts.at(i+1).is("false", "off") {
			return true
		}
	}
	return false
}

// clientCommand reads a command of psql, mysql or sqlite3.
func (r *reader) clientCommand(line string) {
	command, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch command {
	case "restore":
		r.add(action.Effect{Op: action.Destroy, Target: argument, What: "replace the database with a backup"})
	case "i", "ir", "include", "read", ".", "!", "shell", "system":
		r.add(action.Effect{Op: action.Run, Target: argument})
	case "import":
		r.add(action.Effect{Op: action.Update, Target: argument})
	default:
		r.add(action.Effect{Op: action.Fetch})
	}
}
