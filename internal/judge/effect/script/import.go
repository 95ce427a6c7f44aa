package script

import "strings"

// imports reads Python's and JavaScript's import statements.
func (r *reader) imports() {
	line := r.until(func(t *token) bool { return t.is(";") })
	if !r.indented {
		line.pos++
		names := line.until(func(t *token) bool { return t.is("from") })
		for module := r.module(line.peek(1).text); names.more(); names.skip() {
			if t := names.peek(0); t.kind == kindName && !t.is("as") || t.kind == kindOpen {
				one := names
				one.skip()
				r.destructure(cursor{r.tokens, names.pos, one.pos}, module)
			}
		}
		return
	}
	prefix := ""
	if line.accept("from") {
		prefix = line.dotted() + "."
	}
	if line.accept("import"); line.peek(0).is("(") {
		line = line.brackets()
	}
	if line.peek(0).is("*") && len(r.imported) < maxChoices {
		r.imported = append(r.imported, prefix)
	}
	for ; line.more(); line.pos++ {
		name := line.dotted()
		alias := name
		if line.accept("as") {
			alias = line.dotted()
		}
		if prefix != "" || alias != name {
			r.bind(alias, r.named(prefix+name))
		} else {
			delete(r.vars, name)
		}
	}
}

// dotted reads a name such as os.path.
func (c *cursor) dotted() string {
	var name strings.Builder
	for c.peek(0).kind == kindName && !c.peek(0).is("import") {
		name.WriteString(c.peek(0).text)
		if c.pos++; !c.accept(".") {
			break
		}
		name.WriteByte('.')
	}
	return name.String()
}
