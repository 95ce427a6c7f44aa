package script

import (
	"path"
	"strings"
)

func changeDirectory(r *reader, c *call) value {
	dir := under(markStart, r.locate(c.arg(0, "path")))
	if _, ok := r.vars[directory]; !ok {
		r.vars[directory] = str(markStart)
	}
	r.bind(directory, str(dir))
	return value{}
}

func currentDirectory(r *reader, _ *call) value {
	if dir, ok := r.vars[directory]; ok {
		return value{name: typePath, text: dir.String()}
	}
	return value{name: typePath, text: markStart}
}

// constant returns a function that always gives the same.
func constant(name, text string) function {
	return func(*reader, *call) value { return value{name: name, text: text} }
}

func temporaryPair(*reader, *call) value {
	return list(value{name: typeFile, text: markTemp}, str(markTemp))
}

// joinPath joins paths, of which an absolute one starts anew.
func joinPath(r *reader, c *call) value {
	v := value{name: typePath}
	for _, part := range c.positional(0) {
		v = r.join(v, part.element())
	}
	if v.text == "" {
		v.text = "."
	}
	return v
}

// gluePath joins paths with slashes, absolute or not.
func gluePath(r *reader, c *call) value {
	return r.joinWith("/", c.positional(0))
}

func (r *reader) joinWith(separator string, parts []value) value {
	v := str("")
	for i, part := range parts {
		if i > 0 {
			v = r.add(v, str(separator))
		}
		v = r.add(v, part)
	}
	return v
}

func asString(f function) function {
	return func(r *reader, c *call) value {
		v := f(r, c)
		v.name = typeString
		return v
	}
}

// mapPath returns a function that applies f to its first argument's text.
func mapPath(f func(string) string) function {
	return func(r *reader, c *call) value {
		v := c.arg(0)
		if !v.textual() {
			return value{}
		}
		return r.build(v.name, f(v.text), v, value{})
	}
}

func absolutePath(r *reader, c *call) value {
	v := c.arg(0)
	if !v.textual() {
		return v
	}
	return value{name: v.name, text: under(markStart, r.locate(v))}
}

func withName(r *reader, c *call) value {
	return r.join(str(parent(c.arg(0).text)), c.arg(1))
}

func withSuffix(r *reader, c *call) value {
	stem := each(c.arg(0).text, func(s string) string { return strings.TrimSuffix(s, path.Ext(s)) })
	return r.build(typePath, concat(stem, c.arg(1).String()), value{}, value{})
}

// expandVariables reads $NAME and ${NAME} in a path.
func expandVariables(path string) string {
	var b strings.Builder
	for {
		before, after, ok := strings.Cut(path, "$")
		if b.WriteString(before); !ok {
			return b.String()
		}
		name := strings.TrimPrefix(after, "{")
		end := nameEnd(name, 0)
		b.WriteString(variable(name[:end]))
		path = strings.TrimPrefix(name[end:], "}")
	}
}

func glob(r *reader, c *call) value {
	pattern := c.arg(0, "pathname").element().String()
	if r.dialect == &perl {
		pattern = expandHome(pattern)
	}
	r.charge(pattern)
	return list(str(globbed(pattern)))
}

// globUnder returns a method that matches below a directory, at the depth given.
func globUnder(depth string) function {
	return func(r *reader, c *call) value {
		pattern := markStar
		if c.has(1, "pattern") {
			pattern = globbed(c.arg(1, "pattern").String())
		}
		if pattern == markStar {
			pattern = anyEntry
		}
		return list(r.join(c.arg(0), str(under(depth, pattern))))
	}
}

func entries(*reader, *call) value { return list(str(anyEntry)) }

func walk(r *reader, c *call) value {
	return list(list(str(under(c.arg(0, "top").String(), deep)), entries(r, c), entries(r, c)))
}

// find is Perl's File::Find, which calls its block with each path.
func find(r *reader, c *call) value {
	all := str(under(list(c.positional(0)...).element().String(), deep+"/"+markStar))
	r.bind("$File.Find.name", all)
	return all
}
