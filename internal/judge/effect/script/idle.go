package script

import (
	"slices"
	"strings"
)

// unless reads code as idle, unless something is seen to lead to it.
func (r *reader) unless(reached bool, read func()) {
	outer := r.idle
	r.idle = outer || !reached
	read()
	r.idle = outer
}

// given reports whether the script's arguments may hold a word, in any spelling:
// reset_db, --reset-db or reset:db.
func (r *reader) given(word string) bool {
	plain := func(word string) string { return optionName(strings.ReplaceAll(word, ":", "")) }
	r.work += len(r.start.Args) / bytesAsWork
	word = plain(word)
	return r.vague || slices.ContainsFunc(r.start.Args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return plain(name) == word || plain(value) == word
	})
}

// isEntry reports whether a function that the script does not call is likely to
// be called for it: by convention, or as the subcommand that the arguments name.
func (r *reader) isEntry(name string) bool {
	for _, prefix := range []string{"", "cmd_", "do_", "command_"} {
		if word, ok := strings.CutPrefix(name, prefix); ok && word != "" && r.given(word) {
			return true
		}
	}
	return name == "main" || name == "handle" && r.indented && !r.serves
}

// immediate are the functions that call what they are handed without waiting for an event.
var immediate = strings.Fields(`run Fire transaction $transaction catch finally connect setTimeout setImmediate nextTick Promise Thread Process
	submit run_sync run_in_executor to_thread find_each find_in_batches in_batches each_slice times loop tap with_connection reduce
	serialize register retry`)

// callsAtOnce reports whether an unknown function calls the one that it is handed.
func (r *reader) callsAtOnce(c *call) bool {
	name := c.name[strings.LastIndexByte(c.name, '.')+1:]
	return slices.Contains(immediate, name) && (name != "register" || r.indented) || name == "action" && !r.otherCommand
}

// awaitsEvent reports whether a call only registers the function that it is handed.
func awaitsEvent(c *call) bool {
	return isRoute(c) || c.name == "use" || strings.HasSuffix(c.name, "set_defaults") || (c.name == "on" || c.name == "once") &&
		!slices.Contains([]string{"open", "connect", "connected", "ready", "data", "end", "exit"}, c.arg(1).text)
}

func isRoute(c *call) bool {
	switch c.name {
	case "route", "get", "post", "put", "patch", "delete", "all":
		return strings.HasPrefix(c.arg(1).text, "/")
	}
	return false
}

// noteCall takes note of what a call tells of the script's own functions.
func (r *reader) noteCall(receiver value, c *call) {
	name := c.name[strings.LastIndexByte(c.name, '.')+1:]
	switch r.noteOptions(name, receiver, c); {
	case isRoute(c), name == "listen", name == "createServer":
		r.serves = true
	case name == "describe" || name == "it" || name == "test":
		r.tests = r.tests || slices.ContainsFunc(c.args, func(a item) bool { return a.name == typeFunction })
	case name == "command" && c.arg(1).name == typeString:
		r.otherCommand = !r.mayBeGiven(c.arg(1)) && !c.enabled("isDefault")
	case name == "alias":
		r.otherCommand = r.otherCommand && !r.mayBeGiven(c.arg(1))
	case !r.idle && (receiver.name == "" || receiver.external()):
		// Objects are not followed, so any method of this name may be the one.
		for _, key := range []string{"self." + name, name} {
			if f := r.vars[key]; f.name == typeFunction && (key != name || r.endBlocks) {
				f.closure.started = true
			}
		}
	}
}

// class reads a class, from its keyword on.
func (r *reader) class() {
	header := r.until(func(t *token) bool { return t.opensBlock() || t.is(";") })
	for ; header.more(); header.pos++ {
		r.tests = r.tests || strings.HasSuffix(header.peek(0).text, "TestCase")
	}
	if r.dialect == &javascript && r.peek(0).opensBlock() {
		outer := r.inClass
		r.inClass = true
		r.maybe(r.brackets())
		r.inClass = outer
	}
}

// methodDefinition reads a method of a JavaScript class, and reports whether there is one.
func (r *reader) methodDefinition() bool {
	name := r.peek(0)
	if name.kind != kindName || !r.peek(1).is("(") {
		return false
	}
	ahead := r.cursor
	ahead.pos++
	params := ahead.brackets()
	if r.scan(&ahead, func(t *token) bool { return t.opensBlock() || t.is(";") }); !ahead.peek(0).opensBlock() {
		return false
	}
	r.cursor = ahead
	f := r.define(params, r.brackets())
	f.closure.name, f.closure.started = name.text, name.text == "constructor"
	r.bind("self."+name.text, f)
	r.bind("this."+name.text, f)
	return true
}
