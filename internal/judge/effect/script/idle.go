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
	return isRoute(c) || c.name == "use" || (c.name == "on" || c.name == "once") &&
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
	switch name := c.name[strings.LastIndexByte(c.name, '.')+1:]; {
	case isRoute(c), name == "listen", name == "createServer":
		r.serves = true
	case name == "describe" || name == "it" || name == "test":
		r.tests = r.tests || slices.ContainsFunc(c.args, func(a item) bool { return a.name == typeFunction })
	case name == "command" && c.arg(1).name == typeString:
		word, _, _ := strings.Cut(c.arg(1).text, " ")
		r.otherCommand = !r.given(word)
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

// maxCondition is how many tokens are searched for the command line.
const maxCondition = 32

// commandLine holds the names under which scripts find their arguments and environment.
var commandLine = strings.Fields(`argv ARGV $ARGV $argv parse_args parseArgs args opts options flags env environ getenv ENV $ENV`)

// wordsSought returns the words that an expression looks for on the command
// line, and whether it looks there at all.
func (r *reader) wordsSought(tokens []token) (words []string, looks bool) {
	if len(tokens) > maxCondition {
		return nil, false
	}
	for i, t := range tokens {
		inherited, holds := r.switches[t.text]
		switch {
		case t.kind == kindString:
			words = append(words, t.text)
		case t.kind != kindName:
		case holds || slices.Contains(commandLine, t.text):
			words, looks = append(words, inherited...), true
		case i > 1 && tokens[i-1].is(".") && (i+1 == len(tokens) || !tokens[i+1].is("(")):
			words = append(words, t.text) // as in args.reset
		}
	}
	return words, looks
}

// noteSwitch takes note of a variable whose value comes from the command line.
func (r *reader) noteSwitch(name string, expression []token) {
	words, looks := r.wordsSought(expression)
	if !looks || slices.ContainsFunc(expression, isNegation) || len(words) > maxCondition {
		delete(r.switches, name)
		return
	}
	if r.switches == nil {
		r.switches = map[string][]string{}
	}
	r.switches[name] = words
}

// isNegation reports whether a token can make a condition hold when a word is not given.
func isNegation(t token) bool {
	return t.kind != kindString && slices.Contains([]string{"not", "!", "!=", "!==", "ne", "None", "undefined", "false", "False", "length", "len"}, t.text)
}

// mayHold reports false for a condition that needs a word which the script is not given.
func (r *reader) mayHold(condition []token) bool {
	words, looks := r.wordsSought(condition)
	if !looks || len(words) == 0 || slices.ContainsFunc(condition, isNegation) {
		return true
	}
	return slices.ContainsFunc(words, r.given)
}

// choice reads a switch on an argument, and reports whether there is one.
func (r *reader) choice() bool {
	ahead := r.cursor
	ahead.pos++
	subject := r.scan(&ahead, func(t *token) bool { return t.opensBlock() || t.is(";") || t.is("=") })
	if _, looks := r.wordsSought(r.tokens[subject.pos:subject.end]); !looks || !ahead.peek(0).opensBlock() {
		return false
	}
	r.within(subject, r.statements)
	r.cursor = ahead
	inSwitch, idle := r.inSwitch, r.switchIdle
	r.inSwitch, r.switchIdle = true, r.idle
	r.unless(true, func() { r.maybe(r.brackets()) })
	r.inSwitch, r.switchIdle = inSwitch, idle
	return true
}

// arm reads the labels of a case. Its statements are idle unless one of them is given.
func (r *reader) arm() bool {
	reached := false
	for r.accept("case") || r.accept("default") {
		label := r.until(func(t *token) bool { return t.is(":") || t.opensBlock() })
		words, _ := r.wordsSought(r.tokens[label.pos:label.end])
		reached = reached || len(words) == 0 || slices.ContainsFunc(words, r.given)
		r.accept(":")
		r.accept(";")
	}
	r.idle = r.switchIdle || !reached
	return true
}
