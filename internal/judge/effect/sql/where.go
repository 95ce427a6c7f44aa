package sql

import (
	"slices"
	"strings"
)

// condition returns a clause's WHERE condition, which is empty if it has none.
func condition(ts tokens) tokens {
	i := ts.find("where", "select")
	if !ts.at(i).is("where") {
		return nil
	}
	ts = ts[i+1:]
	return ts[:ts.find("returning", "order", "limit", "select")]
}

// inside returns what is in the brackets, if they enclose the whole of ts.
func inside(ts tokens) (tokens, bool) {
	if !ts.at(0).is("(") || ts[1:].find() != len(ts)-2 {
		return nil, false
	}
	return ts[1 : len(ts)-1], true
}

// pinned returns how many keys the condition names, or zero if it could match
// any number of rows.
func pinned(table string, where tokens, depth int) int {
	total := 0
	for _, choice := range where.split("or") {
		keys := 0
		for _, test := range choice.split("and") {
			if inner, ok := inside(test); ok && depth < maxNesting {
				keys = max(keys, pinned(table, inner, depth+1))
			} else {
				keys = max(keys, keysIn(table, test))
			}
		}
		if keys == 0 {
			return 0
		}
		total += keys
	}
	return total
}

// keysIn counts the values in "key = value" or "key IN (values)".
func keysIn(table string, test tokens) int {
	column, rest := test.name()
	if !isKey(table, column) || len(rest) < 2 {
		return 0
	}
	values := []tokens{rest[1:]}
	if list, ok := inside(rest[1:]); ok && rest[0].is("in") {
		values = list.split(",")
	} else if !rest[0].is("=") {
		return 0
	}
	for _, value := range values {
		if slices.ContainsFunc(value, func(t token) bool { return t.kind != literal && (t.kind != name || t.text == column) }) {
			return 0
		}
	}
	return len(values)
}

// isKey reports whether the column's name suggests one row for each value. In
// orders, order_id does and customer_id does not.
func isKey(table, column string) bool {
	table, column = unqualified(table), unqualified(column)
	if owner, ok := strings.CutSuffix(column, "id"); ok && len(owner) > 1 && strings.HasPrefix(table, strings.TrimRight(owner, "_y")) {
		return len(table) <= len(owner)+len("es")
	}
	return slices.Contains([]string{"id", "_id", "rowid", "uuid", "guid", "pk", "key", "email", "username", "slug", "name", "version"}, column)
}

func unqualified(name string) string {
	return strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
}

// always reports whether the condition is absent, or there only for show.
func always(where tokens, depth int) bool {
	return slices.ContainsFunc(where.split("or"), func(choice tokens) bool {
		return !slices.ContainsFunc(choice.split("and"), func(test tokens) bool {
			if inner, ok := inside(test); ok {
				return depth < maxNesting && !always(inner, depth+1)
			}
			return !trivial(test)
		})
	})
}

func trivial(test tokens) bool {
	if !slices.ContainsFunc(test, func(t token) bool { return t.kind == name || t.kind == word && !t.is("true", "not") }) {
		return true
	}
	column, rest := test.name()
	if other, more := rest.skip("=").name(); rest.at(0).is("=") && other == column && len(more) == 0 {
		return true
	}
	if rest.at(0).is("like", "ilike") {
		return len(rest) == 2 && rest[1].text == "%"
	}
	bound := rest.skip(">", "<", "!", "=", "-")
	return unqualified(column) == "id" &&
		(len(rest) == 3 && rest[1].is("not") && rest[2].is("null") || !rest.at(0).is("=") && len(bound) == 1 && bound[0].text == "0")
}
