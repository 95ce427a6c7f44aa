package script

import "strings"

// bounded gives up a text that has too many choices, or too long ones.
func bounded(text string) string {
	if len(text) > maxChoiceText || strings.Count(text, markOr) >= maxChoices {
		return hole
	}
	return text
}

// each applies f to each text that text may be.
func each(text string, f func(string) string) string {
	if !strings.Contains(text, markOr) {
		return f(text)
	}
	choices, size := strings.Split(text, markOr), 0
	for i, choice := range choices {
		choices[i] = f(choice)
		if size += len(choices[i]); size > maxChoiceText {
			return hole
		}
	}
	return bounded(strings.Join(choices, markOr))
}

// pairs applies f to each pair of texts that a and b may be.
func pairs(a, b string, f func(a, b string) string) string {
	if (strings.Count(a, markOr)+1)*(strings.Count(b, markOr)+1) > maxChoices || len(a)+len(b) > maxText {
		return hole
	}
	return each(a, func(x string) string { return each(b, func(y string) string { return f(x, y) }) })
}

func concat(a, b string) string {
	return pairs(a, b, func(a, b string) string { return a + b })
}

// under returns the path b as seen from the directory a.
func under(a, b string) string {
	return pairs(a, b, func(a, b string) string {
		switch {
		case a == "":
			return b
		case len(b) > 1 && b[:1] == markOpen && b[1] >= '1' && b[1] <= '9': // an argument may be absolute or not
			return hole
		case absolute(b):
			return b
		}
		return strings.TrimSuffix(a, "/") + "/" + b
	})
}

// absolute takes a variable at the start of a path for an absolute directory.
func absolute(path string) bool {
	return path != "" && (path[0] == '/' || path[:1] == markTemp || path[:1] == markStart || path[:1] == markOpen && path[1] != '?')
}

func parent(path string) string {
	return each(path, func(path string) string {
		i := strings.LastIndexByte(strings.TrimSuffix(path, "/"), '/')
		switch last := path[i+1:]; {
		case last == markTemp:
			return "/tmp"
		case last == ".." || last == "." || strings.Contains(last, markOpen) || last == markStart:
			return path + "/.."
		case i < 0:
			return "."
		}
		return path[:max(i, 1)]
	})
}

func expandHome(path string) string {
	return each(path, func(path string) string {
		if path == "~" || strings.HasPrefix(path, "~/") {
			return variable("HOME") + path[1:]
		}
		return path
	})
}

// globbed turns a pattern's wildcards into marks.
func globbed(pattern string) string {
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '*':
			b.WriteString(markStar)
		case c == '?' && (i == 0 || pattern[i-1] != markOpen[0]):
			b.WriteString(markOne)
		case c == '[' || c == '{':
			for i+1 < len(pattern) && pattern[i] != c+2 && !isMark(pattern[i+1]) { // ] and } come two after [ and {
				i++
			}
			b.WriteString(markStar)
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}
