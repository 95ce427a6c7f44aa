// Package sed finds the commands in a sed script that use a file or run a
// program. Its cost is linear in the script.
package sed

import (
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Command reads or writes the file that Text names, or runs Text. A Run
// without Text runs the lines that are being edited.
type Command struct {
	Op   action.Op
	Text string
}

// Read returns the commands of a script, up to the first that sed would refuse.
func Read(script string) []Command {
	var found []Command
	for rest := script; rest != ""; {
		letter := rest[0]
		switch rest = rest[1:]; letter {
		case '/':
			rest = past(rest, '/', true)
		case '\\':
			rest = pastParts(rest, 1, true)
		case 'y':
			rest = pastParts(rest, 2, false)
		case 's':
			rest = pastParts(rest, 2, true)
			flags := rest[:len(rest)-len(strings.TrimLeft(rest, "gpiImMe0123456789"))]
			if rest = rest[len(flags):]; strings.Contains(flags, "e") {
				found = append(found, Command{Op: action.Run})
			}
		case 'a', 'i', 'c', '#':
			rest = past(rest, '\n', false)
		case ':', 'b', 't', 'T':
			rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != ';' && r != '\n' })
		case 'r', 'R', 'w', 'W', 'e':
			var text string
			text, rest, _ = strings.Cut(rest, "\n")
			if text = strings.TrimSpace(text); text != "" || letter == 'e' {
				found = append(found, Command{ops[strings.IndexByte("rRwWe", letter)], text})
			}
		default:
			if !strings.ContainsRune("0123456789$,~+!IM{}; \t\n=dDgGhHlnNpPqQxzF", rune(letter)) {
				return found
			}
		}
	}
	return found
}

var ops = [...]action.Op{action.Read, action.Read, action.Write, action.Write, action.Run}

// pastParts returns what follows n parts, whose delimiter begins the text.
func pastParts(text string, n int, pattern bool) string {
	if text == "" {
		return ""
	}
	rest := text[1:]
	for i := range n {
		rest = past(rest, text[0], pattern && i == 0)
	}
	return rest
}

// past returns what follows the next delimiter that is not escaped or, in a
// pattern, between brackets.
func past(text string, delimiter byte, pattern bool) string {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == delimiter:
			return text[i+1:]
		case c == '\\':
			i++
		case c == '[' && pattern && i+2 < len(text):
			i = closing(text, i)
		}
	}
	return ""
}

// closing returns where the brackets that open at i close, or the text's length.
func closing(text string, i int) int {
	named := text[i+1:i+3] == "[:" // as in [[:alpha:]_]
	for i += 2; i < len(text); i++ {
		switch {
		case text[i] == ']' && !named:
			return i
		case text[i] == ']', strings.HasPrefix(text[i:], "[:"):
			named = text[i] == '['
		}
	}
	return i
}
