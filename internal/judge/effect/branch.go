package effect

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/judge/effect/disk"
)

// chain follows commands joined by && and ||. Each is followed as if it ran.
func (sh *shell) chain(c *syntax.BinaryCmd, input string) string {
	stmts, ops := flatten(c, syntax.AndStmt, syntax.OrStmt)
	from := len(sh.effects)
	var output strings.Builder
	sh.print(&output, sh.stmt(stmts[0], input))
	// ran is the shell in which all has gone well so far; skipped are the
	// states in which the chain may end besides.
	ran, skipped := sh, []*shell(nil)
	for i, stmt := range stmts[1:] {
		or, certain := ops[i] == syntax.OrStmt, ran.status == yes || ran.status == no
		switch {
		case or && ran.status == yes, !or && ran.status == no:
			continue
		case or && ran.status != no:
			sh.mask(from)
			from = len(sh.effects)
			skipped = append(skipped, ran.otherwise(stmt, input, &output))
			ran.status = likely
			continue
		case ran.status == maybe && ran == sh:
			ran, skipped = sh.branch(), append(skipped, sh.fork())
		}
		sh.print(&output, ran.stmt(stmt, input))
		if ran == sh && !certain {
			sh.left = 0 // what follows the chain still runs if this was not reached
		}
	}
	if len(skipped) > 0 {
		sh.join(append([]*shell{ran}, skipped...)...)
		sh.stayed, sh.status = ran.stayed, maybe
	}
	return output.String()
}

// otherwise follows what comes after ||, in a branch that it returns.
func (sh *shell) otherwise(stmt *syntax.Stmt, input string, output *strings.Builder) *shell {
	branch := sh.branch()
	if sh.stayed != "" {
		branch.dir, branch.stayed = sh.stayed, ""
	}
	sh.print(output, branch.stmt(stmt, input))
	if branch.left != 0 {
		branch.left = exited
	}
	sh.stayed = ""
	return branch
}

func (sh *shell) conditional(c *syntax.IfClause, input string) string {
	var output strings.Builder
	var branches []*shell
	for ; c != nil; c = c.Else {
		from, before := len(sh.effects), sh.dir
		sh.status = yes
		for _, stmt := range c.Cond {
			sh.print(&output, sh.stmt(stmt, input))
		}
		sh.mask(from)
		status := sh.status
		if status == yes && len(branches) == 0 {
			return output.String() + sh.stmts(c.Then, input)
		}
		if status != no {
			branch := sh.branch()
			sh.print(&output, branch.stmts(c.Then, input))
			branches = append(branches, branch)
		}
		if sh.dir, sh.stayed = before, ""; status == yes {
			break
		}
	}
	if c == nil {
		branches = append(branches, sh.fork())
	}
	sh.join(branches...)
	return output.String()
}

func (sh *shell) cases(c *syntax.CaseClause, input string) string {
	word := sh.word(c.Word, expand.Literal)
	var output strings.Builder
	branches := []*shell{}
	for _, item := range c.Items {
		match := no
		for _, pattern := range item.Patterns {
			if p := sh.word(pattern, expand.Literal); !known(p + word) {
				match = maybe
			} else if match == no && disk.Match(p, word) {
				match = yes
			}
		}
		switch match = sh.decided(match); {
		case match == yes && len(branches) == 0 && item.Op == syntax.Break:
			return sh.stmts(item.Stmts, input)
		case match != no, len(branches) > 0:
			branch := sh.branch()
			sh.print(&output, branch.stmts(item.Stmts, input))
			branches = append(branches, branch)
		}
	}
	sh.join(append(branches, sh.fork())...)
	return output.String()
}

// decided returns the result of a test if a branch may be left out for it.
func (sh *shell) decided(result truth) truth {
	if sh.stored && !sh.looping {
		return result
	}
	sh.doubted = sh.doubted || result != maybe
	return maybe
}

func (sh *shell) testExpr(expr syntax.TestExpr, cfg *expand.Config) truth {
	operand := func(x syntax.TestExpr) string {
		if word, ok := x.(*syntax.Word); ok {
			if value, err := expand.Literal(cfg, word); err == nil && !disk.IsPattern(value) {
				return value
			}
		}
		return sh.unknown("…")
	}
	switch x := expr.(type) {
	case *syntax.BinaryTest:
		return test([]string{operand(x.X), x.Op.String(), operand(x.Y)})
	case *syntax.UnaryTest:
		return test([]string{x.Op.String(), operand(x.X)})
	}
	return maybe
}

// test returns the result of a comparison of known strings.
func test(args []string) truth {
	var holds bool
	switch {
	case slices.ContainsFunc(args, func(arg string) bool { return !known(arg) }):
		return maybe
	case len(args) == 2 && (args[0] == "-z" || args[0] == "-n"):
		holds = args[1] == "" == (args[0] == "-z")
	case len(args) == 3 && slices.Contains([]string{"=", "==", "!=", "-eq", "-ne"}, args[1]):
		holds = args[0] == args[2] == (args[1] != "!=" && args[1] != "-ne")
	default:
		return maybe
	}
	if holds {
		return yes
	}
	return no
}
