package sql

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// verbs start the clauses that change something.
var verbs = []string{"drop", "truncate", "delete", "update", "insert", "replace", "merge", "create", "alter", "exec", "execute"}

// clauses reads one statement. A verb counts wherever it stands, because common
// table expressions, blocks and SQL Server's batches all put one mid-statement.
func (r *reader) clauses(ts tokens) {
	before := r.added
	for i := 0; i < len(ts); i++ {
		if ts[i].kind == word && !ts.at(i-1).is(".", "on", "for", "key", "as") || ts[0].is("prepare") {
			i += r.clause(ts[i], ts.at(i-1), ts[i+1:])
		}
	}
	if r.added > before {
		return
	}
	ts = ts.skip("(")
	if ts.at(0).is("select", "with", "values", "table", "pragma", "explain", "fetch", "declare") ||
		ts.at(0).is("copy") && ts.at(ts.find("to", "from")).is("to") {
		table, _ := ts[min(len(ts), ts.find("from")+1):].name()
		r.add(action.Effect{Op: action.Fetch, Target: table})
	} else if r.depth == 1 {
		r.add(action.Effect{Op: action.Update})
	}
}

// clause reads what verb starts, and returns how much of rest it has dealt with.
func (r *reader) clause(verb, prior token, rest tokens) int {
	switch {
	case verb.is("exec", "execute", "do", "prepare"):
		return r.dynamic(rest[:min(len(rest), maxPreamble)])
	case rest.at(0).is("(", ",", "=", ")", "]"):
		// A function or a column with a verb's name.
	case verb.is("drop"):
		r.drop(rest)
	case verb.is("truncate"):
		r.open = false
		for _, table := range names(rest.skip("table", "only")) {
			r.add(destroy(table, "delete every row of the table"))
		}
	case verb.is("delete") && prior.is("then") && !rest.at(0).is("from"):
		r.add(destroy("", "delete the rows that a merge matches"))
	case verb.is("delete"):
		r.delete(rest[:clauseEnd(rest)])
	case verb.is("update") && !rest.at(0).is("set"):
		r.update(rest[:clauseEnd(rest)])
	case verb.is("insert") && rest.at(0).is("overwrite"):
		table, _ := rest.skip("overwrite", "table", "into").name()
		r.add(destroy(table, "replace the rows of the table"))
	case verb.is("insert", "replace", "merge") && !prior.is("or"):
		table, _ := rest.skip("or", "replace", "ignore", "into").name()
		r.add(action.Effect{Op: action.Update, Target: table})
	case verb.is("create"):
		r.create(rest)
	case verb.is("alter") && rest.at(0).is("table", "view", "type", "domain"):
		return r.alter(rest)
	}
	return 0
}

// dynamic reads the first string in ts as SQL, and returns where it ends.
func (r *reader) dynamic(ts tokens) int {
	i := slices.IndexFunc(ts, func(t token) bool { return t.kind == literal })
	if i >= 0 {
		r.text(ts[i].text)
	}
	return i + 1
}

// clauseEnd returns where the next verb starts, at any depth, so that no token
// is read for more than one clause.
func clauseEnd(ts tokens) int {
	for i, t := range ts {
		if t.is("delete", "update") && !ts.at(i-1).is("for", ".") {
			return i
		}
	}
	return len(ts)
}

func destroy(target, what string) action.Effect {
	return action.Effect{Op: action.Destroy, Target: target, What: what, Bulk: true}
}

// names reads a list of names.
func names(ts tokens) []string {
	var list []string
	for {
		name, rest := ts.name()
		list = append(list, name)
		if !rest.at(0).is(",") || rest.at(1).is(verbs...) {
			return list
		}
		ts = rest[1:]
	}
}

// containers hold data. Other objects can be made again from their definitions.
var containers = []string{"table", "database", "schema", "keyspace", "tablespace", "owned", "user", "role", "dataset", "catalog", "stage"}

func (r *reader) drop(rest tokens) {
	rest = rest.skip("foreign", "external", "materialized", "unique")
	object := rest.at(0)
	if object.kind != word || object.is("from") {
		return
	}
	r.open = false // MySQL and Oracle commit before they change a schema
	what := "drop the " + strings.ToLower(object.text)
	cascade := slices.ContainsFunc(rest[:min(len(rest), 2*maxKeys)], func(t token) bool { return t.is("cascade") })
	for _, target := range names(rest[1:].skip("table", "concurrently", "if", "exists", "by")) {
		switch {
		case object.is("temporary", "temp", "prepare"):
			r.add(action.Effect{Op: action.Update, Target: target})
		case object.is(containers...) || object.is("tables"):
			r.add(destroy(target, what+" and everything in it"))
		case cascade:
			r.add(destroy(target, what+" and everything that depends on it"))
		default:
			r.add(action.Effect{Op: action.Remove, Target: target, What: what, Count: 1})
		}
	}
}

func (r *reader) create(rest tokens) {
	replaces, temporary := rest.at(0).is("or"), rest.at(0).is("temp", "temporary")
	rest = rest.skip("or", "replace", "global", "local", "temp", "temporary", "unlogged", "unique", "virtual")
	if len(rest) == 0 {
		return
	}
	r.open = false
	target, _ := rest[1:].skip("if", "not", "exists").name()
	if replaces && rest[0].is(containers...) {
		r.add(destroy(target, "replace the "+strings.ToLower(rest[0].text)+" and everything in it"))
		return
	}
	r.add(action.Effect{Op: action.Update, Target: target})
	// A client carries on after an error, so only a temporary table is surely new.
	if temporary {
		r.made[strings.ToLower(target)] = true
	}
}

// alter reads the whole of an ALTER statement, where DROP has another grammar.
func (r *reader) alter(rest tokens) int {
	r.open = false
	table, body := rest[1:].skip("if", "exists", "only").name()
	r.add(action.Effect{Op: action.Update, Target: table})
	for i, t := range body {
		next := body[i+1:]
		switch {
		case t.is("drop") && next.at(0).is("table", "database", "schema"), t.is("delete") && next.at(0).is("from"), t.is("truncate") && next.at(0).is("table"):
			return len(rest) - len(body) + i
		case t.is("drop") && next.at(0).is("default", "not", "identity", "expression"):
		case t.is("drop") && next.at(0).is("constraint", "index", "key", "primary", "foreign", "check"):
			r.add(action.Effect{Op: action.Remove, Target: table, What: "drop a constraint or an index", Count: 1})
		case t.is("drop", "truncate") && next.at(0).is("partition"), t.is("delete") && next.at(0).is("where"):
			r.add(destroy(table, "delete part of the table"))
		case t.is("drop"):
			column, _ := next.skip("column", "if", "exists", "(").name()
			r.add(destroy(table, "drop the column "+action.Clip(column, maxTarget)+" and its data"))
		}
	}
	return len(rest)
}

func (r *reader) delete(rest tokens) {
	if from := rest.find("from"); rest.at(from).is("from") {
		rest = rest[from:]
	}
	sure := rest.at(0).is("from")
	table, rest := rest.skip("from", "only").name()
	where := condition(rest)
	switch n := pinned(table, where, 0); {
	case table == "" && !sure:
	case n > 0 && n <= maxKeys:
		r.add(action.Effect{Op: action.Remove, Target: table, What: "delete rows by their keys", Count: n})
	case always(where, 0):
		r.add(previewed(destroy(table, "delete every row of the table")))
	default:
		r.add(previewed(destroy(table, "delete every row that matches")))
	}
}

func (r *reader) update(rest tokens) {
	table, rest := rest.skip("or", "replace", "ignore", "only", "low_priority").name()
	switch {
	case !rest.at(rest.find("set")).is("set"):
	case always(condition(rest), 0) && !rest.at(rest.find("limit", "join")).is("limit", "join"):
		r.add(previewed(destroy(table, "overwrite a column in every row of the table")))
	default:
		r.add(action.Effect{Op: action.Update, Target: table})
	}
}

func previewed(e action.Effect) action.Effect {
	e.Safer = "SELECT the rows first, then name them by key."
	return e
}
