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

	read     map[reading]bool
	written  map[string]bool // unresolved paths that the script wrote
	database value           // the one that the script sets up for its framework
	inMemory bool            // it opens a database in memory
	shell    bool            // it starts an interactive shell,
	exposed  string          // and this call opened a socket or took root's identity

	start       Start
	vague       bool                // not all of the command line is known
	options     map[string][]option // by the name that the script finds them under
	valuedFlags []string
	operands    int  // how many are declared
	decorated   bool // options reach functions as parameters, as click's do
	hasHelp     bool // the parser answers --help,
	ended       bool // and has done so

	switches      map[string]wordSet // variables whose values come from start
	idle          bool               // see Step.Idle
	inClass       bool               // a class's members are being read
	inSwitch      *switchState
	otherCommand  bool // the subcommand that was declared last is not the one given
	serves, tests bool // the script has routes, or test cases

	depth, work, allowance int
	lost                   bool // a limit was passed
}

// until counts the tokens that it passes as work, since they will be read again.
func (r *reader) until(stops func(*token) bool) cursor { return r.scan(&r.cursor, stops) }

func (r *reader) scan(c *cursor, stops func(*token) bool) cursor {
	return c.until(func(t *token) bool {
		r.work++
		return stops(t)
	})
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
	if r.spent() {
		return value{}
	}
	r.charge(src)
	tokens := r.lex(src, r.spare)
	r.spare = tokens[len(tokens):]
	return r.within(cursor{tokens, 0, len(tokens)}, read)
}

// A change is a variable as it was before an assignment.
type change struct {
	name  string
	old   value
	fresh bool // it had no value
}

// slot returns where a variable is kept. Perl's @a and $a[0] are one variable.
func (r *reader) slot(name string) string {
	if r.sigils && strings.HasPrefix(name, "@") {
		return "$" + name[1:]
	}
	return name
}

func (r *reader) bind(name string, v value) {
	if v.name == "" && isHandleName(name) {
		v.name = typeService
	}
	if !v.textual() && v.id == 0 {
		r.unknowns++
		v.id = r.unknowns
	}
	delete(r.switches, name)
	name = r.slot(name)
	old, ok := r.vars[name]
	r.changes = append(r.changes, change{name, old, !ok})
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
		if r.work++; c.fresh {
			continue
		}
		r.charge(c.old.text)
		r.charge(r.vars[c.name].text)
		v := either(c.old, r.vars[c.name])
		r.work += len(v.list())
		if r.vars[c.name] = v; r.spent() {
			return
		}
	}
}
