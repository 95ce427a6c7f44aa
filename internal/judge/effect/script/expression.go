package script

import "strings"

// expression reads up to a comma, a semicolon or whatever else cannot continue it.
func (r *reader) expression() value {
	if !r.enter() {
		r.pos = r.end
		return value{}
	}
	v := r.sum()
	for more := true; more && !r.spent(); {
		v, more = r.operator(v)
	}
	r.depth--
	return v
}

// operator applies the next loosely binding operator to v, if there is one.
func (r *reader) operator(v value) (value, bool) {
	t := r.peek(0)
	if t.kind != kindMark && t.kind != kindName {
		return v, false
	}
	switch t.text {
	case ",", ";", ":", "=>":
		return v, false
	case "as":
		if r.pos++; r.indented {
			r.bind(r.peek(0).text, v)
		}
		r.pos++
		return v, true
	case "if":
		if !r.indented {
			return v, false
		}
		r.pos++
		r.expression()
		if r.accept("else") {
			v = either(v, r.expression())
		}
		return v, true
	case "?":
		r.pos++
		v = r.expression()
		r.accept(":")
		return either(v, r.expression()), true
	case "or", "||", "??", "//":
		if t.text == "or" && r.bareCalls { // it binds more loosely than a call
			return v, false
		}
		r.pos++
		return either(v, r.sum()), true
	case "and", "in", "is", "not", "eq", "ne":
	default:
		if t.kind == kindName {
			return v, false
		}
	}
	r.pos++
	right := r.sum()
	if right.name == "getline" && t.text == "|" {
		return r.run(&call{name: right.name}, v), true
	}
	if t.kind == kindName || strings.ContainsAny(t.text, "=<>") { // a comparison gives nothing away
		return value{}, true
	}
	return value{}.carrying(v.from().and(right.from())), true
}

func (r *reader) sum() value {
	v := r.product()
	for !r.spent() {
		switch t := r.peek(0); {
		case t.is("+") || t.is(".") && r.sigils || t.is("<<") && r.endBlocks:
			r.pos++
		case r.juxtaposed && t.kind == kindString, r.dialect == &awk && t.kind == kindName && v.textual():
		default:
			return v
		}
		v = r.add(v, r.product())
	}
	return v
}

func (r *reader) product() value {
	v := r.operand()
	for !r.spent() {
		switch {
		case r.peek(0).kind != kindMark:
			return v
		case r.accept("/"):
			if right := r.operand(); v.name == typePath || right.name == typePath || right.textual() && !isNumber(right.text) {
				v = r.join(v, right)
			} else {
				v = value{}
			}
		case r.accept("%"):
			args := r.operand()
			if args.name != typeList {
				args = list(args)
			}
			v = r.format(v, "%", &call{args: args.items})
		default:
			return v
		}
	}
	return v
}

func isNumber(text string) bool { return text != "" && isDigit(text[0]) }

// operand reads a value and the calls, members and subscripts after it.
func (r *reader) operand() value {
	negated := false
	for t := r.peek(0); isPrefix(t); t = r.peek(0) {
		negated = negated || t.text[0] == '!' || t.text == "not"
		r.pos++
	}
	if v := r.primary(); !negated { // a truth value gives nothing away
		return v
	}
	return value{}
}

func (r *reader) primary() value {
	t := r.peek(0)
	r.work++
	switch t.kind {
	case kindName:
		return r.nameOperand(t.text)
	case kindString:
		r.pos++
		return r.postfix(r.stringValue(t), "")
	case kindNumber:
		r.pos++
		return r.postfix(str(t.text), "")
	case kindRegexp:
		r.pos++
		return r.postfix(value{}, "")
	case kindOpen:
		switch {
		case t.text == block:
		case r.dialect == &javascript && r.following().is("=>"):
			return r.arrow(r.brackets())
		default:
			return r.postfix(r.collection(), "")
		}
	}
	return value{}
}

func isPrefix(t *token) bool {
	if t.kind != kindMark && t.kind != kindName {
		return false
	}
	switch t.text {
	case "!", "!!", "-", "*", "**", "...", "&", "\\", "@", "~", "not", "await", "new", "async", "my", "typeof", "void", "yield", "raise", "throw", "assert", "echo":
		return true
	}
	return false
}

func (r *reader) nameOperand(name string) value {
	switch {
	case name == "lambda" && r.indented:
		r.pos++
		return r.arrow(r.until(func(t *token) bool { return t.is(":") }))
	case name == "function" && !r.indented, name == "sub" && r.dialect == &perl:
		return r.postfix(r.functionLiteral(), "")
	case r.dialect == &javascript && r.peek(1).is("=>"):
		r.pos++
		return r.arrow(cursor{r.tokens, r.pos - 1, r.pos})
	}
	r.pos++
	if v, ok := r.assignment(name); ok {
		return v
	}
	v := r.lookup(name)
	if r.bareCalls && isName(name[0]) && (v.external() || v.name == typeFunction) && r.startsCall(name) {
		return r.postfix(r.call(v, ""), "")
	}
	return r.postfix(v, name)
}

// arrow reads a function's body after its arrow or colon.
func (r *reader) arrow(params cursor) value {
	if r.pos++; r.peek(0).opensBlock() && !r.indented {
		return r.define(params, r.brackets())
	}
	return r.define(params, r.until(func(t *token) bool { return t.is(",") || t.is(";") }))
}

// assignment reads "= value" after a name, and reports whether it was there.
func (r *reader) assignment(name string) (value, bool) {
	t := r.peek(0)
	if t.kind != kindMark {
		return value{}, false
	}
	var v value
	switch t.text {
	case "=", ":=":
		r.pos++
		start := r.pos
		if v = r.expression(); r.indented && t.text == "=" && r.accept(",") {
			v = list(v, r.tuple().element())
		}
		r.noteDatabase(name, v)
		r.assign(name, v, r.since(start))
		return v, true
	case "+=", ".=", "<<":
		r.pos++
		v = r.add(r.lookup(name), r.expression())
	case "/=":
		r.pos++
		v = r.join(r.lookup(name), r.expression())
	case "||=", "??=", "//=":
		r.pos++
		v = either(r.lookup(name), r.expression())
	case "=~":
		if r.peek(1).kind != kindRegexp || r.dialect != &perl {
			return v, false
		}
		r.pos += 2
		v = either(r.lookup(name), value{})
	default:
		return v, false
	}
	r.bind(name, v)
	return v, true
}
