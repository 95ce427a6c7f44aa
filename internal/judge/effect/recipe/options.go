package recipe

import (
	"slices"
	"strings"
)

// options are a command line, sorted into flags and operands.
type options struct {
	flags    map[string][]string
	operands []string
	// rest holds the words from the operand at which flags ended, or after "--".
	rest []string
}

// parseOptions reads words, of whose flags those in valued take a value. Flags
// end at the first operand for which last, if given, reports true.
func parseOptions(words []string, valued string, last func(operands []string) bool) options {
	o, takesValue := options{flags: map[string][]string{}}, strings.Fields(valued)
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, value, joined := strings.Cut(word, "=")
		switch {
		case word == "--":
			o.rest = words[i+1:]
			return o
		case len(word) < 2 || word[0] != '-':
			if o.operands = append(o.operands, word); last != nil && last(o.operands) {
				o.rest = words[i+1:]
				return o
			}
			continue
		case !joined && slices.Contains(takesValue, name) && i+1 < len(words):
			i++
			value = words[i]
		}
		o.flags[name] = append(o.flags[name], value)
	}
	return o
}

// has reports whether any of the flags is given, and not as false.
func (o options) has(names ...string) bool {
	return slices.ContainsFunc(o.values(names...), func(value string) bool { return value != "false" })
}

func (o options) values(names ...string) (all []string) {
	for _, name := range names {
		all = append(all, o.flags[name]...)
	}
	return all
}

// dir returns where the flags lead from dir, each starting from the one before.
func (o options) dir(dir string, names ...string) string {
	for _, name := range o.values(names...) {
		dir = locate(dir, name)
	}
	return dir
}

// unbundle splits short flags such as -sCdir into -s, -C and dir. The letters
// in valued take the rest of their word as a value.
func unbundle(words []string, valued string) (all []string) {
	for _, word := range words {
		if len(word) < 3 || word[0] != '-' || word[1] == '-' {
			all = append(all, word)
			continue
		}
		for i := 1; i < len(word); i++ {
			all = append(all, "-"+word[i:i+1])
			if strings.Contains(valued, word[i:i+1]) && i+1 < len(word) {
				all[len(all)-1] += "=" + word[i+1:]
				break
			}
		}
	}
	return all
}
