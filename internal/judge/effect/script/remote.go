package script

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "ftp://")
}

func remote(address string) value {
	return value{name: typeRemote, text: address}.carrying(origin{outside: fromDownload})
}

// request records an HTTP request.
func (r *reader) request(c *call, method string, url value) value {
	if host := c.arg(-1, "hostname", "host"); url.name == typeList {
		url = r.add(r.add(str("https://"), host), c.arg(-1, "path"))
	}
	step, address := Step{Op: action.Fetch, Via: c.name}, url.text
	files := c.origin().file
	switch strings.ToUpper(method) {
	case "DELETE":
		step.Op = action.Remove
	case "POST", "PUT", "PATCH":
		step.Op = action.Send
	}
	for target := range strings.SplitSeq(address, markOr) {
		step.Target = plain(target)
		for file := range strings.SplitSeq(files, markOr) {
			if file != "" && !unresolved(file) {
				step.From = pathOf(file)
			}
			r.record(step)
		}
	}
	return remote(address)
}

func fetch(r *reader, c *call) value {
	method := c.arg(-1, "method").text
	if method == "" && c.has(-1, "data", "body") {
		method = "POST"
	}
	if url := c.arg(0, "url"); url.name != typeRemote {
		return r.request(c, method, url)
	}
	return c.arg(0)
}

// openURL is urllib's, whose second argument is a body.
func openURL(r *reader, c *call) value {
	if body, ok := c.find(1, []string{"data"}); ok && body.name != typeNone && !c.has(-1, "method") {
		return r.request(c, "POST", c.arg(0, "url"))
	}
	return fetch(r, c)
}

func download(r *reader, c *call) value {
	if c.has(1, "filename") {
		r.touch(Step{Op: action.Write, Via: c.name}, c.arg(1, "filename"))
	}
	return fetch(r, c)
}

// verb makes the request that the function's name says, as in requests.post.
func verb(r *reader, c *call) value {
	method := strings.TrimSuffix(c.name[strings.LastIndexByte(c.name, '.')+1:], "_form")
	if method == "request" {
		return r.request(c, c.arg(0, "method").text, c.arg(1, "url"))
	}
	return r.request(c, method, c.arg(0, "url"))
}

// clientVerb is get, post and the like on any object: a request if it is given a URL.
func clientVerb(r *reader, c *call) value {
	switch receiver := c.arg(0); {
	case receiver.name == typeEnv:
		return getenv(r, &call{args: c.args[1:]})
	case isURL(c.arg(1, "url").text) || c.name == "request" && isURL(c.arg(2).text):
		return verb(r, &call{name: c.name, args: c.args[1:]})
	case receiver.name == typeRemote && c.name == "request":
		return r.request(c, c.arg(1).text, r.add(str(receiver.text), c.arg(2)))
	case receiver.name == typeRows && c.name == "delete":
		return destroy(r, c)
	case receiver.name == typePath && c.name == "delete":
		return removeFile(r, c)
	case receiver.name == typeList && c.name == "get" && c.arg(1).textual():
		return r.member(receiver, c.arg(1).text)
	}
	return value{}.carrying(c.origin())
}

func openSocket(r *reader, c *call) value {
	r.exposed = c.name
	r.localSocket(c, c.arg(0, "path"))
	return connection(r, c)
}

// connect is a socket's method.
func connect(r *reader, c *call) value {
	v := c.arg(0)
	if v.name == typeRemote {
		r.localSocket(c, c.arg(1, "path"))
	} else if v.name != typeDatabase {
		return value{}
	}
	return v
}

// localSocket counts a connection to a socket in the file system as a write to it.
func (r *reader) localSocket(c *call, address value) {
	if address.textual() && strings.Contains(address.text, "/") && !strings.Contains(address.text, "://") {
		r.touch(Step{Op: action.Write, Via: c.name}, address)
	}
}

func connection(r *reader, c *call) value {
	host := c.arg(0, "host")
	if host.name == typeList {
		host = r.nth(host, 0)
	}
	return remote(host.text)
}

// transmit is a write to any object: a Send if that is remote and is given a file's content.
func transmit(r *reader, c *call) value {
	data := call{args: c.args[1:]}
	if to := c.arg(0); to.name == typeRemote && data.origin().file != "" {
		return r.request(c, "POST", to)
	} else if to.name == typePath {
		return writeFile(r, c)
	}
	return value{}
}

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
		return value{name: typeDatabase, text: markTemp}
	}
	return value{name: typeDatabase, text: r.locate(path)}
}

func connectDatabase(*reader, *call) value { return value{name: typeDatabase} }

// scratch reports whether db is a database that goes when the script ends. One
// that a framework hands out is taken for that if the script sets one up.
func (r *reader) scratch(db value) bool {
	if db.name == typeDatabase {
		return temporary(db.text) && !strings.Contains(db.text, markOr)
	}
	return r.ownDatabase
}

// query is execute and its kin on any object: SQL if the text starts as SQL does.
func query(r *reader, c *call) value {
	db, text := c.arg(0), c.arg(1, "sql", "query").element()
	for sql := range strings.SplitSeq(text.text, markOr) {
		if text.name != typeString || r.scratch(db) || db.name != typeDatabase && !isSQL(sql) {
			continue
		}
		step := Step{Op: action.Run, Via: c.name, SQL: plain(sql)}
		if db.name == typeDatabase && db.text != "" && !strings.Contains(db.text, markOr) {
			step.Path = pathOf(db.text)
		}
		r.record(step)
	}
	if db.name == typeDatabase {
		return db
	}
	return value{}.carrying(c.origin())
}

func isSQL(text string) bool {
	text = strings.TrimSpace(text)
	end := nameEnd(text, 0)
	verbs := []string{"select", "insert", "update", "delete", "drop", "truncate", "alter", "create", "with", "begin"}
	return strings.HasPrefix(text, "-- ") || end < len(text) && text[end] != '(' && slices.Contains(verbs, strings.ToLower(text[:end]))
}

// destroy is a client's method that deletes a database or a cloud resource.
func destroy(r *reader, c *call) value {
	if !r.scratch(c.arg(0)) {
		r.record(Step{Op: action.Destroy, Via: c.name, Target: c.name})
	}
	return value{}
}
