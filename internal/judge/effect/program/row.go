package program

import (
	"fmt"
	"slices"
	"strings"
)

// A row says what a program does when its conditions hold.
type row struct {
	conditions  []condition
	steps       []step
	what, safer string
	// also reports that later rows are still tried.
	also bool
}

// A condition is on the next operand, which it uses up, or else on a selection.
type condition struct {
	patterns []string
	on       selector
	not      bool
	// skip lets other operands come first.
	skip bool
}

// match returns the command without the operands that the row names.
func (r *row) match(c command) (command, bool) {
	all := c.operands
	for i := range r.conditions {
		cond := &r.conditions[i]
		if cond.on != nil {
			if cond.on.any(&c, cond.patterns) == cond.not {
				return c, false
			}
			continue
		}
		for cond.skip && len(c.operands) > 0 && !matchAny(cond.patterns, c.operands[0].text) {
			c.operands = c.operands[1:]
		}
		if len(c.operands) == 0 || !matchAny(cond.patterns, c.operands[0].text) {
			return c, false
		}
		c.next, c.operands = c.operands[0].at+1, c.operands[1:]
	}
	for _, used := range all[:min(len(all)-len(c.operands), maxSubcommand)] {
		c.subcommand += " " + used.text
	}
	return c, true
}

// maxSubcommand is the most words that a reading's name takes from one row.
const maxSubcommand = 5

func matchAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return match(p, s) })
}

// match reports whether s fits a pattern in which * is any text and ? any byte.
// A lower-case letter in the pattern fits either case.
func match(pattern, s string) bool {
	p, i, star, resume := 0, 0, -1, 0
	for i < len(s) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			if p == len(pattern)-1 {
				return true
			}
			star, resume = p, i
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == s[i] || 'A' <= s[i] && s[i] <= 'Z' && pattern[p] == s[i]+'a'-'A'):
			p++
			i++
		case star >= 0:
			resume++
			p, i = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// A compiler turns the text of rows into parts of one table.
type compiler struct {
	*catalog
	table *table
}

func (k compiler) row(when, then string) (row, error) {
	var r row
	when, r.also = strings.CutPrefix(when, "+ ")
	for word := range strings.FieldsSeq(when) {
		cond, err := k.condition(word)
		if err != nil {
			return r, err
		}
		if cond.on == nil && !slices.ContainsFunc(r.conditions, func(c condition) bool { return c.on == nil }) {
			for _, p := range cond.patterns {
				k.table.subcommands[p] = true
			}
		}
		r.conditions = append(r.conditions, cond)
	}
	then, quoted, _ := strings.Cut(then, `"`)
	r.what, r.safer, _ = strings.Cut(strings.TrimSuffix(quoted, `"`), `" "`)
	for then = strings.TrimSpace(then); then != ""; then = strings.TrimSpace(then) {
		name, rest, _ := strings.Cut(then, " ")
		args := ""
		if strings.Contains(name, "(") {
			name, rest, _ = strings.Cut(then, "(")
			args, rest, _ = strings.Cut(rest, ")")
		}
		s, err := k.step(name, strings.Fields(args))
		if err != nil {
			return r, err
		}
		r.steps, then = append(r.steps, s), rest
	}
	return r, nil
}

func (k compiler) condition(word string) (cond condition, err error) {
	word, cond.not = strings.CutPrefix(word, "!")
	word, cond.skip = strings.CutPrefix(word, "...")
	if !isSelector(word) {
		if cond.not {
			return cond, fmt.Errorf("write !$1=%s", word)
		}
		cond.patterns, err = k.patterns(word)
		return cond, err
	}
	word, patterns, limited := strings.Cut(word, "=")
	if cond.on, err = k.selector(word); limited && err == nil {
		cond.patterns, err = k.patterns(patterns)
	}
	return cond, err
}

// patterns splits alternatives, and puts a set's members in place of its name.
func (k compiler) patterns(text string) ([]string, error) {
	var all []string
	for p := range strings.SplitSeq(text, "|") {
		if strings.HasPrefix(p, "%") {
			if p = k.sets[p]; p == "" {
				return nil, fmt.Errorf("no such set in %s", text)
			}
		}
		all = append(all, strings.Split(p, "|")...)
	}
	return all, nil
}
