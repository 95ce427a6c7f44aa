package effect

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
)

func (sh *shell) forLoop(c *syntax.ForClause, input string) string {
	loop, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		counted := c.Loop.(*syntax.CStyleLoop)
		sh.prepare(counted)
		if counted.Cond == nil {
			sh.endless(c.Do)
		}
		return sh.repeat(nil, c.Do, input)
	}
	items := sh.value("@").List
	if loop.InPos.IsValid() {
		items = sh.globAll(sh.fields(loop.Items))
	}
	return sh.each(items, func(item string) string {
		if loop.Name != nil {
			sh.set(loop.Name.Value, scalar(item))
		}
		return sh.stmts(c.Do, input)
	})
}

// maxNamed is how many items can be said to be named one by one.
const maxNamed = 10

// each does a round for each item. Past the limit, one more round stands for
// all that are left.
func (sh *shell) each(items []string, round func(item string) string) string {
	if len(items) > maxRounds {
		rest := &listing{names: items[maxRounds:]}
		items = append(items[:maxRounds:maxRounds], sh.add(hole{label: "…", files: rest}))
	}
	var output strings.Builder
	outer := sh.sweeping
	for _, item := range items {
		sh.sweeping = outer || !known(item) || len(items) > maxNamed
		sh.print(&output, round(item))
	}
	sh.status, sh.sweeping = likely, outer
	return output.String()
}

func (sh *shell) whileLoop(c *syntax.WhileClause, input string) string {
	if len(c.Cond) > 0 && always(c.Cond[len(c.Cond)-1], !c.Until) {
		sh.endless(c.Do)
	}
	if !mentions(c.Cond, "read") || input == "" {
		return sh.repeat(c.Cond, c.Do, input)
	}
	return sh.each(sh.lines(input), func(line string) string {
		return sh.stmts(c.Cond, line) + sh.stmts(c.Do, "")
	})
}

// repeat follows a loop whose rounds cannot be counted. A second round sees
// what the first has left in variables.
func (sh *shell) repeat(cond, body []*syntax.Stmt, input string) string {
	var output string
	defer sh.mask(len(sh.effects))
	for range 2 {
		round := sh.fork()
		round.looping = true
		output = round.stmts(cond, input) + round.stmts(body, input)
		sh.join(sh.fork(), round)
		if len(round.vars) == 0 || sh.looping {
			break
		}
	}
	return output
}

// always reports whether a condition is constant, with the given result.
func always(cond *syntax.Stmt, result bool) bool {
	result = result != cond.Negated
	switch c := cond.Cmd.(type) {
	case *syntax.CallExpr:
		var words []string
		for _, word := range c.Args {
			words = append(words, word.Lit())
		}
		if !result {
			return slices.Equal(words, []string{"false"})
		}
		return slices.Contains([]string{"true", ":", "[ 1 ]", "[ true ]", "test 1"}, strings.Join(words, " ")) ||
			len(words) == 5 && words[0] == "[" && words[1] != "" && words[3] != "" && test(words[1:4]) == yes
	case *syntax.TestClause:
		word, ok := c.X.(*syntax.Word)
		return result && ok && word.Lit() != ""
	case *syntax.ArithmCmd:
		word, ok := c.X.(*syntax.Word)
		return result && ok && word.Lit() == "1"
	}
	return false
}

// endless looks for processes that pile up in the body of a loop without end.
func (sh *shell) endless(body []*syntax.Stmt) {
	paced := slices.ContainsFunc(body, func(stmt *syntax.Stmt) bool { return !stmt.Background && mentions([]*syntax.Stmt{stmt}, "sleep") })
	if paced || mentions(body, "break", "exit", "return", "read") {
		return
	}
	waits := slices.ContainsFunc(body, func(stmt *syntax.Stmt) bool { return commandName(stmt) == "wait" }) && !mentions(body, "disown")
	for _, stmt := range body {
		_, subshell := stmt.Cmd.(*syntax.Subshell)
		// A subshell's jobs are not its parent's to wait for.
		if (subshell && !mentions([]*syntax.Stmt{stmt}, "wait") || !subshell && !waits) && contains(stmt, background) {
			sh.forkBomb("a loop")
			return
		}
	}
}

func (sh *shell) forkBomb(via string) {
	sh.emit(action.Effect{Op: action.Wipe, Via: via, What: "start processes without end", Safer: "Start a fixed number, and wait for them."})
}

func background(stmt *syntax.Stmt) bool {
	_, coprocess := stmt.Cmd.(*syntax.CoprocClause)
	return stmt.Background || coprocess
}

func commandName(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// contains reports whether stmt, or a statement inside it, is as wanted.
func contains(stmt *syntax.Stmt, wanted func(*syntax.Stmt) bool) (found bool) {
	for node := range syntax.Preorder(stmt) {
		if inner, ok := node.(*syntax.Stmt); ok && wanted(inner) {
			return true
		}
	}
	return false
}

// mentions reports whether the statements run a command of one of the names.
func mentions(stmts []*syntax.Stmt, names ...string) bool {
	return slices.ContainsFunc(stmts, func(stmt *syntax.Stmt) bool {
		return contains(stmt, func(inner *syntax.Stmt) bool { return slices.Contains(names, commandName(inner)) })
	})
}

// A function is a shell function or an alias.
type function struct {
	body    *syntax.Stmt
	running bool
}

func (sh *shell) define(c *syntax.FuncDecl) {
	if c.Name == nil { // zsh runs a function without a name at once
		sh.stmt(c.Body, "")
		return
	}
	if sh.functions == nil {
		sh.functions = map[string]*function{}
	}
	sh.functions[c.Name.Value] = &function{body: c.Body}
}

// invoke follows a call of a function, but not its calls of itself.
func (sh *shell) invoke(f *function, args []string, input string) string {
	if f.running {
		if multiplies(f.body) {
			sh.forkBomb("the function " + args[0])
		}
		return sh.unknown("…")
	}
	params, shadowed := sh.params, sh.shadowed
	f.running, sh.shadowed = true, map[string]expand.Variable{}
	sh.params = slices.Concat([]string{sh.value("0").Str}, args[1:])
	output := sh.stmt(f.body, input)
	maps.Copy(sh.vars, sh.shadowed)
	f.running, sh.params, sh.shadowed = false, params, shadowed
	if sh.status = likely; sh.left == returned {
		sh.left = 0
	}
	return output
}

// multiplies reports whether the body of a function that calls itself starts
// processes, and has no condition to end on.
func multiplies(body *syntax.Stmt) bool {
	forks := false
	decides := contains(body, func(stmt *syntax.Stmt) bool {
		switch c := stmt.Cmd.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause:
			return true
		case *syntax.BinaryCmd:
			forks = true
			return c.Op == syntax.AndStmt || c.Op == syntax.OrStmt
		}
		forks = forks || stmt.Background
		return commandName(stmt) == "sleep"
	})
	return forks && !decides
}
