package redact

import (
	"slices"
	"strings"
)

// Limits on following a shell's variables.
const (
	maxVariables = 16
	maxUses      = 8 // of each
)

// secretVariables finds the values of the shell variables that are used where a
// secret belongs, whatever their names.
func secretVariables(s string) []Span {
	if !strings.Contains(s, "$") {
		return nil
	}
	var values []Span
	expanded := s
	for i := next(s, 0, '='); i >= 0 && len(values) < maxVariables; i = next(s, i+1, '=') {
		name := s[word.before(s, i):i]
		if name == "" || name[0] == '-' {
			continue
		}
		a := wordAt(s, i+1)
		i = max(i, a.end-1)
		if value := a.text(s); len(value) >= minPassword && len(value) <= maxValue && !reference(value) {
			values = append(values, Span{a.start, a.end, hintPassword.kind()})
			expanded = expand(expanded, name, value)
		}
	}
	if expanded == s {
		return nil
	}
	secrets := findAsWritten(expanded, true)
	return slices.DeleteFunc(values, func(v Span) bool {
		return !slices.ContainsFunc(secrets, func(secret Span) bool { return expanded[secret.Start:secret.End] == s[v.Start:v.End] })
	})
}

// expand puts a variable's value in the place of its first uses.
func expand(s, name, value string) string {
	parts := strings.SplitN(strings.Replace(s, "${"+name+"}", value, maxUses), "$"+name, maxUses+1)
	for i := 1; i < len(parts); i++ {
		if c := at(parts[i], 0); alnum.has(c) || c == '_' {
			parts[i] = "$" + name + parts[i] // a longer name
		} else {
			parts[i] = value + parts[i]
		}
	}
	return strings.Join(parts, "")
}
