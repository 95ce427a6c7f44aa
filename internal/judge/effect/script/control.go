package script

import "strings"

// loop reads what follows "for", and binds the loop's variables.
func (r *reader) loop() {
	r.accept("await")
	var names cursor
	header := func() (all value) {
		names, all = r.loopHeader()
		return all
	}
	var all value
	if r.peek(0).is("(") && !r.indented {
		all = r.within(r.brackets(), header)
	} else {
		all = header()
	}
	// Rows are read one by one, so that no command gets another's arguments.
	if rows := all.list(); len(rows) > 1 && rows[0].name == typeList && rows[0].key == "" && r.peek(0).opensBlock() {
		body := r.brackets()
		for i, row := range rows {
			last := r.work > r.allowance
			if last {
				row.value = listOf(rows[i:]).element()
			}
			r.destructure(names, row.value)
			if r.maybe(body); last {
				return
			}
		}
	}
}

// loopHeader binds a loop's variables. If the loop is over a collection, it
// returns that and the variables.
func (r *reader) loopHeader() (first cursor, all value) {
	start := r.pos
	first = r.until(func(t *token) bool {
		return t.is("in") || t.is("of") || t.is("as") || t.is(";") || r.dialect == &perl && t.is("(")
	})
	switch {
	case r.accept("in") || r.accept("of") || r.peek(0).is("(") && first.more() && !first.peek(0).is("glob"):
		all = r.sum()
		if r.accept(",") {
			all = list(all, r.tuple().element())
		}
		r.destructure(first, all.each())
	case r.accept("as"):
		r.destructure(r.cursor, r.within(first, r.expression).element())
	case r.dialect == &perl && !r.peek(0).is(";"):
		r.pos = start
		r.bind("$_", r.tuple().element())
	default:
		r.pos = start
		r.within(r.until(func(t *token) bool { return t.opensBlock() }), r.statements)
		for ; first.more(); first.skip() { // a counter has more values than its first
			if first.peek(1).is("=") {
				r.bind(first.peek(0).text, value{})
			}
		}
	}
	return first, all
}

// modified reads a Perl statement, whose loop may come after its body.
func (r *reader) modified() value {
	ahead := r.cursor
	body := r.scan(&ahead, func(t *token) bool {
		return t.is(";") || t.is("for") || t.is("foreach") || t.is("{") && t.spaced
	})
	if !body.more() || ahead.peek(0).kind != kindName {
		return r.statement()
	}
	r.pos = ahead.pos + 1
	r.loopHeader()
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
	for r.cursor = ahead; r.more() && !r.spent(); {
		switch {
		case r.accept("for"):
			r.loopHeader()
		case r.accept("if"):
			if name, v, ok := r.narrowed(r.cursor); ok && r.vars[name].text == anyEntry {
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
	start := r.pos
	if r.peek(0).is("(") && !r.indented && !r.endBlocks {
		r.within(r.brackets(), r.statements)
	} else {
		r.expression()
	}
	mark, whole := len(r.changes), r.vars[name]
	if ok = ok && whole.text == anyEntry; ok {
		r.vars[name] = v
	}
	if r.enter() {
		r.unless(r.mayHold(r.since(start)), func() { r.statement() })
		r.depth--
	}
	if r.merge(mark); ok {
		r.vars[name] = whole
	}
}

// narrowed reads a condition such as name.endswith(".pyc") and returns the
// variable, and which of a directory's entries would meet the condition.
func (r *reader) narrowed(c cursor) (name string, v value, ok bool) {
	if c.peek(0).is("(") && c.following().kind != kindMark && !r.indented {
		c = c.brackets()
	}
	if !c.peek(1).is(".") || !c.peek(3).is("(") || c.peek(4).kind != kindString || c.peek(4).quoting&interpolated != 0 ||
		c.peek(5).kind != kindClose {
		return "", v, false
	}
	name, test, affix := c.peek(0).text, strings.ToLower(c.peek(2).text), c.peek(4).text
	r.scan(&c, func(t *token) bool {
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
