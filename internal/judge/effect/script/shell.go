package script

import "strings"

// translate writes text with literal for each literal part and mark for each
// mark, which it is given in the shell's spelling.
func translate(text string, literal, mark func(string) string) string {
	var b strings.Builder
	for text != "" {
		n := firstMark(text)
		if n != 0 {
			if n < 0 {
				n = len(text)
			}
			b.WriteString(literal(text[:n]))
			text = text[n:]
			continue
		}
		var spelling string
		spelling, text = spell(text)
		b.WriteString(mark(spelling))
	}
	return b.String()
}

// spell returns the shell's spelling of the mark that text starts with, and the rest.
func spell(text string) (spelling, rest string) {
	switch text[:1] {
	case markOpen:
		name, rest, _ := strings.Cut(text[1:], markClose)
		if name == "0" {
			return `"$(dirname "$0")"`, rest
		}
		if len(name) == 1 && isDigit(name[0]) {
			return `"${` + name + `:-$` + Unknown + `}"`, rest
		}
		if name == "" || !isName(name[0]) || nameEnd(name, 0) < len(name) {
			name = Unknown
		}
		return `"${` + name + `}"`, rest
	case markTemp:
		spelling = `"$(mktemp -d)"`
	case markStart:
		spelling = "."
	case markStar:
		spelling = "*"
	case markOne:
		spelling = "?"
	case markHidden:
		spelling = ".[!.]*"
	}
	return spelling, text[1:]
}

func same(s string) string { return s }

// shellWord returns text as one shell word.
func shellWord(text string) string {
	if text == "" {
		return "''"
	}
	return translate(text, func(s string) string {
		if strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./") == "" {
			return s
		}
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}, same)
}

// shellSource returns text that is shell source already, with its marks spelled
// outside whatever quotes they stand in.
func shellSource(text string) string {
	quote := ""
	return translate(text, func(s string) string {
		for i := 0; i < len(s); i++ {
			switch c := s[i : i+1]; {
			case c == `\` && quote != "'":
				i++
			case c == quote:
				quote = ""
			case quote == "" && (c == "'" || c == `"`):
				quote = c
			}
		}
		return s
	}, func(spelling string) string { return quote + spelling + quote })
}

// plain returns text with a question mark, which SQL takes for a value, for each mark.
func plain(text string) string {
	return translate(text, same, func(string) string { return "?" })
}

func unresolved(text string) bool { return strings.Contains(text, markOpen+"?") }

func temporary(text string) bool {
	return strings.HasPrefix(text, markTemp) && !strings.Contains(text, "..")
}

func pathOf(text string) Path {
	if temporary(text) {
		return Path{Word: shellWord(text), Temporary: true}
	}
	if strings.HasPrefix(text, markTemp) {
		text = "/tmp/" + markStar + text[1:]
	}
	word := shellWord(text)
	return Path{Word: word, Unresolved: strings.Contains(word, "${"+Unknown+"}")}
}
