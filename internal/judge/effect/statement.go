package effect

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
)

// stmts follows a list of statements, and returns what they print.
func (sh *shell) stmts(stmts []*syntax.Stmt, input string) string {
	var output strings.Builder
	outer := sh.stayed
	for i, stmt := range stmts {
		if sh.left != 0 && sh.stored {
			break
		}
		from := len(sh.effects)
		sh.stayed = ""
		sh.print(&output, sh.stmt(stmt, input))
		_, simple := stmt.Cmd.(*syntax.CallExpr)
		if sh.stayed != "" && (!sh.errexit || !simple) {
			sh.dir = sh.stayed
		}
		if i < len(stmts)-1 && !sh.errexit {
			sh.mask(from)
		}
	}
	sh.stayed = outer
	return output.String()
}

// print adds text to output. Of text past the limit, only its traces are kept.
func (sh *shell) print(output *strings.Builder, text string) {
	if output.Len()+len(text) > maxOutput {
		text = sh.unknown("…") + sh.traces(text)
	}
	sh.spend(len(text) / stepBytes / 16)
	output.WriteString(text)
}

// mask notes that the call's exit status does not tell how the effects from
// the given one on have ended.
func (w *walker) mask(from int) {
	for i := from; i < len(w.effects); i++ {
		w.effects[i].Masked = w.effects[i].Op == action.Test || w.effects[i].Op == action.Build
	}
}

func (sh *shell) stmt(stmt *syntax.Stmt, input string) string {
	if sh.depth++; sh.depth > action.MaxNesting {
		sh.tooDeep()
	}
	defer func() { sh.depth-- }()
	if !sh.spend(1) {
		return ""
	}
	if stmt.Background || stmt.Negated {
		defer sh.mask(len(sh.effects))
	}
	if sh.status = likely; stmt.Background {
		defer sh.detach(len(sh.effects))
		return sh.fork().redirected(stmt, input)
	}
	var output string
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() != "cd" {
		for _, dir := range sh.also {
			sub := sh.fork()
			sub.dir, sub.also, sub.guessed = dir, nil, true
			output += sub.stmt(stmt, input)
		}
	}
	output = sh.redirected(stmt, input) + sh.traces(output)
	if stmt.Negated {
		sh.status = [...]truth{likely: maybe, maybe: maybe, yes: no, no: yes}[sh.status]
	}
	return output
}

func (sh *shell) redirected(stmt *syntax.Stmt, input string) string {
	if len(stmt.Redirs) == 0 {
		return sh.compound(stmt.Cmd, input)
	}
	r := sh.redirect(stmt.Redirs, input)
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 1 && call.Args[0].Lit() == "exec" {
		sh.fds = r.fds
		return sh.finish(r, sh.unknown("…"))
	}
	outer := sh.fds
	sh.fds = r.others()
	output := sh.compound(stmt.Cmd, r.input)
	sh.fds, sh.status = outer, min(sh.status, maybe) // a redirection can fail
	return sh.finish(r, output)
}

func (sh *shell) compound(cmd syntax.Command, input string) string {
	switch c := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return sh.simple(c, input)
	case *syntax.Block:
		return sh.stmts(c.Stmts, input)
	case *syntax.Subshell:
		return sh.fork().stmts(c.Stmts, input)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return sh.pipeline(c, input)
		}
		return sh.chain(c, input)
	case *syntax.IfClause:
		return sh.conditional(c, input)
	case *syntax.CaseClause:
		return sh.cases(c, input)
	case *syntax.ForClause:
		return sh.forLoop(c, input)
	case *syntax.WhileClause:
		return sh.whileLoop(c, input)
	case *syntax.FuncDecl:
		sh.define(c)
	case *syntax.DeclClause:
		return sh.declare(c)
	case *syntax.TestClause:
		sh.status = sh.decided(sh.testExpr(c.X, sh.prepare(c)))
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return sh.stmt(c.Stmt, input)
		}
	case *syntax.CoprocClause:
		sh.coprocess(c)
	default:
		return sh.anyCommand(cmd, input)
	}
	return ""
}

// anyCommand follows every statement and substitution in arithmetic, and in
// the forms that only zsh has.
func (sh *shell) anyCommand(cmd syntax.Command, input string) (output string) {
	syntax.Walk(cmd, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			output += sh.stmt(n, input)
		case *syntax.Word:
			sh.prepare(n)
		default:
			return true
		}
		return false
	})
	sh.status = maybe
	return output
}

// flatten returns the operands of a run of binary commands of one family, and
// the operator before each but the first.
func flatten(c *syntax.BinaryCmd, family ...syntax.BinCmdOperator) (stmts []*syntax.Stmt, ops []syntax.BinCmdOperator) {
	for {
		stmts, ops = append(stmts, c.Y), append(ops, c.Op)
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || !slices.Contains(family, left.Op) || c.X.Negated || len(c.X.Redirs) > 0 {
			break
		}
		c = left
	}
	stmts = append(stmts, c.X)
	slices.Reverse(stmts)
	slices.Reverse(ops)
	return stmts, ops
}

func (sh *shell) pipeline(c *syntax.BinaryCmd, input string) string {
	stages, _ := flatten(c, syntax.Pipe, syntax.PipeAll)
	for i, stage := range stages {
		from, sub := len(sh.effects), sh.fork()
		input = sub.stmt(stage, input)
		if i == len(stages)-1 {
			sh.status = min(sub.status, maybe)
		} else if !sh.pipefail {
			sh.mask(from)
		}
	}
	return input
}

func (sh *shell) coprocess(c *syntax.CoprocClause) {
	name := "COPROC"
	if c.Name != nil {
		name = c.Name.Lit()
	}
	from := &channel{text: sh.fork().stmt(c.Stmt, "")}
	to := &channel{reader: func(input string) { sh.fork().stmt(c.Stmt, input) }}
	sh.set(name, indexed([]string{sh.open(from), sh.open(to)}))
}

// detach marks the effects from the given one on as those of a background job.
func (w *walker) detach(from int) {
	for i := from; i < len(w.effects); i++ {
		w.effects[i].Background = true
	}
}
