package script

import (
	"slices"
	"strconv"
	"strings"
)

// postfix reads the calls, members and subscripts after v, which is the
// variable called holder if that is not empty.
func (r *reader) postfix(v value, holder string) value {
	for next := ""; !r.spent(); holder, next = next, "" {
		switch t := r.peek(0); {
		case t.kind == kindMark && t.text == r.memberMark() && r.peek(1).kind == kindName:
			owner, name := v, r.peek(1).text
			r.pos += 2
			after := r.pos
			if v = r.attribute(v, name, holder); v.name == typeList && owner.external() && r.pos == after {
				next = owner.name + "." + name
			}
		case t.kind == kindString && t.quoting&dollar != 0 && (v.name == typeDatabase || v.name == typeService):
			r.pos++
			v = query(r, &call{name: "sql", args: []item{{value: v}, {value: r.stringValue(t)}}})
		case t.kind == kindString && t.quoting&dollar != 0 && v.external():
			r.pos++ // a tagged template
			v = r.dispatch(v, &call{args: []item{{value: v}, {value: r.stringValue(t)}}})
		case t.kind == kindMark && t.text == "->" && r.sigils:
			r.pos++
		case t.kind != kindOpen:
			return v
		case t.text == "(" && (!t.spaced || !v.textual()):
			v = r.call(v, "")
		case t.text == "[" && (!t.spaced || !r.bareCalls), t.text == "{" && !t.spaced && r.sigils && holder != "":
			v = r.subscript(v, holder)
		default:
			return v
		}
	}
	return v
}

// attribute reads what follows v.name.
func (r *reader) attribute(v value, name, holder string) value {
	if r.peek(0).is("(") || r.bareCalls && r.startsCall(name) {
		if v.name == typeList && holder != "" && slices.Contains([]string{"append", "push", "add", "extend", "insert"}, name) {
			added := r.collection()
			if name != "extend" && added.name == typeList && !r.indented {
				added = added.element()
			}
			r.grow(holder, v, added)
			return value{}
		}
		return r.call(v, name)
	}
	if t := r.peek(0); t.is("=") && v.external() {
		v, _ = r.assignment(v.name + "." + name)
		return v
	} else if t.is("=") {
		return r.store(v, holder, name)
	}
	return r.member(v, name)
}

// grow joins two lists in the variable holder. That is no assignment: it
// outlives the block or the call that does it.
func (r *reader) grow(holder string, a, b value) {
	delete(r.switches, holder)
	r.vars[r.slot(holder)] = r.add(a, b)
}

// store reads the value that is assigned to a key of the variable holder.
func (r *reader) store(v value, holder, key string) value {
	r.pos++
	stored := r.expression()
	r.noteDatabase(key, stored)
	switch {
	case v.name == typeEnv:
		r.bind(envPrefix+key, stored)
	case v.name == typeOptions:
		r.addOption(key, option{flags: []string{}, fallback: stored, unsure: true})
	case v.name == typeList && holder != "":
		r.grow(holder, listOf([]item{{key, stored}}), v)
	}
	return stored
}

func (r *reader) subscript(v value, holder string) value {
	var key value
	if r.sigils && r.peek(1).kind == kindName && isName(r.peek(1).text[0]) && r.peek(2).kind == kindClose {
		key = str(r.brackets().tokens[r.pos-2].text)
	} else if r.peek(1).kind == kindMark {
		r.collection()
	} else if items := r.collection().list(); len(items) == 1 && items[0].key == "" {
		key = items[0].value
	}
	if r.peek(0).is("=") {
		return r.store(v, holder, key.String())
	}
	name, known := key.literal()
	n, err := strconv.Atoi(name)
	switch {
	case known && v.name == "sys.modules":
		return r.module(name)
	case v.name == "Dir":
		return glob(r, &call{args: []item{{value: key}}})
	case known && err == nil:
		return r.nth(v, n)
	case known:
		return r.member(v, name)
	case v.name == typeList:
		return values(v).element()
	}
	return value{}.carrying(v.from())
}

func (r *reader) nth(v value, n int) value {
	if arg, ok := argument(v, n); ok && r.dialect != &awk {
		return arg
	}
	switch items := v.list(); {
	case len(items) == 1 && items[0].key == "":
		return items[0].value // one item may stand for many
	case n >= 0 && n < len(items) && items[0].key == "":
		return items[n].value
	case r.dialect == &perl && n == 0 && v.textual():
		return v
	}
	return value{}.carrying(v.from())
}

// collection reads a list, a dictionary or a bracketed expression.
func (r *reader) collection() value {
	if r.peek(0).kind != kindOpen {
		return r.expression()
	}
	round, base := r.peek(0).is("("), len(r.args)
	generated := r.within(r.brackets(), r.items)
	items := r.args[base:]
	r.args = r.args[:base]
	if generated.name == typeList {
		return generated
	}
	if round && len(items) == 1 && items[0].key == "" && (!r.indented || !r.tokens[r.pos-2].is(",")) {
		return items[0].value
	}
	return listOf(slices.Clone(items))
}

// items pushes each item of the range on the stack of arguments. If the range is
// a comprehension, it also returns the list.
func (r *reader) items() value {
	if r.indented {
		if v, ok := r.comprehension(); ok {
			r.args = append(r.args, item{value: v})
			return v
		}
	}
	for r.more() && !r.spent() {
		start := r.pos
		if t := r.peek(0); t.is(",") || t.is(";") {
			r.pos++
		} else if r.item(); r.pos == start {
			r.pos++
		}
	}
	return value{}
}

// item pushes the next item on the stack of arguments, with its key if it has one.
func (r *reader) item() {
	key, first := "", r.peek(0)
	if sign := r.peek(1); sign.kind == kindMark && first.kind != kindOpen &&
		(sign.text == ":" || sign.text == "=" && r.indented || sign.text == "=>" && r.dialect != &javascript) {
		if key = first.text; sign.text == ":" && r.indented && first.kind == kindName {
			key = r.lookup(key).String()
		} else if first.kind == kindString {
			key = r.stringValue(first).String()
		}
		r.pos += 2
	}
	v := r.expression()
	if v.name == typeList && (first.is("*") || first.is("...") || r.dialect == &perl && !first.is("[") && !first.is("{") && !strings.HasPrefix(first.text, "$")) {
		r.args = append(r.args, v.items...)
		r.work += len(v.items)
		return
	}
	r.args = append(r.args, item{key, v})
}
