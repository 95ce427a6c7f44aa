package script

import (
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
		step.Op, step.Bulk = action.Remove, url.from().listed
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

// httpClient makes a client, unless it is one that only calls the application under test.
func httpClient(_ *reader, c *call) value {
	if c.has(-1, "app", "transport") {
		return value{}
	}
	if base, ok := c.find(-1, []string{"base_url", "baseURL"}); ok {
		return value{name: typeClient, text: base.String()}
	}
	return value{name: typeClient}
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
	case receiver.name == typeClient && c.name == "delete":
		return r.request(c, c.name, r.add(str(receiver.text), c.arg(1, "url")))
	case receiver.name == typeService:
		return receiver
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
