package script

// statements reads to the end of the range, and returns the last one's value.
func (r *reader) statements() value {
	var last value
	for r.more() && !r.spent() {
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
	case r.inClass && r.methodDefinition():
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
	case "class":
		r.class()
	case "switch", "match":
		return r.choice()
	case "case", "default":
		return r.inSwitch != nil && r.arm()
	case "use", "package", "catch":
		r.until(func(t *token) bool { return t.opensBlock() || t.is(";") })
	case "print", "printf":
		if r.dialect != &awk {
			return false
		}
		r.pos++
		r.redirected()
	case "push":
		if r.dialect != &perl {
			return false
		}
		r.pos++
		array := r.peek(0)
		if array.is("(") {
			array = r.peek(1)
		}
		r.grow(array.text, list(), r.tuple())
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
	if t := names.peek(0); t.is("const") || t.is("let") || t.is("var") || t.is("my") {
		names.pos++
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
		target.accept(";")
		if byKey {
			part = r.member(v, target.peek(0).text)
			if target.peek(1).is(":") || target.peek(1).is("as") {
				target.pos += 2
			}
		}
		for ; target.more(); target.pos++ {
			r.work++
			if t := target.peek(0); t.kind == kindName {
				r.bind(t.text, part)
				part = value{}
			}
		}
		n++
	}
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
	f.closure.name = name
	if params.peek(0).is("self") {
		name = "self." + name
	}
	if name != "" {
		r.bind(name, f)
	}
	return f
}
