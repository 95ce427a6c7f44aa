package script

import (
	"slices"
	"strings"
)

// A wordSet is every text that an expression may have in this run, going
// by the command line and the environment. One with no words is false or unset.
type wordSet struct {
	words []string
	// known is false for every form of expression that is not understood in full.
	known bool
	// outside reports that the words depend on how the script is started.
	outside bool
}

func (s wordSet) isFalse() bool {
	return s.known && !slices.ContainsFunc(s.words, func(word string) bool { return word != "" })
}

func (s wordSet) or(t wordSet) wordSet {
	words := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.words, t.words))))
	return wordSet{words, s.known && t.known && len(words) <= maxChoices, s.outside || t.outside}
}

// meets returns the result of a comparison, which is known only if it is false.
func (s wordSet) meets(t wordSet, match func(a, b string) bool) wordSet {
	// What is unset equals the empty string in some languages.
	holds := slices.Contains(s.words, "") && t.outside || slices.Contains(t.words, "") && s.outside ||
		slices.ContainsFunc(s.words, func(a string) bool {
			return slices.ContainsFunc(t.words, func(b string) bool { return match(strings.ToLower(a), strings.ToLower(b)) })
		})
	return wordSet{known: s.known && t.known && !holds, outside: s.outside || t.outside}
}

func equal(a, b string) bool { return a == b }

func partOf(a, b string) bool { return strings.Contains(b, a) }

// maxCondition is how many tokens an expression may have to be worked out.
const maxCondition = 48

// mayHold reports false only for a condition that is shown to be false by how
// the script is started.
func (r *reader) mayHold(condition cursor) bool {
	s := r.wordsOf(condition)
	return !s.outside || !s.isFalse()
}

// cut splits a range at the first of the operators that is outside brackets.
func (c cursor) cut(operators ...string) (before, after cursor, found bool) {
	before = c.until(func(t *token) bool { return slices.ContainsFunc(operators, t.is) })
	found = c.more()
	c.pos++
	return before, c, found
}

func (r *reader) wordsOf(c cursor) wordSet {
	if !c.more() || c.end-c.pos > maxCondition {
		return wordSet{}
	}
	if c.end-c.pos > 2 {
		if s, ok := r.wordsOfOperation(c); ok {
			return s
		}
	}
	var s wordSet
	switch t := c.peek(0); {
	case t.kind == kindString && (t.quoting&interpolated == 0 || !strings.ContainsAny(t.text, "${@")), t.kind == kindNumber:
		s = wordSet{words: []string{t.text}, known: true}
		c.pos++
	case t.is("("), t.is("["):
		s = r.wordsOf(c.brackets())
	case t.kind == kindName:
		s = r.wordsOfName(&c)
	}
	for s.known && c.more() {
		switch method := c.peek(1).text; {
		case c.peek(0).is("["):
			c.skip()
		case !c.accept(".") || !c.accept(method):
			return wordSet{}
		case c.peek(0).is("(") && slices.Contains([]string{"includes", "include?", "startswith", "startsWith"}, method):
			s = r.wordsOf(c.brackets()).meets(s, partOf)
		case !slices.Contains([]string{"slice", "lower", "toLowerCase", "downcase", "first", "shift"}, method):
			return wordSet{}
		case c.peek(0).is("("):
			c.skip()
		}
	}
	return s
}

// wordsOfOperation works out a range that has an operator, the loosest first.
func (r *reader) wordsOfOperation(c cursor) (wordSet, bool) {
	if a, b, ok := c.cut(","); ok {
		return r.wordsOf(a).or(r.wordsOf(b)), true
	}
	if a, rest, ok := c.cut("if"); ok {
		_, b, _ := rest.cut("else")
		return r.wordsOf(a).or(r.wordsOf(b)), true
	}
	if _, rest, ok := c.cut("?"); ok {
		a, b, _ := rest.cut(":")
		return r.wordsOf(a).or(r.wordsOf(b)), true
	}
	if a, b, ok := c.cut("or", "||", "??"); ok {
		return r.wordsOf(a).or(r.wordsOf(b)), true
	}
	if a, b, ok := c.cut("and", "&&"); ok {
		return wordSet{known: !r.mayHold(a) || !r.mayHold(b), outside: true}, true
	}
	if a, b, ok := c.cut("==", "===", "eq"); ok {
		return r.wordsOf(a).meets(r.wordsOf(b), equal), true
	}
	if a, b, ok := c.cut("in"); ok {
		return r.wordsOf(a).meets(r.wordsOf(b), partOf), true
	}
	return wordSet{}, false
}

// wordsOfName reads a variable, the command line, an option or a variable of the environment.
func (r *reader) wordsOfName(c *cursor) wordSet {
	name := c.peek(0).text
	c.pos++
	if s, ok := r.switches[name]; ok {
		return s
	}
	v := r.lookup(name)
	for v.external() && c.peek(0).is(".") && !slices.Contains(argumentLists, v.name) {
		v = r.lookup(v.name + "." + c.peek(1).text)
		c.pos += 2
	}
	if strings.HasSuffix(v.name, ".opts") && c.peek(0).is("(") {
		c.skip()
		v.name = typeOptions
	}
	switch {
	case slices.Contains(argumentLists, v.name):
		return wordSet{words: append([]string{r.start.Name}, r.start.Args...), known: !r.vague && len(r.start.Args) < maxChoices, outside: true}
	case v.name != typeEnv && v.name != typeOptions && v.name != "os.getenv" && v.name != "getenv":
		return wordSet{}
	}
	// The key is a member, a subscript, or an argument that a default may follow.
	key, s := c.peek(1), wordSet{known: true}
	if c.accept(".") {
		c.pos++
	}
	if c.peek(0).kind == kindOpen && (key.kind != kindName || key.is("get") || key.is("fetch")) {
		first, rest, more := c.brackets().cut(",")
		if key = first.peek(0); key.kind != kindString || first.end-first.pos > 1 {
			return wordSet{}
		}
		if more {
			s = r.wordsOf(rest)
		}
	}
	if v.name == typeOptions {
		words, known := r.optionWords(key.text)
		return s.or(wordSet{words, known, true})
	}
	text, known := r.start.Getenv(key.text)
	if _, assigned := r.vars[envPrefix+key.text]; assigned || !known || key.kind != kindName && key.kind != kindString {
		return wordSet{}
	}
	if s.outside = true; text != "" {
		s.words = append(s.words, text)
	}
	return s
}

// argumentLists are the names under which scripts find their command line.
var argumentLists = strings.Fields(`sys.argv process.argv Deno.args Bun.argv ARGV $ARGV @ARGV $argv`)

// assign binds a variable, and takes note if all its values so far come from how the script is started.
func (r *reader) assign(name string, v value, expression cursor) {
	s := r.wordsOf(expression)
	if earlier, ok := r.switches[name]; ok {
		s = s.or(earlier)
	} else if _, bound := r.vars[r.slot(name)]; bound {
		s.known = false
	}
	if r.bind(name, v); s.known && s.outside {
		if r.switches == nil {
			r.switches = map[string]wordSet{}
		}
		r.switches[name] = s
	}
}

// choice reads a switch on an argument, and reports whether there is one.
func (r *reader) choice() bool {
	ahead := r.cursor
	ahead.pos++
	subject := r.scan(&ahead, func(t *token) bool { return t.opensBlock() || t.is(";") || t.is("=") })
	s := r.wordsOf(subject)
	if !s.known || !s.outside || !ahead.peek(0).opensBlock() {
		return false
	}
	r.within(subject, r.statements)
	r.cursor = ahead
	outer := r.inSwitch
	r.inSwitch = &switchState{subject: s, idle: r.idle}
	r.unless(true, func() { r.maybe(r.brackets()) })
	r.inSwitch = outer
	return true
}

// A switchState is what is known of the switch whose cases are being read.
type switchState struct {
	subject wordSet
	idle    bool // the switch itself is
	// running is where the case before this one starts, if it may run.
	running int
}

// arm reads the labels of a case. Its statements are idle unless a label may
// fit, or the case before it may run on into it.
func (r *reader) arm() bool {
	s := r.inSwitch
	reached := s.running > 0 && s.running <= r.pos && !r.indented && !slices.ContainsFunc(r.tokens[s.running:r.pos], func(t token) bool {
		return t.is("break") || t.is("return") || t.is("exit")
	})
	for r.accept("case") || r.accept("default") {
		label := r.until(func(t *token) bool { return t.is(":") || t.opensBlock() })
		reached = reached || !s.subject.meets(r.wordsOf(label), equal).known
		r.accept(":")
		r.accept(";")
	}
	if s.running = 0; reached {
		s.running = r.pos
	}
	r.idle = s.idle || !reached
	return true
}
