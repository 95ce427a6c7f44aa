// Package find reads the command line of find, and works out which files it
// would act on.
package find

import (
	"slices"
	"strconv"
	"strings"
)

// A Query is one use of find.
type Query struct {
	// Roots are the starting points, as written.
	Roots []string
	// Actions are what it does with the files that it finds.
	Actions []*Action
	// Names are the patterns of its -name tests, if every file that it acts on
	// has to match one of them.
	Names []string
	// Narrow reports that it may leave out some regular file under its roots.
	Narrow bool

	minDepth, maxDepth int
	follow             bool
	expr               *node
	args               []string // what is left to parse
}

// An Action is -print, -delete, -exec or one of their kin.
type Action struct {
	Delete bool
	// Command is what -exec runs, with "{}" for the file.
	Command []string
	// Output is the file that -fprint writes.
	Output string
}

// Prints reports whether the action prints the files' names.
func (a *Action) Prints() bool { return !a.Delete && a.Command == nil && a.Output == "" }

// A node is an operator with its operands, a test with its argument, or an action.
type node struct {
	op       string
	arg      string
	operands []*node
	action   *Action
}

// maxGroups is how deeply parentheses and negations are followed.
const maxGroups = 100

// Parse reads find's arguments, without the program's name.
func Parse(args []string) *Query {
	q := &Query{maxDepth: -1}
	for len(args) > 0 && (slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "-s", "-d", "-f", "--"}, args[0]) || strings.HasPrefix(args[0], "-O")) {
		q.follow = q.follow || args[0] == "-L" || args[0] == "-H"
		args = args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "(" && args[0] != "!" {
		q.Roots, args = append(q.Roots, args[0]), args[1:]
	}
	if q.Roots == nil {
		q.Roots = []string{"."}
	}
	q.args = args
	q.expr = &node{op: "-a"}
	for len(q.args) > 0 {
		q.expr.operands = append(q.expr.operands, q.or(0))
		q.take() // a stray ")"
	}
	if q.Actions == nil {
		q.expr.operands = append(q.expr.operands, q.act(&Action{}))
	}
	q.Names, _ = q.expr.names()
	return q
}

func (q *Query) take() string {
	if len(q.args) == 0 {
		return ""
	}
	arg := q.args[0]
	q.args = q.args[1:]
	return arg
}

func (q *Query) or(depth int) *node {
	or, and := &node{op: "-o"}, &node{op: "-a"}
	for len(q.args) > 0 && q.args[0] != ")" {
		switch q.args[0] {
		case "-o", "-or", ",":
			q.take()
			or.operands, and = append(or.operands, and), &node{op: "-a"}
		case "-a", "-and":
			q.take()
		default:
			and.operands = append(and.operands, q.primary(depth))
		}
	}
	or.operands = append(or.operands, and)
	return or
}

func (q *Query) primary(depth int) *node {
	switch op := q.take(); op {
	case "(", "!", "-not":
		if depth == maxGroups {
			return &node{op: "?"}
		}
		if op != "(" {
			return &node{op: "!", operands: []*node{q.primary(depth + 1)}}
		}
		defer q.take()
		return q.or(depth + 1)
	case "-delete":
		return q.act(&Action{Delete: true})
	case "-exec", "-execdir", "-ok", "-okdir":
		return q.act(&Action{Command: q.command()})
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		return q.act(&Action{Output: q.take()})
	case "-printf":
		q.take()
		return q.act(&Action{})
	case "-print", "-print0", "-ls":
		return q.act(&Action{})
	case "-maxdepth":
		if n, err := strconv.Atoi(q.take()); err == nil {
			q.maxDepth, q.Narrow = n, true
		}
	case "-mindepth":
		q.minDepth, _ = strconv.Atoi(q.take())
	case "-depth", "-xdev", "-mount", "-noleaf", "-daystart", "-true", "-follow":
	case "-type":
		n := &node{op: op, arg: q.take()}
		q.Narrow = q.Narrow || n.arg != "f"
		return n
	default:
		q.Narrow = true
		n := &node{op: op}
		if !slices.Contains(bareTests, op) {
			n.arg = q.take()
		}
		return n
	}
	return &node{op: "-a"}
}

var bareTests = []string{"-prune", "-empty", "-false", "-quit", "-readable", "-writable", "-executable", "-nouser", "-nogroup"}

func (q *Query) command() []string {
	command := []string{}
	for len(q.args) > 0 {
		arg := q.take()
		if arg == ";" || arg == "+" && len(command) > 0 && command[len(command)-1] == "{}" {
			break
		}
		command = append(command, arg)
	}
	return command
}

func (q *Query) act(a *Action) *node {
	q.Actions = append(q.Actions, a)
	return &node{action: a}
}

// names returns patterns of which a file must match one before n acts on it
// or holds for it, if there are such.
func (n *node) names() ([]string, bool) {
	var all []string
	switch n.op {
	case "-name", "-iname":
		return []string{n.arg}, true
	case "-a":
		for _, operand := range n.operands {
			if names, ok := operand.names(); ok || operand.acts() {
				return names, ok
			}
		}
	case "-o":
		for _, operand := range n.operands {
			names, ok := operand.names()
			if !ok {
				return nil, false
			}
			all = append(all, names...)
		}
	}
	return all, all != nil
}

func (n *node) acts() bool { return n.action != nil || slices.ContainsFunc(n.operands, (*node).acts) }
