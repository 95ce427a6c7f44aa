package script

import "strings"

// first returns its first argument: it is a conversion that changes nothing that matters.
func first(_ *reader, c *call) value { return c.arg(0) }

// opaque returns a value that says nothing of its arguments, such as their length.
func opaque(*reader, *call) value { return value{} }

func toString(_ *reader, c *call) value {
	v := c.arg(0)
	if v.textual() {
		v.name = typeString
	}
	return v
}

func getenv(r *reader, c *call) value {
	name, ok := c.arg(0).literal()
	if !ok {
		return value{}
	}
	return r.env(name)
}

func loadModule(r *reader, c *call) value {
	name, ok := c.arg(0).literal()
	if !ok {
		return value{}
	}
	if isURL(name) {
		r.evaluates(c, origin{outside: fromDownload})
	}
	return r.module(name)
}

func getattr(r *reader, c *call) value {
	if name, ok := c.arg(1).literal(); ok {
		return r.member(c.arg(0), name)
	}
	return value{}
}

func sprintf(r *reader, c *call) value {
	return r.format(c.arg(0), "%", &call{args: c.args[min(1, len(c.args)):]})
}

func formatMethod(r *reader, c *call) value {
	return r.format(c.arg(0), "{", &call{args: c.args[1:]})
}

// joinItems takes a separator and a list, in either order.
func joinItems(r *reader, c *call) value {
	separator, all := c.arg(0), c.arg(1)
	switch {
	case separator.name == typePath:
		return joinPath(r, c)
	case separator.name == typeList:
		separator, all = all, separator
	case r.dialect == &perl:
		all = list(c.positional(1)...)
	}
	if text, ok := separator.literal(); ok && all.name == typeList {
		return r.joinWith(text, (&call{args: all.items}).positional(0))
	}
	return value{}.carrying(c.origin())
}

func split(r *reader, c *call) value {
	if v := c.arg(0); v.name == typeString && (!c.has(1) || c.arg(1).text == " ") && !unresolved(v.text) {
		r.charge(v.text)
		return fields(v.text)
	}
	return value{}.carrying(c.origin())
}

// replace renames a path, or replaces text in a string.
func replace(r *reader, c *call) value {
	if receiver := c.arg(0).name; len(c.args) == 2 && (receiver == typePath || r.indented && c.arg(1).name == typePath) {
		return moveFile(r, c)
	}
	text, ok1 := c.arg(0).literal()
	old, ok2 := c.arg(1).literal()
	replacement, ok3 := c.arg(2).literal()
	if !ok1 || !ok2 || !ok3 || len(text)*(1+len(replacement)) > maxText {
		return value{}.carrying(c.origin())
	}
	return r.build(typeString, strings.ReplaceAll(text, old, replacement), c.arg(0), value{})
}

func trim(r *reader, c *call) value {
	if v := c.arg(0); v.name == typeString && !c.has(1) {
		return r.build(typeString, strings.TrimSpace(v.text), v, value{})
	}
	return value{}.carrying(c.origin())
}

// mapItems calls a function with each element of a list. They come in either order.
func mapItems(r *reader, c *call) value {
	f, all := c.arg(1), c.arg(0)
	if r.dialect == &php && all.name == typeString { // a function, by its name
		return list(r.callBack(value{name: all.text}, f.element()))
	}
	if all.name == typeFunction || all.external() && r.function(all.name) != nil {
		f, all = all, list(c.positional(0)...).element()
		if f.external() {
			all = c.arg(1)
		}
	}
	return list(r.callBack(f, all.each()))
}

// eachItem calls a function with each element of a list, and returns the list.
func eachItem(r *reader, c *call) value {
	mapItems(r, c)
	if c.arg(0).name == typeFunction {
		return list(list(c.positional(0)...).element().element())
	}
	return c.arg(0)
}

func filterItems(r *reader, c *call) value {
	all := eachItem(r, c)
	if f := c.arg(1); f.name == typeFunction && c.arg(0).element().text == anyEntry {
		if name, v, ok := r.narrowed(f.closure.body); ok && f.closure.params.peek(0).is(name) {
			return list(v)
		}
	}
	return all
}

// then is a promise's, and passes its value through the function.
func then(r *reader, c *call) value { return r.callBack(c.arg(1), c.arg(0)) }

// listen gives a stream's data to a listener.
func listen(_ *reader, c *call) value {
	if v := c.arg(0); v.name == typeRemote {
		return v
	}
	return value{}.carrying(c.origin())
}

// dictionary returns a function of a dictionary that is known to be one.
func dictionary(f func(value) value) function {
	return func(_ *reader, c *call) value {
		if v := c.arg(0); v.name == typeList {
			return f(v)
		}
		return value{}.carrying(c.origin())
	}
}

func keyed(v value) value {
	all := make([]value, len(v.items))
	for i, it := range v.items {
		if it.key == "" {
			all[i] = list(value{}, it.value)
		} else {
			all[i] = list(str(it.key), it.value)
		}
	}
	return list(all...)
}

func keys(_ *reader, c *call) value {
	if v := c.arg(0); v.name == typeList {
		return v
	}
	return value{}
}

// unique stands for a random or clock-made part of a name. Nothing that exists
// has that name, whatever it turns out to be.
const unique = "unique-name"

func enumerate(_ *reader, c *call) value { return list(list(value{}, c.arg(0).element())) }

// shift is Perl's, which with no argument takes the function's own.
func shift(r *reader, c *call) value {
	if len(c.args) > 0 {
		return c.arg(0).element()
	}
	if all := r.lookup("@_"); !all.external() {
		return all.element()
	}
	return value{}
}
