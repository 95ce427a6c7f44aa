package script

import (
	"cmp"
	"slices"
	"strings"
)

// An option is a flag or an operand that a script declares to argparse,
// optparse, click, commander or Node's parseArgs.
type option struct {
	flags    []string // none for an operand
	position int      // among the operands
	fallback value    // its default
	constant value    // what it stands for when it is given without a value
	valued   bool     // a value follows the flag
	many     bool     // it takes several words
	negative bool     // it holds unless it is given
	path     bool     // its value is made a path
	// unsure reports that more than the command line can set it.
	unsure bool
}

// optionName returns one spelling for dry_run, dryRun and --dry-run.
func optionName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", ""))
}

// noteOptions takes note of what a call tells of the script's command line.
func (r *reader) noteOptions(name string, receiver value, c *call) {
	if receiver.name == typeOtherCommand {
		return
	}
	switch name {
	case "ArgumentParser", "OptionParser":
		r.hasHelp = !c.has(-1, "add_help", "add_help_option")
		r.vague = r.vague || c.has(-1, "fromfile_prefix_chars", "argument_default", "prefix_chars")
	case "add_argument", "add_option", "add_subparsers", "option", "requiredOption", "argument":
		r.declare(name, c)
	case "parseArgs":
		for _, it := range c.arg(-1, "options").list() {
			spec := &call{args: it.list()}
			r.addOption(it.key, option{
				flags: []string{"--" + it.key, "-" + spec.arg(-1, "short").text}, fallback: spec.setting("default"), valued: spec.arg(-1, "type").text == "string",
			})
		}
	case "set_defaults":
		for _, a := range c.args {
			if a.name == typeFunction {
				a.closure.started = a.closure.started || !r.idle
			}
			r.addOption(a.key, option{flags: []string{}, fallback: a.value})
		}
	}
}

// setting returns a keyword argument, or none.
func (c *call) setting(key string) value {
	if v, ok := c.find(-1, []string{key}); ok {
		return v
	}
	return value{name: typeNone}
}

func (r *reader) declare(method string, c *call) {
	action, dest := c.arg(-1, "action"), c.arg(-1, "dest").text
	o := option{
		fallback: c.setting("default"), constant: c.setting("const"), negative: action.text == "store_false",
		valued: !c.has(-1, "is_flag", "count") && slices.Contains([]string{"", "store", "append", "extend"}, action.text) && !action.external(),
		many:   c.has(-1, "nargs") && c.arg(-1, "nargs").text != "?", path: strings.HasSuffix(c.arg(-1, "type").name, "Path"),
		unsure: c.has(-1, "envvar", "prompt", "callback", "flag_value", "alias") || action.external() && !strings.HasSuffix(action.name, "BooleanOptionalAction"),
	}
	words := slices.DeleteFunc(c.positional(0), func(v value) bool { return v.name != typeString })
	if !r.indented && len(words) > 0 { // commander: the flags in one string, a description and a default
		if o.valued, words = strings.ContainsAny(words[0].text, "<["), words[:1]; c.has(3) {
			o.fallback, o.unsure = c.arg(3), c.has(4)
		}
	}
	var long, short string
	for _, word := range words {
		for _, flag := range strings.FieldsFunc(word.text, func(r rune) bool { return strings.ContainsRune(" ,|/", r) }) {
			switch {
			case strings.HasPrefix(flag, "--"):
				o.flags, long = append(o.flags, flag), cmp.Or(long, flag)
			case flag[0] == '-':
				o.flags, short = append(o.flags, flag), cmp.Or(short, flag)
			case r.indented || o.flags == nil:
				dest = cmp.Or(dest, strings.Trim(flag, "<>[]."))
			}
		}
	}
	if rest, ok := strings.CutPrefix(long, "--no-"); ok && !r.indented {
		long, o.negative = rest, true
	}
	if o.flags == nil {
		o.position, o.unsure = r.operands, o.unsure || method == "option" // yargs names its flags without dashes
		r.operands++
	}
	r.hasHelp = r.hasHelp && !slices.Contains(o.flags, "-h")
	r.decorated = r.decorated || r.indented && !strings.HasPrefix(method, "add_")
	r.addOption(cmp.Or(dest, long, short), o)
}

func (r *reader) addOption(name string, o option) {
	if r.options == nil {
		r.options = map[string][]option{}
	}
	name = optionName(name)
	// A function that is read again declares the same again.
	if r.work += len(r.options[name]); len(r.options[name]) == maxChoices {
		r.options[name][0].unsure = true
		return
	}
	r.options[name] = append(r.options[name], o)
	for _, flag := range o.flags {
		if o.valued {
			r.valuedFlags = append(r.valuedFlags, flag)
		}
	}
}

// subcommand is add_parser. What is declared for one that is not given does not count.
func subcommand(r *reader, c *call) value {
	names := append([]item{{value: c.arg(1, "name")}}, c.arg(-1, "aliases").list()...)
	if slices.ContainsFunc(names, func(it item) bool { return r.mayBeGiven(it.value) }) {
		return value{}
	}
	return value{name: typeOtherCommand}
}

func (r *reader) mayBeGiven(v value) bool {
	word, known := v.literal()
	word, _, _ = strings.Cut(word, " ")
	return !known || r.given(word)
}

// parsedOptions is parse_args and its kin. Asked for help, a parser ends the script.
func parsedOptions(r *reader, c *call) value {
	r.vague = r.vague || c.arg(1, "args").name == typeList || c.has(2, "namespace")
	if args := r.start.Args; r.hasHelp && !r.idle && !r.vague && !slices.Contains(args, "--") {
		r.ended = r.ended || slices.Contains(args, "--help") || slices.Contains(args, "-h")
	}
	return value{name: typeOptions}
}

// parsedPair is parse_known_args, and parsedValues is Node's parseArgs.
func parsedPair(r *reader, c *call) value { return list(parsedOptions(r, c), value{}) }

func parsedValues(*reader, *call) value { return listOf([]item{{"values", value{name: typeOptions}}}) }

// find returns the words that the command line gives to an option, and whether
// it may name the option at all: also abbreviated, or in a bundle of letters.
func (o option) find(r *reader) (words []string, given bool) {
	args := r.start.Args
	r.work += len(args) * (1 + len(o.flags) + len(r.valuedFlags)) / bytesAsWork
	var operands []string
	for i, arg := range args {
		name, joined, hasValue := strings.Cut(arg, "=")
		if !strings.HasPrefix(arg, "-") {
			if i == 0 || !slices.Contains(r.valuedFlags, args[i-1]) {
				operands = append(operands, arg)
			}
			continue
		}
		for _, flag := range o.flags {
			switch letter := strings.Index(arg, flag[1:]); {
			case name == flag, len(name) > 2 && strings.HasPrefix(flag, name) && !slices.Contains(r.valuedFlags, name):
			case len(flag) == 2 && (letter == 1 || letter > 1 && arg[1] != '-' && !slices.Contains(r.valuedFlags, arg[:2])):
				joined = arg[letter+1:]
				hasValue = joined != ""
			default:
				continue
			}
			if given = true; hasValue {
				words = append(words, joined)
			} else {
				words = append(words, o.take(args[i+1:])...)
			}
		}
	}
	if o.flags == nil {
		return o.take(operands[min(o.position, len(operands)):]), len(operands) > 0
	}
	return words, given
}

// take returns those of the next words that are an option's value.
func (o option) take(words []string) []string {
	n := 0
	for n < len(words) && (n == 0 || o.many) && !strings.HasPrefix(words[n], "-") {
		n++
	}
	return words[:n]
}

// optionValue returns the text that an option has in this run.
func (r *reader) optionValue(name string) value {
	all := value{name: typeNone}
	options := r.options[optionName(name)]
	for _, o := range options {
		words, _ := o.find(r)
		if len(words) == 0 || !o.valued {
			all = either(either(all, o.fallback), o.constant)
			continue
		}
		var values []value
		for _, word := range words {
			v := str(withoutMarks(word))
			if o.path {
				v.name = typePath
			}
			values = append(values, v)
		}
		if o.many {
			return list(values...)
		}
		all = either(all, list(values...).element())
	}
	if len(options) == 0 {
		return value{}
	}
	return all
}

// optionWords returns all that an option may be in this run.
func (r *reader) optionWords(name string) (words []string, known bool) {
	options := r.options[optionName(name)]
	for _, o := range options {
		values, given := o.find(r)
		possible := []value{o.fallback}
		switch {
		case o.unsure || r.vague:
			return nil, false
		case o.negative && slices.ContainsFunc(o.flags, func(flag string) bool { return slices.Contains(r.start.Args, flag) }):
			continue
		case o.negative:
			return nil, false
		case o.valued && o.flags != nil && len(values) > 0:
			words, possible = append(words, values...), nil
		case given:
			words, possible = slices.Concat(words, values, r.start.Args), append(possible, o.constant)
		}
		for _, v := range possible {
			if word, ok := v.literal(); ok {
				words = append(words, word)
			} else if v.name != typeNone && !strings.EqualFold(v.name, "false") {
				return nil, false
			}
		}
	}
	return words, len(options) > 0
}

// parsedParameter returns what a parser hands to a function that it calls.
func (r *reader) parsedParameter(name string) (value, bool) {
	switch {
	case r.decorated && r.options[optionName(name)] != nil:
		return r.optionValue(name), true
	case len(r.options) > 0 && slices.Contains([]string{"args", "opts", "options"}, name):
		return value{name: typeOptions}, true
	}
	return value{}, false
}
