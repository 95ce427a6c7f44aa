package recipe

import (
	"slices"
	"strings"
)

// cutLine returns the first line of text, with those that a backslash joins to it.
func cutLine(text string) (line, rest string) {
	for end := 0; ; end++ {
		i := strings.IndexByte(text[end:], '\n')
		if i < 0 {
			return text, ""
		}
		end += i
		if backslashes := end - len(strings.TrimRight(text[:end], `\`)); backslashes%2 == 0 {
			return text[:end], text[end+1:]
		}
	}
}

func joinContinued(line string) string {
	parts := strings.Split(line, "\\\n")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.Join(parts, " ")
}

func withoutComment(line string) string {
	for from := 0; ; from++ {
		i := indexOutside(line[from:], "#")
		if from += i; i < 0 {
			return strings.ReplaceAll(line, `\#`, "#")
		}
		if from == 0 || line[from-1] != '\\' {
			return strings.ReplaceAll(strings.TrimSpace(line[:from]), `\#`, "#")
		}
	}
}

// cutWord returns the first word of a line, which a bracket may end.
func cutWord(line string) (word, rest string) {
	if i := strings.IndexAny(line, " \t("); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// cutModifiers takes export and its kin off the start of a line.
func cutModifiers(line string) (rest string, modifiers []string) {
	for {
		word, rest := cutWord(line)
		if !slices.Contains([]string{"export", "override", "private"}, word) || rest != "" && strings.ContainsAny(rest[:1], "=:+?") {
			return line, modifiers
		}
		line, modifiers = rest, append(modifiers, word)
	}
}

// cutAssignment reads NAME = VALUE, with any of make's operators.
func cutAssignment(line string) (name, op, value string, ok bool) {
	i := indexOutside(line, "=:;")
	if i < 0 {
		return "", "", "", false
	}
	end := len(line) - len(strings.TrimLeft(line[i:], ":"))
	if end == len(line) || line[end] != '=' {
		return "", "", "", false
	}
	if i > 0 && i == end && strings.ContainsAny(line[i-1:i], "+?!") {
		i--
	}
	return strings.TrimSpace(line[:i]), line[i : end+1], strings.TrimSpace(line[end+1:]), true
}

// cutDefinition returns the lines up to the endef that closes a define.
func cutDefinition(text string) (body, rest string) {
	open, end := 1, 0
	for line := range strings.Lines(text) {
		switch word, _ := cutWord(strings.TrimSpace(line)); word {
		case "define":
			open++
		case "endef":
			if open--; open == 0 {
				return strings.TrimSuffix(text[:end], "\n"), text[end+len(line):]
			}
		}
		end += len(line)
	}
	return text, ""
}

// indexOutside returns where the first of chars is outside any $(reference), or -1.
func indexOutside(text, chars string) int {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '$' && i+1 < len(text):
			i = referenceEnd(text, i+1)
		case strings.IndexByte(chars, text[i]) >= 0:
			return i
		}
	}
	return -1
}

// referenceEnd returns the index of the last byte of the reference whose first
// byte after the dollar is at start. That is len(text) if it is never closed.
func referenceEnd(text string, start int) int {
	opener, closer := text[start], byte(')')
	if opener == '{' {
		closer = '}'
	} else if opener != '(' {
		return start
	}
	for i, open := start, 0; i < len(text); i++ {
		switch text[i] {
		case opener:
			open++
		case closer:
			if open--; open == 0 {
				return i
			}
		}
	}
	return len(text)
}

// splitArguments cuts text at commas outside brackets, into at most n parts if n is positive.
func splitArguments(text string, n int) (parts []string) {
	start, open := 0, 0
	for i := 0; i < len(text) && len(parts) != n-1; i++ {
		switch c := text[i]; {
		case c == '(' || c == '{':
			open++
		case c == ')' || c == '}':
			open--
		case c == ',' && open <= 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// matchPattern returns what the % in a pattern stands for in word.
func matchPattern(pattern, word string) (stem string, ok bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	if !wild {
		return "", pattern == word
	}
	if stem, ok = strings.CutPrefix(word, prefix); ok {
		stem, ok = strings.CutSuffix(stem, suffix)
	}
	return stem, ok
}
