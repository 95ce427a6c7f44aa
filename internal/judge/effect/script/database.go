package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// openDatabase opens a database that is a file, or in memory if it has no path.
func openDatabase(r *reader, c *call) value {
	path := c.arg(0, "database", "filename", "url")
	if strings.Contains(path.text, "://") && !strings.HasPrefix(path.text, "sqlite") {
		return connectDatabase(r, c)
	}
	if rest, ok := strings.CutPrefix(path.text, "sqlite://"); ok {
		path.text = strings.TrimPrefix(rest, "/")
	}
	if len(c.args) == 0 || path.textual() && (path.text == "" || strings.Contains(path.text, ":memory:") || strings.Contains(path.text, "mode=memory")) {
		r.inMemory = true
		return value{name: typeDatabase, text: markTemp}
	}
	return value{name: typeDatabase, text: r.locate(path)}
}

func openSequelize(r *reader, c *call) value {
	if storage := c.arg(-1, "storage"); storage.textual() || strings.HasPrefix(c.arg(0).text, "sqlite:") {
		r.database = openDatabase(r, &call{args: []item{{value: str(cmp.Or(storage.text, c.arg(0).text))}}})
		return r.database
	}
	return connectDatabase(r, c)
}

func connectDatabase(*reader, *call) value { return value{name: typeDatabase} }

// actual returns the database behind a value. One that a framework hands out is
// the one that the script sets up, if it does, or in a test case the test runner's.
func (r *reader) actual(db value) value {
	switch {
	case db.name == typeDatabase:
		return db
	case r.database.name != "":
		return r.database
	case r.idle && (r.tests || r.inMemory && db.name == ""):
		return value{name: typeDatabase, text: markTemp}
	}
	return value{}
}

// scratch reports whether db is a database that goes when the script ends.
func scratch(db value) bool { return temporary(db.text) && !strings.Contains(db.text, markOr) }

// givenScratch reports whether a call is given a database in memory, or the address of one.
func givenScratch(c *call) bool {
	return slices.ContainsFunc(c.args, func(a item) bool {
		return a.name == typeDatabase && scratch(a.value) || a.name == typeString && strings.HasSuffix(a.text, ":memory:") && !strings.Contains(a.text, markOr)
	})
}

// noteDatabase takes note of a setting that names a framework's database.
func (r *reader) noteDatabase(name string, v value) {
	if strings.Contains(strings.ToUpper(name), "DATABASE") && (strings.HasPrefix(v.text, "sqlite:") || r.database.name != "" && v.textual()) {
		r.database = openDatabase(r, &call{args: []item{{value: v}}})
	}
}

// configure is Django's settings.configure. Its databases are the script's own
// only if all of them are in memory; one file is that file, and else they are a server's.
func configure(r *reader, c *call) value {
	r.database = value{}
	for _, db := range c.arg(-1, "DATABASES").list() {
		named := value{name: typeDatabase}
		if engine := r.member(db.value, "ENGINE").text; strings.HasSuffix(engine, "sqlite3") || strings.HasSuffix(engine, "spatialite") {
			if named = r.member(db.value, "NAME"); !slices.ContainsFunc(db.list(), func(it item) bool { return it.key == "NAME" }) {
				named = str("")
			}
			named = openDatabase(r, &call{args: []item{{value: named}}})
		}
		if r.database.name == "" || scratch(r.database) {
			r.database = named
		} else if !scratch(named) {
			r.database = value{name: typeDatabase}
		}
	}
	return value{}
}

// query is execute and its kin on any object: SQL if the text starts as SQL does.
func query(r *reader, c *call) value {
	receiver, text := c.arg(0), c.arg(1, "sql", "query", "text").element()
	db := r.actual(receiver)
	for sql := range strings.SplitSeq(text.text, markOr) {
		if text.name == typeString && !scratch(db) && (receiver.name == typeDatabase || isSQL(sql)) {
			r.runSQL(c, db, sql)
		}
	}
	switch {
	case receiver.name == typeDatabase, receiver.name == typeService:
		return receiver
	case c.name == "query" && text.external() && isClassName(text.name):
		return value{name: typeService}
	}
	return value{}.carrying(c.origin())
}

func (r *reader) runSQL(c *call, db value, sql string) {
	step := Step{Op: action.Run, Via: c.name, SQL: plain(sql)}
	if db.text != "" && !strings.Contains(db.text, markOr) {
		step.Path = pathOf(db.text)
	}
	r.record(step)
}

// taggedSQL is a template's tag that runs it, as in sql`TRUNCATE users`.
func taggedSQL(r *reader, c *call) value {
	return query(r, &call{name: "sql", args: slices.Concat([]item{{}}, c.args)})
}

// deleteStatement is SQLAlchemy's delete(Model), which is made to be run.
func deleteStatement(*reader, *call) value { return str("DELETE FROM " + hole) }

func isSQL(text string) bool {
	text = strings.TrimSpace(text)
	end := nameEnd(text, 0)
	verbs := []string{"select", "insert", "update", "delete", "drop", "truncate", "alter", "create", "with", "begin"}
	return strings.HasPrefix(text, "-- ") || end < len(text) && text[end] != '(' && slices.Contains(verbs, strings.ToLower(text[:end]))
}

// destroy is a client's method that deletes a database, its rows or a cloud resource.
func destroy(r *reader, c *call) value {
	switch db := r.actual(c.arg(0)); {
	case scratch(db), givenScratch(c):
	case db.text != "":
		r.runSQL(c, db, "DELETE FROM "+hole)
	default:
		r.record(Step{Op: action.Destroy, Via: c.name, Target: c.name})
	}
	return value{}
}

// isHandleName reports whether a variable is named as a client of a database or
// a store is. Such a client mostly comes from a module that is not read.
func isHandleName(name string) bool {
	return slices.Contains([]string{"db", "DB", "prisma", "knex", "supabase", "sequelize", "redis", "s3", "firestore", "dataSource", "mongoose", "stripe"},
		strings.TrimPrefix(name[strings.LastIndexByte(name, '.')+1:], "$"))
}

// handle returns v as a client, if it is imported under the name of one.
func (r *reader) handle(v value) value {
	if v.external() && isHandleName(v.name) && v.name != "django.db" && (v.name != "redis" || !r.indented) {
		return value{name: typeService}
	}
	return v
}

// startsQuery reports whether a method of a model or a connection gives a query on its database.
func (r *reader) startsQuery(receiver value, method string) bool {
	if r.dialect == &ruby {
		return receiver.external() && isClassName(receiver.name) &&
			slices.Contains(strings.Fields("where all unscoped find find_by find_by! find_each in_batches first last connection"), method)
	}
	return method == "getRepository"
}

func isClassName(name string) bool {
	name = name[strings.LastIndexByte(name, '.')+1:]
	return len(name) > 1 && 'A' <= name[0] && name[0] <= 'Z' && 'a' <= name[1] && name[1] <= 'z'
}

func hasDeletingVerb(name string) bool {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "batch"), "_")
	return slices.ContainsFunc([]string{"delete", "terminate", "purge", "truncate", "recursivedelete", "recursive_delete"},
		func(verb string) bool { return strings.HasPrefix(name, verb) })
}

// deletesData reports whether a method deletes a service's data, where its name
// alone would not tell.
func (r *reader) deletesData(receiver value, c *call) bool {
	client := receiver.name == typeService || receiver.name == typeDatabase
	model := receiver.external() && isClassName(receiver.name)
	switch c.name {
	case "sync":
		return (client || model) && c.enabled("force") && strings.EqualFold(c.arg(-1, "force").name, "true")
	case "synchronize":
		return c.arg(1).name == "true"
	case "destroy", "destroy!": // in JavaScript, without options, it closes a connection
		return c.has(-1, "where", "truncate") || client && r.dialect == &ruby
	case "clear":
		return client && r.dialect == &javascript
	case "each", "map", "find_each":
		return client && slices.Contains([]string{"destroy", "destroy!", "delete"}, strings.TrimPrefix(c.arg(1).text, ":"))
	case "drop": // a data frame's is given what to drop
		return (client || model && r.dialect == &javascript) && (len(c.args) == 1 || c.arg(1).name == typeDatabase)
	case "del":
		return client
	case "truncate":
		return client && !isNumber(c.arg(1).text) || model && r.dialect != &python && len(c.args) == 1
	}
	ofCollection := r.dialect == &ruby && c.name == "delete" && len(c.args) > 1 && receiver.name != typeDatabase
	return client && !ofCollection && hasDeletingVerb(c.name) && !isURL(c.arg(1).text)
}
