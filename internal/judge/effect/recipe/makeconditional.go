package recipe

import "strings"

// truth is what is known of a condition. The order makes min an "and".
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// A branch is the present part of an open conditional.
type branch struct {
	// taken says whether this part is read, and left whether a later one can be.
	taken, left truth
}

// taken says whether make reads the present line.
func (m *makefile) taken() truth {
	if len(m.branches) == 0 {
		return yes
	}
	return m.branches[len(m.branches)-1].taken
}

// conditional reads ifeq, else, endif and their kin, and reports whether the line is one.
func (m *makefile) conditional(keyword, rest string) bool {
	left, open := m.taken(), len(m.branches)
	switch keyword {
	case "ifeq", "ifneq", "ifdef", "ifndef":
	case "else", "endif":
		if open == 0 {
			return true
		}
		if left, m.branches = m.branches[open-1].left, m.branches[:open-1]; keyword == "endif" {
			return true
		}
		keyword, rest = cutWord(rest)
	default:
		return false
	}
	holds := no
	if left != no {
		holds = m.holds(keyword, rest)
	}
	m.branches = append(m.branches, branch{taken: min(left, holds), left: min(left, yes-holds)})
	return true
}

func (m *makefile) holds(keyword, rest string) truth {
	switch keyword {
	case "ifneq", "ifndef":
		return yes - m.holds("if"+keyword[len("ifn"):], rest)
	case "ifdef":
		v, defined := m.find(strings.TrimSpace(m.expand(rest)))
		if !m.sys.Known(v.value) || !defined && m.incomplete {
			return maybe
		}
		return truthOf(v.value != "")
	case "ifeq":
		a, b, ok := comparands(rest)
		if a, b = m.expand(a), m.expand(b); !ok || !m.sys.Known(a+b) {
			return maybe
		}
		return truthOf(a == b)
	}
	return yes // a plain else
}

// comparands reads (a,b) or "a" "b".
func comparands(text string) (a, b string, ok bool) {
	if len(text) < 2 {
		return "", "", false
	}
	if text[0] == '(' {
		parts := splitArguments(text[1:len(text)-1], 2)
		return strings.TrimSpace(parts[0]), strings.TrimSpace(parts[len(parts)-1]), len(parts) == 2
	}
	a, b, ok = strings.Cut(text[1:], text[:1])
	return a, strings.Trim(strings.TrimSpace(b), `"'`), ok
}
