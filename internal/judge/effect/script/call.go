package script

import (
	"slices"
	"strings"
)

// A call is a function's name and arguments. A method's receiver is its first argument.
type call struct {
	name     string
	args     []item
	callback bool // a library makes the call
}

// A function does what a library function would, and returns its value.
type function func(*reader, *call) value

// find returns the argument with one of the keys, also from a dictionary of
// options, or else the nth of those without a key.
func (c *call) find(n int, keys []string) (value, bool) {
	for _, a := range c.args {
		if a.key != "" && slices.Contains(keys, a.key) {
			return a.value, true
		}
	}
	for _, a := range c.args {
		if a.key != "" {
			continue
		}
		if n == 0 {
			return a.value, true
		}
		n--
	}
	for _, a := range c.args {
		for _, option := range a.list() {
			if option.key != "" && slices.Contains(keys, option.key) {
				return option.value, true
			}
		}
	}
	return value{}, false
}

func (c *call) arg(n int, keys ...string) value {
	v, _ := c.find(n, keys)
	return v
}

func (c *call) has(n int, keys ...string) bool {
	_, ok := c.find(n, keys)
	return ok
}

// enabled reports whether the option is given and not false.
func (c *call) enabled(key string) bool {
	v, ok := c.find(-1, []string{key})
	return ok && !strings.EqualFold(v.name, "false") && v.name != typeNone
}

// positional returns the arguments without a key from the nth on, less
// callbacks and dictionaries of options.
func (c *call) positional(n int) []value {
	var values []value
	for _, a := range c.args {
		if a.key == "" && a.name != typeFunction && (len(a.list()) == 0 || a.items[0].key == "") {
			values = append(values, a.value)
		}
	}
	return values[min(n, len(values)):]
}

func (c *call) origin() origin {
	var o origin
	for _, a := range c.args {
		o = o.and(a.from())
	}
	return o
}

// startsCall reports whether name, just read, is called in a language that
// needs no brackets for that.
func (r *reader) startsCall(name string) bool {
	t := r.peek(0)
	if name[0] >= 'A' && name[0] <= 'Z' {
		return t.is("(")
	}
	return !t.is("=") && !t.is("=>") && !t.is("->") && (!t.is("[") || t.spaced) && name != "else" && name != "elsif"
}

func (t *token) startsArgument() bool {
	switch t.kind {
	case kindName:
		return !slices.Contains([]string{"if", "unless", "while", "until", "for", "foreach", "and", "or", "then", "else", "rescue", "eq", "ne", "x"}, t.text)
	case kindOpen:
		return !t.opensBlock()
	}
	return t.kind == kindString || t.kind == kindNumber || t.kind == kindRegexp
}

// arguments pushes a call's arguments, and the block that goes with them.
func (r *reader) arguments() {
	switch {
	case r.peek(0).is("("):
		r.within(r.brackets(), r.items)
	case r.dialect == &perl && r.peek(0).opensBlock():
		f := r.define(cursor{}, r.brackets())
		r.args = append(r.args, item{value: f})
		fallthrough
	case r.peek(0).startsArgument():
		for more := r.peek(0).startsArgument(); more && !r.spent(); more = r.accept(",") || r.dialect == &perl && r.peek(0).startsArgument() {
			r.item()
		}
	}
	if r.endBlocks && r.peek(0).opensBlock() {
		body, params := r.brackets(), cursor{}
		if body.accept("|") {
			params = body.until(func(t *token) bool { return t.is("|") })
		}
		r.args = append(r.args, item{value: r.define(params, body)})
	}
}

// call reads the arguments of v, or of v's method, and makes the call.
func (r *reader) call(v value, method string) value {
	base := len(r.args)
	r.args = append(r.args, item{value: v})
	r.arguments()
	c := &r.calls[r.depth]
	*c = call{name: method, args: r.args[base:]}
	v = r.dispatch(v, c)
	r.args = r.args[:base]
	return v
}

// dispatch makes a call whose first argument is what is called, or the receiver
// if the call has a name.
func (r *reader) dispatch(v value, c *call) value {
	if c.name != "" {
		r.noteCall(v, c)
		if v = r.handle(v); r.startsQuery(v, c.name) {
			v = value{name: typeService}
		}
		if c.args[0].value = v; r.deletesData(v, c) {
			return destroy(r, c)
		}
		if v.external() || v.name == typeList || v.name == typeFunction {
			if f := r.member(v, c.name); f.name == typeFunction || f.external() && (r.function(f.name) != nil || r.method(c.name) == nil) {
				c.name = ""
				return r.dispatch(f, c)
			}
		}
		return r.apply(r.method(c.name), c, v)
	}
	c.name, c.args = v.name, c.args[1:]
	r.noteCall(value{}, c)
	switch v = r.handle(v); {
	case v.name == typeFunction:
		return r.invoke(v.closure, c)
	case v.external():
		return r.apply(r.function(v.name), c, value{})
	}
	return r.apply(nil, c, v)
}

// apply calls f, which is nil if it is not known, and then the callbacks among
// its arguments. They are given the call's result.
func (r *reader) apply(f function, c *call, receiver value) value {
	var result value
	switch {
	case f != nil:
		result = f(r, c)
	case receiver.name == typeService && c.name == "create": // a new row is the script's own to delete
	case c.name == "where" && isSQL(receiver.text):
		result = receiver
	case receiver.name == typeRemote || receiver.name == typeDatabase || receiver.name == typeService:
		result = receiver
	case givenScratch(c): // a session or a connection, by a library that is not known
		result, r.inMemory = value{name: typeDatabase, text: markTemp}, true
	default:
		result = value{}.carrying(c.origin())
		r.forward(c)
	}
	for _, a := range c.args {
		switch {
		case a.name != typeFunction:
		case f == nil && receiver.name == "" && receiver.detail == nil || f == nil && a.closure.called:
			a.closure.missed, a.closure.started = true, a.closure.started || !r.idle && r.callsAtOnce(c)
		case !a.closure.called:
			r.unless(!awaitsEvent(c), func() { r.callBack(a.value, result) })
		}
	}
	return result
}

// forward follows a library function that is handed to an unknown one with its
// arguments, as in atexit.register(shutil.rmtree, path).
func (r *reader) forward(c *call) {
	for i, a := range c.args {
		if a.key == "" && a.external() && i+1 < len(c.args) && strings.Contains(a.name, ".") {
			if f := r.function(a.name); f != nil {
				f(r, &call{name: a.name, args: c.args[i+1:]})
			}
		}
	}
}

// callBack calls f, the script's or a library's, with v.
func (r *reader) callBack(f, v value) value {
	c := &call{name: f.name, args: []item{{value: v}}, callback: true}
	if f.name == typeFunction {
		return r.invoke(f.closure, c)
	}
	if known := r.function(f.name); known != nil {
		return known(r, c)
	}
	return value{}.carrying(v.from())
}
