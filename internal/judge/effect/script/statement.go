package script

import "strings"

// statements reads to the end of the range, and returns the last one's value.
func (r *reader) statements() value {
	var last value
	for r.more() && !r.lost {
		if r.accept(";") {
			continue
		}
		start := r.pos
		if r.dialect == &perl {
			last = r.modified()
		} else {
			last = r.statement()
		}
		if r.pos == start {
			r.pos++
		}
	}
	return last
}

func (r *reader) statement() value {
	t := r.peek(0)
	switch {
	case t.opensBlock() && r.following().text != "=":
		return r.maybe(r.brackets())
	case t.kind == kindName && r.keyword(t.text):
	case !r.unpacking():
		return r.expression()
	}
	return value{}
}

// keyword reads the statement that a keyword starts, and reports whether it is one.
func (r *reader) keyword(word string) bool {
	switch word {
	case "import", "from":
		if r.peek(1).is("(") || r.peek(1).is(".") && !r.indented {
			return false
		}
		r.imports()
	case "def", "function", "sub":
		r.functionLiteral()
	case "for", "foreach":
		r.pos++
		r.loop()
	case "return":
		r.pos++
		r.returned = either(r.returned, r.tuple())
	case "if", "elif", "elsif":
		r.pos++
		r.conditional()
	case "with", "try":
		for r.pos++; r.more() && !r.peek(0).opensBlock() && !r.peek(0).is(";"); r.accept(",") {
			if start := r.pos; r.expression().name == "" && r.pos == start {
				r.pos++
			}
		}
		if r.peek(0).opensBlock() {
			r.within(r.brackets(), r.statements)
		}
	case "class", "use", "package", "catch":
		r.until(func(t *token) bool { return t.opensBlock() || t.is(";") })
	case "print", "printf":
		if r.dialect != &awk {
			return false
		}
		r.pos++
		r.redirected()
	case "global", "nonlocal":
		r.globals = true
		r.pos++
	case "const", "let", "var", "my", "our", "local", "export", "async", "else", "while", "until", "unless", "finally", "do", "BEGIN", "END":
		r.pos++
	default:
		return false
	}
	return true
}

// tuple reads one expression, or several with commas between them.
func (r *reader) tuple() value {
	v := r.expression()
	if !r.peek(0).is(",") {
		return v
	}
	values := []value{v}
	for r.accept(",") {
		values = append(values, r.expression())
	}
	return list(values...)
}

// unpacking reads an assignment to several names, or to one with a type, and
// reports whether there was one.
func (r *reader) unpacking() bool {
	if r.peek(0).kind == kindName && r.peek(1).is(":") && r.peek(2).kind == kindName && r.peek(3).is("=") {
		name := r.peek(0).text
		r.pos += 4
		r.bind(name, r.expression())
		return true
	}
	if !r.peek(1).is(",") && r.peek(0).kind != kindOpen || r.dialect == &javascript && r.peek(0).kind != kindOpen {
		return false
	}
	ahead := r.cursor
	for n := 0; n < maxChoices && ahead.following().is(","); n++ {
		ahead.skip()
		ahead.pos++
	}
	if ahead.skip(); !ahead.peek(0).is("=") {
		return false
	}
	names := cursor{r.tokens, r.pos, ahead.pos}
	r.pos = ahead.pos + 1
	r.destructure(names, r.tuple())
	return true
}

// destructure binds names, which is one name, several, or several in brackets, to v.
func (r *reader) destructure(names cursor, v value) {
	for names.accept("const") || names.accept("let") || names.accept("var") || names.accept("my") {
	}
	byKey := names.peek(0).is("{")
	if names.peek(0).kind == kindOpen && names.following().kind == kindEnd {
		names = names.brackets()
	} else if names.end-names.pos == 1 {
		r.bind(names.peek(0).text, v)
		return
	}
	for n := 0; names.more(); names.pos++ {
		target := names.until(func(t *token) bool { return t.is(",") })
		part := r.nth(v, n)
		for target.accept(";") {
		}
		if byKey {
			part = r.member(v, target.peek(0).text)
			if target.peek(1).is(":") || target.peek(1).is("as") {
				target.pos += 2
			}
		}
		for ; target.more(); target.pos++ {
			if t := target.peek(0); t.kind == kindName {
				r.bind(t.text, part)
				part = value{}
			}
		}
		n++
	}
}

// loop reads what follows "for", and binds the loop's variables.
func (r *reader) loop() {
	r.accept("await")
	if r.peek(0).is("(") && !r.indented {
		r.within(r.brackets(), r.loopHeader)
		return
	}
	r.loopHeader()
}

func (r *reader) loopHeader() value {
	start := r.pos
	first := r.until(func(t *token) bool {
		return t.is("in") || t.is("of") || t.is("as") || t.is(";") || r.dialect == &perl && t.is("(")
	})
	switch {
	case r.accept("in") || r.accept("of") || r.peek(0).is("(") && first.more() && !first.peek(0).is("glob"):
		all := r.sum()
		if r.accept(",") {
			all = list(all, r.tuple().element())
		}
		r.destructure(first, all.element())
	case r.accept("as"):
		r.destructure(r.cursor, r.within(first, r.expression).element())
	case r.dialect == &perl && !r.peek(0).is(";"):
		r.pos = start
		r.bind("$_", r.tuple().element())
	default:
		r.pos = start
		r.statements()
		for ; first.more(); first.pos++ { // a counter has more values than its first
			if first.peek(1).is("=") {
				r.bind(first.peek(0).text, value{})
			}
		}
	}
	return value{}
}

// modified reads a Perl statement, whose loop may come after its body.
func (r *reader) modified() value {
	ahead := r.cursor
	body := ahead.until(func(t *token) bool {
		r.work++
		return t.is(";") || t.is("for") || t.is("foreach") || t.is("{") && t.spaced
	})
	if !body.more() || ahead.peek(0).kind != kindName {
		return r.statement()
	}
	r.pos = ahead.pos + 1
	r.within(r.until(func(t *token) bool { return t.is(";") }), r.loopHeader)
	return r.maybe(body)
}

// comprehension reads Python's "x for x in xs", and reports whether the range is one.
func (r *reader) comprehension() (value, bool) {
	ahead := r.cursor
	body := ahead.until(func(t *token) bool { return t.kind == kindName && t.text == "for" })
	if !ahead.more() {
		return value{}, false
	}
	mark := len(r.changes)
	for r.cursor = ahead; r.more() && !r.lost; {
		switch {
		case r.accept("for"):
			r.loopHeader()
		case r.accept("if"):
			if name, v, ok := r.narrowed(r.cursor); ok {
				r.bind(name, v)
			}
			r.expression()
		default:
			r.skip()
		}
	}
	v := r.within(body, r.statements)
	r.restore(mark, len(r.changes))
	return list(v), true
}

// conditional reads what follows "if".
func (r *reader) conditional() {
	name, v, ok := r.narrowed(r.cursor)
	if r.peek(0).is("(") && !r.indented && !r.endBlocks {
		r.within(r.brackets(), r.statements)
	} else {
		r.expression()
	}
	mark, whole := len(r.changes), r.vars[name]
	if ok {
		r.vars[name] = v
	}
	if r.enter() {
		r.statement()
		r.depth--
	}
	if r.merge(mark); ok {
		r.vars[name] = whole
	}
}

// narrowed reads a condition such as name.endswith(".pyc") on a directory's
// entries, and returns the entries that meet it.
func (r *reader) narrowed(c cursor) (name string, v value, ok bool) {
	if c.peek(0).is("(") && c.following().kind != kindMark && !r.indented {
		c = c.brackets()
	}
	if !c.peek(1).is(".") || !c.peek(3).is("(") || c.peek(4).kind != kindString || c.peek(4).quoting&interpolated != 0 ||
		c.peek(5).kind != kindClose || r.vars[c.peek(0).text].text != anyEntry {
		return "", v, false
	}
	name, test, affix := c.peek(0).text, strings.ToLower(c.peek(2).text), c.peek(4).text
	c.until(func(t *token) bool {
		r.work++
		return t.is("or") || t.is("||") || t.is("==") || t.is("===") || t.is("?") || t.is(";") || t.opensBlock()
	})
	if c.more() && !c.peek(0).opensBlock() && !c.peek(0).is(";") {
		return "", v, false
	}
	switch test {
	case "endswith", "end_with?":
		return name, str(markStar + affix), true
	case "startswith", "start_with?":
		return name, str(affix + markStar), true
	}
	return "", v, false
}

// functionLiteral reads a definition from its keyword on, and binds its name if it has one.
func (r *reader) functionLiteral() value {
	r.pos++
	name := ""
	if r.accept("*"); r.peek(0).kind == kindName {
		name = r.peek(0).text
		r.pos++
	}
	header := r.until(func(t *token) bool { return t.opensBlock() || t.is(";") })
	params := header
	if header.peek(0).is("(") {
		params = header.brackets()
	}
	if !r.peek(0).opensBlock() {
		return value{}
	}
	f := r.define(params, r.brackets())
	if params.peek(0).is("self") {
		name = "self." + name
	}
	if name != "" {
		r.bind(name, f)
	}
	return f
}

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
