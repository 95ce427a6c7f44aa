package script

import "strings"

// A reader evaluates tokens as it parses them. It accepts anything: what it
// does not understand it steps over, and still reads the calls inside.
type reader struct {
	*dialect
	library *library
	cursor
	steps []Step
	spare []token // room for more tokens

	vars     map[string]value
	changes  []change // to vars, so that a block or a call can be taken back
	unknowns int32
	imported []string   // modules whose every name was imported
	closures []*closure // of the scopes being read
	returned value
	globals  bool                // a function may assign to outer variables
	calls    *[maxDepth + 1]call // the call being made at each depth
	args     []item              // a stack of the arguments being read

	written  map[string]bool // unresolved paths that the script wrote
	inMemory bool            // the script mentions an in-memory database
	shell    bool            // it starts an interactive shell,
	exposed  string          // and this call opened a socket or took root's identity

	depth, work, allowance int
	lost                   bool // a limit was passed
}

// A cursor is a range of tokens.
type cursor struct {
	tokens   []token
	pos, end int
}

var endToken token

func (c *cursor) more() bool { return c.pos < c.end }

func (c *cursor) peek(n int) *token {
	if c.pos+n >= c.end {
		return &endToken
	}
	return &c.tokens[c.pos+n]
}

// skip moves past one token, or one pair of brackets.
func (c *cursor) skip() {
	if t := c.peek(0); t.kind == kindOpen {
		c.pos = int(t.close)
	}
	c.pos++
}

func (c *cursor) accept(text string) bool {
	if !c.peek(0).is(text) {
		return false
	}
	c.pos++
	return true
}

// brackets moves past the next pair of brackets, and returns what is in them.
func (c *cursor) brackets() cursor {
	inner := cursor{c.tokens, c.pos + 1, int(c.peek(0).close)}
	c.skip()
	return inner
}

// until moves to the first token outside brackets that stops it, and returns what it passed.
func (c *cursor) until(stops func(*token) bool) cursor {
	passed := *c
	for c.more() && !stops(&c.tokens[c.pos]) {
		c.skip()
	}
	passed.end = min(c.pos, c.end)
	return passed
}

// following returns the token after the next token or pair of brackets.
func (c cursor) following() *token {
	c.skip()
	return c.peek(0)
}

func (t *token) opensBlock() bool { return t.kind == kindOpen && t.text[0] == '{' }

// within reads the range c with read, and comes back.
func (r *reader) within(c cursor, read func() value) value {
	if !r.enter() {
		return value{}
	}
	outer := r.cursor
	r.cursor = c
	v := read()
	r.cursor = outer
	r.depth--
	return v
}

// enter goes one level deeper, unless a limit forbids it.
func (r *reader) enter() bool {
	if r.work++; r.spent() {
		return false
	}
	r.depth++
	return true
}

func (r *reader) spent() bool {
	r.lost = r.lost || r.depth >= maxDepth || r.work > 4*r.allowance
	return r.lost
}

func (r *reader) charge(text string) { r.work += len(text) / bytesAsWork }

func (r *reader) source(src string, read func() value) value {
	if r.lost {
		return value{}
	}
	r.charge(src)
	tokens := r.lex(src, r.spare)
	r.spare = tokens[len(tokens):]
	return r.within(cursor{tokens, 0, len(tokens)}, read)
}

// A change is a variable as it was before an assignment.
type change struct {
	name string
	old  value
}

// slot returns where a variable is kept. Perl's @a and $a[0] are one variable.
func (r *reader) slot(name string) string {
	if r.sigils && strings.HasPrefix(name, "@") {
		return "$" + name[1:]
	}
	return name
}

func (r *reader) bind(name string, v value) {
	if !v.textual() && v.id == 0 {
		r.unknowns++
		v.id = r.unknowns
	}
	name = r.slot(name)
	if old, ok := r.vars[name]; ok {
		r.changes = append(r.changes, change{name, old})
	}
	r.vars[name] = v
}

func (r *reader) lookup(name string) value {
	if v, ok := r.vars[r.slot(name)]; ok {
		return v
	}
	return r.global(name)
}

// maybe reads code that may not run: afterwards a variable has either value.
func (r *reader) maybe(c cursor) value {
	mark := len(r.changes)
	v := r.within(c, r.statements)
	r.merge(mark)
	return v
}

func (r *reader) merge(mark int) {
	for _, c := range r.changes[mark:] {
		v := either(c.old, r.vars[c.name])
		r.charge(v.text)
		r.work += 1 + len(v.list())
		if r.vars[c.name] = v; r.spent() {
			return
		}
	}
}

// A closure is a function that the script defines. It is read at each call,
// with that call's arguments.
type closure struct {
	params, body    cursor
	called, running bool
	missed          bool // a call was not followed
}

func (r *reader) define(params, body cursor) value {
	f := &closure{params: params, body: body}
	r.closures = append(r.closures, f)
	return value{name: typeFunction, detail: &detail{closure: f}}
}

func (r *reader) invoke(f *closure, c *call) value {
	if f.running || f.called && r.work > r.allowance {
		f.missed = true
		return value{}
	}
	f.called, f.running = true, true
	mark, scope, outer := len(r.changes), len(r.closures), r.returned
	r.returned = value{name: typeNone}
	r.within(f.params, func() value { return r.parameters(c) })
	locals := len(r.changes)
	v := r.within(f.body, r.statements)
	if r.returned.name != typeNone || v.name == typeNone {
		v = r.returned
	}
	if v.name == typeNone {
		v = value{}
	}
	if v.name != typeFunction {
		r.runUncalled(scope)
	}
	if r.indented && !r.globals {
		locals = len(r.changes)
	}
	r.merge(locals)
	r.restore(mark, locals)
	f.running, r.returned = false, outer
	return v
}

// restore takes back the changes from mark to end, except to attributes, which
// outlive a call.
func (r *reader) restore(mark, end int) {
	for i := end - 1; i >= mark; i-- {
		if c := r.changes[i]; !strings.Contains(c.name, ".") {
			r.vars[c.name] = c.old
		}
	}
	r.changes = append(r.changes[:mark], r.changes[end:]...)
}

// runUncalled reads the functions of a scope that may be called in ways that
// were not followed. Nothing is known of their arguments.
func (r *reader) runUncalled(scope int) {
	for i := scope; i < len(r.closures); i++ {
		f := r.closures[i]
		if f.called && !f.missed || !f.body.more() {
			continue
		}
		// A function may define itself anew each time that it is read.
		if start := f.body.peek(0); start.readings < maxReadings {
			start.readings++
			f.called = false
			r.invoke(f, &call{})
		}
	}
	r.closures = r.closures[:scope]
}

// parameters binds a function's parameters to the arguments of c.
func (r *reader) parameters(c *call) value {
	if r.dialect == &perl {
		r.bind("@_", listOf(append([]item(nil), c.args...)))
		if len(c.args) == 1 {
			r.bind("@_", c.args[0].value) // so that it serves as $_ too
		}
	}
	for n := 0; r.more(); r.pos++ {
		param := r.until(func(t *token) bool { return t.is(",") })
		rest := param.accept("*") || param.accept("...")
		param.accept("**")
		t := param.peek(0)
		switch {
		case t.kind == kindOpen:
			r.destructure(param, c.arg(n))
		case t.is("self") || t.is("cls"):
			continue
		case c.callback && n == 0 && r.more() && strings.HasPrefix(t.text, "err"):
			r.bind(t.text, value{})
			continue
		case rest && c.name != "":
			r.bind(t.text, list(c.positional(n)...))
		case c.has(n, t.text) || c.name == "":
			r.bind(t.text, c.arg(n, t.text))
		default:
			param.until(func(t *token) bool { return t.is("=") })
			param.pos++
			r.bind(t.text, r.within(param, r.expression))
		}
		n++
	}
	return value{}
}
