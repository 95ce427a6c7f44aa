package program

import "strings"

// A command is the words after a program's name, sorted into flags and operands.
type command struct {
	words    []string
	flags    []flag
	operands []operand
	// subcommand holds the operands that a row has named, each after a space,
	// and next is the index of the word that follows them.
	subcommand string
	next       int
}

// A flag has the first of the names that its table gives it.
type flag struct {
	name, value string
	at          int
}

type operand struct {
	text string
	at   int
}

// parse sorts words the way the table's program does.
func (t *table) parse(words []string, outer []flag) command {
	c := command{words: words, flags: outer, operands: make([]operand, 0, len(words))}
	open := true // whether a word can still be a flag
	for i := 0; i < len(words); i++ {
		word, before := words[i], len(c.flags)
		switch {
		case open && word == "--":
			open = false
		case open && word == "-h" && i == len(words)-1 && t.hasSubcommands():
			c.flags = append(c.flags, flag{name: "--help", at: i})
		case open && len(word) > 1 && (word[0] == '-' || word[0] == '+' && t.plus):
			i = t.parseFlag(&c, i)
			open = len(c.flags) == before || !t.flags[c.flags[len(c.flags)-1].name].final
		case i == 0 && t.bare:
			i = t.parseBare(&c)
		case t.pairs && strings.Contains(word, "="):
			name, value, _ := strings.Cut(word, "=")
			c.flags = append(c.flags, flag{"--" + name, value, i})
		default:
			c.operands = append(c.operands, operand{word, i})
			open = open && len(c.operands) != t.leading
		}
	}
	return c
}

// parseFlag reads the flag or bundle at i, and returns the last word that it used.
func (t *table) parseFlag(c *command, i int) int {
	name, value, joined := strings.Cut(c.words[i], "=")
	if t.single && strings.HasPrefix(name, "--") {
		name = name[1:]
	}
	spec, known := t.flags[name]
	if !t.single && c.words[i][1] != '-' && (!known || len(name) == 2) {
		return t.parseBundle(c, i)
	}
	if !known {
		spec, known = t.complete(name)
	}
	at := i
	if !joined && i+1 < len(c.words) && (spec.valued || !known && t.hidesSubcommand(c, i+1)) {
		i++
		value = c.words[i]
	}
	c.flags = append(c.flags, flag{spec.name, value, at})
	return i
}

// parseBundle reads short flags such as -xzf FILE and -n5.
func (t *table) parseBundle(c *command, i int) int {
	word := c.words[i]
	for j := 1; j < len(word); j++ {
		spec := t.letter(word[j])
		rest := word[j+1:]
		switch {
		case spec == nil:
			if rest == "" && t.hidesSubcommand(c, i+1) {
				return i + 1
			}
		case spec.valued && rest == "" && i+1 < len(c.words):
			c.flags = append(c.flags, flag{spec.name, c.words[i+1], i})
			return i + 1
		case spec.valued || spec.attached:
			if len(rest) > 1 { // -o=json, but cut -d=
				rest = strings.TrimPrefix(rest, "=")
			}
			c.flags = append(c.flags, flag{spec.name, rest, i})
			return i
		default:
			c.flags = append(c.flags, flag{spec.name, "", i})
		}
	}
	return i
}

// parseBare reads tar's first word, whose letters take the next words in turn.
func (t *table) parseBare(c *command) int {
	used := 0
	for _, letter := range []byte(c.words[0]) {
		spec := t.letter(letter)
		if spec == nil {
			continue
		}
		f := flag{name: spec.name}
		if spec.valued && used+1 < len(c.words) {
			used++
			f.value = c.words[used]
		}
		c.flags = append(c.flags, f)
	}
	return used
}

func (t *table) letter(b byte) *flagSpec {
	if int(b) >= len(t.letters) {
		return nil
	}
	return t.letters[b]
}

// complete finds the long flag that name abbreviates.
func (t *table) complete(name string) (flagSpec, bool) {
	if t.gnu && len(name) > len("--") {
		for _, long := range t.long {
			if strings.HasPrefix(long, name) {
				return t.flags[long], true
			}
		}
	}
	return flagSpec{name: name}, false
}

func (t *table) hasSubcommands() bool { return len(t.subcommands) > 0 && !t.gnu && !t.runs }

// subcommandReach is how many words past an unlisted flag's value a subcommand is sought.
const subcommandReach = 6

// hidesSubcommand reports whether word i, which follows a flag that the table
// does not list, is that flag's value: it is no subcommand, and a later word is.
func (t *table) hidesSubcommand(c *command, i int) bool {
	if !t.hasSubcommands() || len(c.operands) > 0 || i >= len(c.words) {
		return false
	}
	if t.subcommands[c.words[i]] || strings.HasPrefix(c.words[i], "-") {
		return false
	}
	for _, word := range c.words[i+1 : min(len(c.words), i+1+subcommandReach)] {
		if t.subcommands[word] {
			return true
		}
	}
	return false
}

// onlyAsks reports whether the command asks for help, a version or a dry run.
func (c command) onlyAsks(t *table) bool {
	dry := false
	for _, f := range c.flags {
		switch strings.TrimLeft(f.name, "-") {
		case "help":
			// BSD's rm and its kin take a late --help for a file, and carry on.
			if f.value != "false" && (!t.gnu || len(c.operands) == 0 || f.at < c.operands[0].at) {
				return true
			}
		case "version":
			if len(c.words) == 1 {
				return true
			}
		case "dry-run", "dryrun":
			dry = !t.gnu && f.value != "false" && f.value != "none" && f.value != "0" && !strings.Contains(f.value, Unknown)
		case "no-dry-run":
			dry = false
		}
	}
	return dry
}
