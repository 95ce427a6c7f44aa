package script

import "strings"

// A closure is a function that the script defines. It is read at each call,
// with that call's arguments.
type closure struct {
	params, body    cursor
	called, running bool
	missed          bool // a call was not followed
	started         bool // such a call is made as the script runs, and not on some event
	reached         bool // it has been read as code that is not idle
	name            string
}

func (r *reader) define(params, body cursor) value {
	f := &closure{params: params, body: body}
	r.closures = append(r.closures, f)
	return value{name: typeFunction, detail: &detail{closure: f}}
}

func (r *reader) invoke(f *closure, c *call) value {
	if f.running || f.called && r.work > r.allowance {
		f.missed, f.started = true, f.started || !r.idle
		return value{}
	}
	f.called, f.running, f.reached = true, true, f.reached || !r.idle
	mark, scope, outer, inClass := len(r.changes), len(r.closures), r.returned, r.inClass
	r.returned, r.inClass = value{name: typeNone}, false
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
	f.running, r.returned, r.inClass = false, outer, inClass
	return v
}

// restore takes back the changes from mark to end, except to attributes, which
// outlive a call.
func (r *reader) restore(mark, end int) {
	for i := end - 1; i >= mark; i-- {
		switch c := r.changes[i]; {
		case strings.Contains(c.name, "."):
		case c.fresh:
			delete(r.vars, c.name)
		default:
			r.vars[c.name] = c.old
		}
	}
	r.changes = append(r.changes[:mark], r.changes[end:]...)
}

// runUncalled reads the functions of a scope that may be called in ways that
// were not followed. Nothing is known of their arguments.
func (r *reader) runUncalled(scope int) {
	// Those that something leads to come first, since they may lead to others.
	for more := !r.idle; more && !r.spent(); {
		more = false
		for i := scope; i < len(r.closures); i++ {
			r.work++
			if f := r.closures[i]; (f.started || !f.called && r.isEntry(f.name)) && (f.missed || !f.reached) {
				more = r.runAnew(f) && !f.missed || more
			}
		}
	}
	for i := scope; i < len(r.closures); i++ {
		if f := r.closures[i]; !f.called || f.missed {
			r.unless(false, func() { r.runAnew(f) })
		}
	}
	r.closures = r.closures[:scope]
}

// runAnew reads a function, unless that has been done too often: one may define
// itself anew each time that it is read.
func (r *reader) runAnew(f *closure) bool {
	start := f.body.peek(0)
	if !f.body.more() || start.readings >= maxReadings {
		return false
	}
	start.readings++
	f.called, f.missed = false, false
	r.invoke(f, &call{})
	return true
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
		parsed, isParsed := r.parsedParameter(t.text)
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
		case isParsed && (c.callback || !c.has(n, t.text)) && !param.peek(1).is("="):
			r.bind(t.text, parsed)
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
